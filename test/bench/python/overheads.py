"""Times shardgrad.compile, and what a call from Python, JAX and PyTorch adds to a function."""

import os
import shutil
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import torch

import shardgrad.jax
import shardgrad.torch

LOAD = "import sys, timeit, shardgrad; print(timeit.timeit(lambda: shardgrad.compile(sys.argv[1]), number=1))"
ROUNDS, STEPS = 9, 1000


def seconds_to_load(path, edit=""):
    path.write_text(path.read_text() + edit)
    return float(subprocess.run([sys.executable, "-c", LOAD, path], stdout=subprocess.PIPE, check=True).stdout)


def time_calls(model):
    X, groups, y, slopes = np.ones((1, 3)), np.zeros(1, np.int32), np.ones(1), np.ones(3)
    in_jax, in_torch = shardgrad.jax.function(model.log_likelihood), shardgrad.torch.function(model.log_likelihood)
    gradient = jax.value_and_grad(lambda slopes: in_jax(y, slopes, 1.0, X, groups, y))
    alone = jax.value_and_grad(lambda slopes: slopes @ slopes)
    ours, theirs, at = jax.jit(gradient), jax.jit(alone), jnp.asarray(slopes)
    loop = jax.jit(lambda at: jax.lax.fori_loop(0, STEPS, lambda _, at: at + 1e-3 * gradient(at)[1], at))
    tensor = torch.tensor(slopes, requires_grad=True)
    calls = {
        "`f_grad`": (lambda: model.log_likelihood_grad(y, slopes, 1.0, X, groups, y), 1),
        "`jit(value_and_grad(f))`": (lambda: ours(at), 1),
        "the same for JAX's own dot product": (lambda: theirs(at), 1),
        "`value_and_grad(f)` within a `lax` loop": (lambda: loop(at), STEPS),
        "PyTorch, forward and `backward`": (lambda: in_torch(y, tensor, 1.0, X, groups, y).backward(), 1),
    }
    best = dict.fromkeys(calls, np.inf)
    for name, (call, steps) in [*calls.items()] * ROUNDS:
        best[name] = min(best[name], timeit.timeit(call, number=STEPS // steps) / STEPS)
    for name, seconds in best.items():
        print(f"| {name} | {1e6 * seconds:.1f} µs |")


def main():
    jax.config.update("jax_enable_x64", True)
    with tempfile.TemporaryDirectory() as work:
        os.environ["SHARDGRAD_CACHE"] = f"{work}/cache"
        path = Path(shutil.copy(Path(__file__).with_name("hierarchical.h"), work))
        print(f"| `compile`, with an empty cache | {seconds_to_load(path):.1f} s |")
        print(f"| after an edit | {min(seconds_to_load(path, '//') for _ in range(3)):.1f} s |")
        print(f"| from the cache, in a new process | {min(seconds_to_load(path) for _ in range(3)):.2f} s |")
        time_calls(shardgrad.compile(path))


if __name__ == "__main__":
    main()
