"""Checked against the stubs, and never run. Strict mypy also fails on an `ignore` that hides no error."""

import bound
import numpy as np
import numpy.typing as npt

g = bound.loss_grad([1.0], 0.5, np.ones((2, 1)), y=[1, -1])
d_w: npt.NDArray[np.float64] = g.d_w
energy: float = bound.physics.springs.energy_grad([1, 2], lambda_=3).d_lambda
d_layers: list[bound.Layer] = bound.forward_vjp([{}], [1]).pullback({}).d_layers
single: np.float32 = bound.power(2.0, times=2)

g.d_y  # type: ignore[attr-defined]  # noqa: B018
bound.loss([1.0], "b", [], [])  # type: ignore[arg-type]
bound.Layer(name="no weights")  # type: ignore[call-arg]
