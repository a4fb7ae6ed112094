"""The test models in NumPy, with derivatives worked out by hand, and data for them."""

import numpy as np

import shardgrad

_random = np.random.default_rng(5)
X = _random.normal(size=(11, 3))
y = _random.choice([-1.0, 1.0], 11)
w, b = _random.normal(size=3), 0.3
phases, times, seeds = _random.normal(size=(3, 11))


def mine(whole):
    """This rank's part. The parts are uneven, and the second of three is empty."""
    cuts = {1: [], 2: [8], 3: [4, 4]}[shardgrad.ranks()]
    return np.split(whole, cuts)[shardgrad.rank()]


def loss(w, b):
    """The value, d_w and d_b."""
    margins = y * (X @ w + b)
    slopes = -y / (1 + np.exp(margins))
    return np.logaddexp(0, -margins).sum(), X.T @ slopes, slopes.sum()


def waves(rate):
    """The values, and then d_rate and d_phases for the cotangent `seeds`."""
    slopes = seeds * np.cos(rate * times + phases)
    return np.sin(rate * times + phases), slopes @ times, slopes


def assert_close(found, expected, tolerance=1e-12):
    for ours, theirs in zip(found, expected, strict=True):
        assert np.shape(ours) == np.shape(theirs), (ours, theirs)
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
