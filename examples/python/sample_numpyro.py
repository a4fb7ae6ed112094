"""Bayesian linear regression with NumPyro's NUTS. Rank 0 runs the sampler, and each rank keeps its own rows."""

from pathlib import Path

import jax
import numpyro
from numpyro.distributions import HalfNormal, Normal
from numpyro.infer import MCMC, NUTS
from tables import for_regression

import shardgrad
import shardgrad.jax

regression = shardgrad.compile(Path(__file__).with_name("regression.h"))
own_X, own_y = for_regression(__doc__)
X, y = shardgrad.drive(own_X, own_y)  # Only rank 0 goes past this line.

numpyro.enable_x64()
log_likelihood = shardgrad.jax.log_density(regression.log_likelihood)


def model() -> None:
    beta = numpyro.sample("beta", Normal(0, 10).expand([own_X.shape[1]]))
    sigma = numpyro.sample("sigma", HalfNormal(10))
    numpyro.factor("y", log_likelihood(beta, sigma, X, y))


sampler = MCMC(NUTS(model), num_warmup=500, num_samples=2000, progress_bar=False)
sampler.run(jax.random.key(0))
draws = sampler.get_samples()
for name, values in [*((f"beta {j + 1}", each) for j, each in enumerate(draws["beta"].T)), ("sigma", draws["sigma"])]:
    print(f"{name}: mean {values.mean():.6f}, deviation {values.std():.6f}")
