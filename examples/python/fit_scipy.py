"""Logistic regression with SciPy's L-BFGS. Every rank gets the same bits, so every rank takes the same steps."""

from pathlib import Path

import numpy as np
import scipy.optimize
from tables import Array, for_classification, say, say_rows_right

import shardgrad

classifier = shardgrad.compile(Path(__file__).with_name("classifier.h"))
X, y = for_classification(__doc__)


def objective(at: Array) -> tuple[float, Array]:
    g = classifier.loss_grad(at[:-1], at[-1], X, y)
    return g.value, np.append(g.d_w, g.d_b)


start = np.zeros(X.shape[1] + 1)
fit = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-15, "gtol": 1e-8})
w, b = fit.x[:-1], fit.x[-1]
say(f"objective: {fit.fun:.8f}")
say(f"intercept: {b:.8f}")
say("first weights: " + " ".join(f"{weight:.8f}" for weight in w[:3]))
say_rows_right(X @ w + b, y)
