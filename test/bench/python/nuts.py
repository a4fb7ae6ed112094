"""Times NumPyro's NUTS on a hierarchical regression, with its likelihood in shardgrad and in NumPyro itself.

Both start at the truth with the same seed and mass matrix, and adapt only their step sizes.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.diagnostics import effective_sample_size
from numpyro.distributions import HalfNormal, Normal
from numpyro.infer.hmc import hmc
from numpyro.infer.util import init_to_value, initialize_model

import shardgrad.jax

GROUPS, SLOPES, WARM_UP = 100, 10, 50


def sampler(observe, truth, rows, draws):
    """The compiled chain, which returns its draws and its number of gradients."""

    def model():
        mean, spread = numpyro.sample("mean", Normal(0, 5)), numpyro.sample("spread", HalfNormal(5))
        intercepts = numpyro.sample("intercepts", Normal(mean, spread).expand([GROUPS]))
        slopes = numpyro.sample("slopes", Normal(0, 5).expand([SLOPES]))
        observe(intercepts, slopes, numpyro.sample("sigma", HalfNormal(5)))

    start, potential, *_ = initialize_model(jax.random.key(0), model, init_strategy=init_to_value(values=truth))
    counts = {"intercepts": rows / GROUPS, "mean": GROUPS, "sigma": 2 * rows, "slopes": rows, "spread": 2 * GROUPS}
    variances = np.concatenate([np.full(np.size(truth[name]), 1 / counts[name]) for name in sorted(counts)])
    initialise, step = hmc(potential)
    first = initialise(start, WARM_UP, 0.3, variances, adapt_mass_matrix=False, rng_key=jax.random.key(1))

    def advance(state, _):
        state = step(state)
        return state, (jnp.concatenate([jnp.ravel(each) for each in state.z.values()]), state.num_steps)

    chain = jax.jit(lambda state: jax.lax.scan(advance, state, length=WARM_UP + draws)[1]).lower(first).compile()
    return lambda: jax.block_until_ready(chain(first))


def compare(rows, draws, rounds):
    random = np.random.default_rng(1)
    truth = {
        "mean": 0.0,
        "spread": 1.0,
        "sigma": 1.0,
        "intercepts": random.normal(size=GROUPS),
        "slopes": random.normal(size=SLOPES),
    }
    X, groups = random.normal(size=(rows, SLOPES)), random.integers(GROUPS, size=rows, dtype=np.int32)
    y = truth["intercepts"][groups] + X @ truth["slopes"] + random.normal(size=rows)

    def ours():
        density = shardgrad.jax.log_density(
            shardgrad.compile(Path(__file__).with_name("hierarchical.h")).log_likelihood
        )
        return lambda *parameters: numpyro.factor("y", density(*parameters, X, groups, y))

    def theirs():
        data = jnp.asarray(X), jnp.asarray(groups), jnp.asarray(y)
        return lambda intercepts, slopes, sigma: numpyro.sample(
            "y", Normal(intercepts[data[1]] + data[0] @ slopes, sigma), obs=data[2]
        )

    chains, compiling, seconds, results = {}, {}, {}, {}
    for name, likelihood in ("shardgrad", ours), ("NumPyro", theirs):
        jax.clear_caches()
        with tempfile.TemporaryDirectory() as os.environ["SHARDGRAD_CACHE"]:
            start = time.perf_counter()
            chains[name] = sampler(likelihood(), truth, rows, draws)
            compiling[name] = time.perf_counter() - start
    for name, chain in [*chains.items()] * rounds:
        start = time.perf_counter()
        results[name] = chain()
        seconds[name] = min(time.perf_counter() - start, seconds.get(name, np.inf))

    first, second = (np.asarray(found[WARM_UP:]) for found, _ in results.values())
    if np.any(np.abs(first.mean(0) - second.mean(0)) > first.std(0)):
        raise SystemExit("the two posteriors differ")
    for name, (found, steps) in results.items():
        effective = np.median(effective_sample_size(np.asarray(found[None, WARM_UP:])))
        figures = compiling[name], 1e3 * seconds[name] / steps.sum(), effective / seconds[name]
        print(f"| {rows:,} | {name} |" + " {:.1f} | {:.3g} | {:.1f} |".format(*figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[10_000, 1_000_000])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    numpyro.enable_x64()
    print("| Rows | Likelihood | Seconds to compile | Milliseconds a gradient | Effective samples a second |")
    for rows in options.rows:
        compare(rows, options.draws, options.rounds)


if __name__ == "__main__":
    main()
