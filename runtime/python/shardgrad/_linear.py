"""The derivatives of a recorded call as linear maps, from which the PyTorch adapter builds higher orders."""

import copy
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shardgrad import _adapting, _calls, _core, _kinds, _modules
from shardgrad._calls import Overload
from shardgrad._numbers import Array
from shardgrad._trees import Path, find_leaves, map_leaves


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
    if isinstance(step, str):
        setattr(changed, step if hasattr(whole, step) else f"{step}_", inner)
    elif step < len(changed):
        changed[step] = inner
    return changed


class Linearisation(_adapting.Recording):
    """Each map takes and gives an array for each of `inputs`, or for each of `results`."""

    def __init__(self, overloads: list[Overload], arguments: _adapting.Arguments, inputs: _adapting.Shapes) -> None:
        super().__init__(overloads, arguments)
        self.inputs = inputs
        self.results = find_leaves(self.outputs[:1], _adapting.is_real)
        self._jvp, self._hvp = _derived(self._overload, "jvp"), _derived(self._overload, "hvp")
        # Those two run the function again, when the caller may have refilled its arrays.
        self._arguments = _adapting.snapshot(arguments) if self._jvp or self._hvp else {}

    def pull(self, cotangents: Sequence[Array]) -> list[Array]:
        """The transposed Jacobian times `cotangents`."""
        return self.pull_back(dict(zip(self.results, cotangents, strict=True)), self.inputs)

    def push(self, tangents: Sequence[Array]) -> list[Array]:
        """The Jacobian times `tangents`."""
        if self._jvp:
            d_value = self._along(self._jvp, tangents).d_value
            found = [(_adapting.follow((d_value,), path), like) for path, like in self.results.items()]
            return [np.zeros_like(like) if d is None or np.size(d) == 0 else np.asarray(d) for d, like in found]
        if not _adapting.is_scalar(self._overload):
            raise self.refusal("derivatives along tangents need SG_WITH(jvp) after SG_DIFFERENTIABLE")
        gradient = self.pull([np.ones(())])
        if self._has_parts_of_gradient():
            raise self.refusal("on several ranks, tangents of sharded arguments need SG_WITH(jvp)")
        total = sum(np.vdot(d[t != 0], t[t != 0]).real for d, t in zip(gradient, tangents, strict=True))
        return [np.asarray(total, np.asarray(self.outputs[0]).dtype)]

    def curve(self, tangents: Sequence[Array]) -> list[Array]:
        """The Hessian times `tangents`."""
        if not _adapting.is_scalar(self._overload):
            raise self.refusal("second derivatives need an entry point that returns one real")
        if not self._hvp:
            raise self.refusal("second derivatives need SG_WITH(hvp) after SG_DIFFERENTIABLE")
        return self._select(self._along(self._hvp, tangents), self.inputs, "h_")

    def refusal(self, reason: str) -> NotImplementedError:
        return NotImplementedError(f"{_modules.derived_from(self._overload, 'call').signature.name}(): {reason}")

    def _has_parts_of_gradient(self) -> bool:
        kinds = _kinds.kinds_within(each.kind for each in self._overload.signature.parameters if each.is_differentiable)
        is_spread = _core.ranks() > 1 and _calls.team is _calls.ALL_RANKS
        return is_spread and any(isinstance(kind, _kinds.Sharded) for kind in kinds)

    @functools.cached_property
    def _zero_tangents(self) -> Mapping[str, Any]:
        """A gradient has the form of a tangent, whichever form the arguments were given in."""

        def zero(_: Path, leaf: Any) -> Any:
            return np.zeros_like(leaf) if _adapting.is_real(leaf) else leaf

        return dict(vars(map_leaves(zero, self._result.pullback(map_leaves(zero, self._result.value)))))

    def _along(self, function: Overload, tangents: Sequence[Array]) -> Any:
        filled = dict(self._zero_tangents)
        for (key, *rest), tangent in zip(self.inputs, tangents, strict=True):
            name = self._field("d_", key)
            filled[name] = _placed(filled[name], tuple(rest), tangent)
        arguments = self._overload.bind(*_adapting.split(self._arguments))
        return _calls.call([function], [*arguments, *filled.values()], {})
