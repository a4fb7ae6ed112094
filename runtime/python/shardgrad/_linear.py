"""The derivatives of a recorded call as linear maps, from which the adapters build higher orders."""

import copy
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shardgrad import _adapting, _calls, _modules
from shardgrad._calls import Overload
from shardgrad._numbers import Array
from shardgrad._trees import Path, find_leaves, map_leaves

TRANSPOSES = {"pull": "push", "push": "pull", "curve": "curve"}


def _derived(overload: Overload, role: str) -> Overload | None:
    try:
        return _modules.derived_from(overload, role)
    except KeyError:
        return None


def _placed(whole: Any, path: Path, part: Array) -> Any:
    """A gradient with `part` at `path`."""
    if not path or whole is None:
        return part
    step, rest = path[0], path[1:]
    changed = list(whole) if isinstance(whole, tuple) else copy.copy(whole)
    inner = _placed(_adapting.follow(whole, (step,)), rest, part)
    if isinstance(changed, dict):
        changed[step] = inner
    elif isinstance(step, str):
        setattr(changed, step if hasattr(whole, step) else f"{step}_", inner)
    elif step < len(changed):
        changed[step] = inner
    return changed


def _or_zeros(found: Sequence[Any], shapes: _adapting.Shapes) -> list[Array]:
    pairs = zip(found, shapes.values(), strict=True)
    return [np.zeros(shape) if each is None or np.size(each) == 0 else np.asarray(each) for each, shape in pairs]


def refusal(overload: Overload, reason: str) -> NotImplementedError:
    return NotImplementedError(f"{_modules.derived_from(overload, 'call').signature.name}(): {reason}")


def beyond(overload: Overload, name: str) -> NotImplementedError:
    """For a derivative of one of the maps by the arguments, which no generated function gives."""
    reason = (
        "there are no third derivatives"
        if name == "curve"
        else "second derivatives need an entry point that returns one real"
    )
    return refusal(overload, reason)


def require(overloads: Sequence[Overload], name: str) -> None:
    """Raises unless one of them has what a map needs."""
    if name == "curve" and not any(map(_adapting.is_scalar, overloads)):
        raise beyond(overloads[0], "pull")
    if name == "curve" and not any(_derived(each, "hvp") for each in overloads):
        raise refusal(overloads[0], "second derivatives need SG_WITH(hvp) after SG_DIFFERENTIABLE")
    if name == "push" and not any(_derived(each, "jvp") or _adapting.is_scalar(each) for each in overloads):
        raise refusal(overloads[0], "derivatives along tangents need SG_WITH(jvp) after SG_DIFFERENTIABLE")


class Linearisation:
    """A forward sweep, whose intermediates stay on the ranks that made them.

    Each map takes and gives an array for each of `inputs`, or for each of `results`, which are by default all the reals
    of the value. Unless the arguments `are_frozen`, it copies those that it may need again.
    """

    def __init__(
        self,
        overloads: list[Overload],
        arguments: _adapting.Arguments,
        inputs: _adapting.Shapes,
        results: _adapting.Shapes | None = None,
        are_frozen: bool = False,
    ) -> None:
        candidates = _adapting.overloads_for(overloads, "vjp")
        self._recorded = _adapting.call(candidates, arguments)
        self.overload = _adapting.overload_giving(candidates, self._recorded)
        self.outputs = _adapting.outputs_in(candidates, self._recorded)
        if results is None:
            results = {path: np.shape(x) for path, x in find_leaves(self.outputs[:1], _adapting.is_real).items()}
        self.inputs, self.results = inputs, results
        self._jvp, self._hvp = _derived(self.overload, "jvp"), _derived(self.overload, "hvp")
        # Those two run the function again, when the caller may have refilled its arrays.
        self._arguments = (
            {} if not (self._jvp or self._hvp) else arguments if are_frozen else _adapting.snapshot(arguments)
        )

    def pull(self, cotangents: Sequence[Array]) -> list[Array]:
        """The transposed Jacobian times `cotangents`."""
        given = dict(zip(self.results, cotangents, strict=True))
        return self._select(self._pull_back(given), "d_")

    def push(self, tangents: Sequence[Array]) -> list[Array]:
        """The Jacobian times `tangents`."""
        require([self.overload], "push")
        if self._jvp:
            d_value = self._along(self._jvp, tangents).d_value
            return _or_zeros([_adapting.follow((d_value,), path) for path in self.results], self.results)
        if any(_adapting.is_own_part([self.overload], path) for path in self.inputs):
            raise refusal(self.overload, "on several ranks, tangents of sharded arguments need SG_WITH(jvp)")
        gradient = self.pull([np.ones(())])
        total = sum(np.vdot(d[t != 0], t[t != 0]).real for d, t in zip(gradient, tangents, strict=True))
        return [np.asarray(total, np.asarray(self.outputs[0]).dtype)]

    def curve(self, tangents: Sequence[Array]) -> list[Array]:
        """The Hessian times `tangents`."""
        require([self.overload], "curve")
        assert self._hvp
        return self._select(self._along(self._hvp, tangents), "h_")

    def _select(self, result: object, prefix: str) -> list[Array]:
        return _or_zeros(_adapting.derivatives_in(self.overload, result, self.inputs, prefix), self.inputs)

    def _pull_back(self, given: Mapping[Path, Array]) -> Any:
        def cotangent(path: Path, leaf: Any) -> object:
            return given[path] if path in given else np.zeros_like(leaf) if _adapting.is_real(leaf) else leaf

        return self._recorded.pullback(map_leaves(cotangent, self._recorded.value, given, (0,)))

    @functools.cached_property
    def _zero_tangents(self) -> Mapping[str, Any]:
        """A gradient has the form of a tangent, whichever form the arguments were given in."""
        gradient = self._pull_back({})
        return dict(vars(map_leaves(lambda _, x: np.zeros_like(x) if _adapting.is_real(x) else x, gradient)))

    def _along(self, function: Overload, tangents: Sequence[Array]) -> Any:
        filled = dict(self._zero_tangents)
        for (key, *rest), tangent in zip(self.inputs, tangents, strict=True):
            if (name := _adapting.field_name(self.overload, "d_", key)) in filled:
                filled[name] = _placed(filled[name], tuple(rest), tangent)
        arguments = self.overload.bind(*_adapting.split(self._arguments))
        return _calls.call([function], [*arguments, *filled.values()], {})
