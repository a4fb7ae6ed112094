"""A call within a program that a framework compiles, which can hold only arrays.

Its operands are the framework's own arrays among the arguments, and the others are constant. It runs in these roles,
where x is all the operands and the derivatives are by those that may have one:

    value     x                     -> the outputs
    gradient  x                     -> the outputs, the gradient
    record    x                     -> the outputs, a ticket for the forward sweep
    pull      ticket, x, cotangents -> the cotangents of x
    push      ticket, x, tangents   -> the tangents of the value
    curve     ticket, x, tangents   -> the Hessian times them
    sum       a real                -> its sum over the ranks
    spread    a real                -> itself, as the transpose of that
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shardgrad import _adapting, _data, _linear
from shardgrad._calls import Overload
from shardgrad._linear import Linearisation
from shardgrad._numbers import Array
from shardgrad._shapes import Spec
from shardgrad._trees import Path, find_leaves, with_leaves
from shardgrad._wire import DomainError

TRANSPOSES = {**_linear.TRANSPOSES, "sum": "spread", "spread": "sum"}
_TICKET = Spec((2,), np.int32)  # the recording's number, and the version of the constants

# A framework never says that a reverse sweep will not come, so old recordings are dropped, and made again if it does.
_MOST_RECORDINGS = 64
_awaited: dict[int, Linearisation] = {}
_latest_used: dict[int, Linearisation] = {}  # a Jacobian uses one many times in a row
_numbers = itertools.count()


def _is_same(old: Any, new: Any) -> bool:
    pairs = zip(*(find_leaves(each, lambda _: True).values() for each in (old, new)), strict=True)
    return all(
        np.array_equal(a, b) or (_adapting.is_real(a) and np.array_equal(a, b, equal_nan=True)) for a, b in pairs
    )


def needs_x64(name: str) -> TypeError:
    return TypeError(
        f'{name}() has 64-bit numbers, which JAX would round; call jax.config.update("jax_enable_x64", True)'
    )


class Site:
    def __init__(
        self,
        overloads: list[Overload],
        arguments: _adapting.Arguments,
        operands: Mapping[Path, Spec],
        template: tuple[Any, ...],
        *,
        rejects: bool = False,
        has_x64: bool = True,
    ) -> None:
        """`template` is the value and the aux, with a `Spec` for each array. Its other leaves must not change."""
        self.overloads, self.operands, self.rejects, self._has_x64 = overloads, operands, rejects, has_x64
        self.name = overloads[0].signature.name
        self.is_scalar = all(map(_adapting.is_scalar, overloads))
        self.constants = with_leaves(arguments, dict.fromkeys(operands))
        self.outputs: dict[Path, Spec] = find_leaves(template, lambda leaf: isinstance(leaf, Spec))
        self.labels = find_leaves(template, lambda leaf: leaf is not None and not isinstance(leaf, Spec))
        self.inputs = {path: x for path, x in operands.items() if x.is_real and not _adapting.is_data(overloads, path)}
        self.results = {path: x for path, x in self.outputs.items() if x.is_real and path[0] == 0}
        # The constants as the latest forward sweep saw them, in case that has to run again, and how often they changed.
        self._seen: _adapting.Arguments | None = None
        self._version = 0

    def gives(self, role: str) -> list[Spec]:
        outputs, inputs = list(self.outputs.values()), list(self.inputs.values())
        by_role = {
            "value": outputs,
            "gradient": outputs + inputs,
            "record": [*outputs, _TICKET],
            "pull": inputs,
            "curve": inputs,
        }
        return by_role.get(role, list(self.results.values()))

    def context_length(self, role: str) -> int:
        """How many operands of a linear role come before those that it is linear in."""
        return 1 + len(self.operands) if role in _linear.TRANSPOSES else 0

    def filled(self, operands: Sequence[Array], constants: _adapting.Arguments | None = None) -> Any:
        return with_leaves(constants or self.constants, dict(zip(self.operands, operands, strict=True)))

    def called(self, role: str) -> list[Overload]:
        """For a role that is one call."""
        return self.overloads if role == "value" else _adapting.overloads_for(self.overloads, "grad")

    def found_in(self, role: str, result: Any) -> list[Any]:
        """What such a role gives. None stands for zeros."""
        called = self.called(role)
        found = self._outputs(_adapting.outputs_in(called, result))
        if role == "gradient":
            found += _adapting.derivatives_in(_adapting.overload_giving(called, result), result, self.inputs)
        return found

    def run(self, role: str, given: Sequence[Array]) -> list[Array]:
        if role == "record":
            return self._record(given)
        try:
            if role in ("sum", "spread"):
                return self.conformed(role, [_data.all_sum(given[0]) if role == "sum" else given[0]])
            if role in TRANSPOSES:
                length = self.context_length(role)
                return self.conformed(role, getattr(self._recording(given[0], given[1:length]), role)(given[length:]))
            return self.conformed(role, self.found_in(role, _adapting.call(self.called(role), self.filled(given))))
        except DomainError as error:
            return self.rejection(role, error)

    def rejection(self, role: str, error: DomainError) -> list[Array]:
        if not self.rejects:
            raise error
        arrays = [np.zeros(spec.shape, spec.dtype) for spec in self.gives(role)]
        if role not in TRANSPOSES:
            arrays[0][...] = -np.inf
        return arrays

    def conformed(self, role: str, found: Sequence[Any]) -> list[Array]:
        arrays = []
        for each, spec in zip(found, self.gives(role), strict=True):
            exact = np.zeros(spec.shape, spec.dtype) if each is None else np.asarray(each)
            if exact.shape != spec.shape:
                raise self._not_as_expected(f"an array of shape {exact.shape}", spec.shape)
            if exact.dtype.kind == "c" and spec.dtype.kind != "c":
                if any(spec is output for output in self.outputs.values()):
                    raise self._not_as_expected(exact.dtype, spec.dtype)
                exact = exact.real  # the derivative by a real that was given for a complex parameter
            arrays.append(exact.astype(spec.dtype, copy=False))
        return arrays

    def _not_as_expected(self, found: object, expected: object) -> ValueError:
        return ValueError(
            f"{self.name}() gave {found} where {expected} was expected; pass what decides that as a Python value, or "
            "describe the result with result="
        )

    def _outputs(self, outputs: tuple[Any, ...]) -> list[Any]:
        for path, label in self.labels.items():
            if (found := _adapting.follow(outputs, path)) != label:
                raise self._not_as_expected(repr(found), repr(label))
        leaves = [_adapting.follow(outputs, path) for path in self.outputs]
        for leaf, spec in zip(leaves, self.outputs.values(), strict=True):
            if leaf is None:
                raise self._not_as_expected("nothing", f"an array of shape {spec.shape}")
            if not self._has_x64:
                exact = np.asarray(leaf)
                if exact.dtype in (np.float64, np.complex128) or (
                    not spec.is_real and (exact.astype(spec.dtype) != exact).any()
                ):
                    raise needs_x64(self.name)
        return leaves

    def _linearise(self, operands: Sequence[Array]) -> Linearisation:
        shapes = [{path: spec.shape for path, spec in each.items()} for each in (self.inputs, self.results)]
        arguments = self.filled([each.copy() for each in operands], self._seen)
        return Linearisation(self.overloads, arguments, shapes[0], shapes[1], are_frozen=True)

    def _record(self, operands: Sequence[Array]) -> list[Array]:
        if self._seen is None or not _is_same(self._seen, self.constants):
            self._seen, self._version = _adapting.snapshot(self.constants), (self._version + 1) % 2**31
        number = next(_numbers) % 2**31
        ticket = np.array([number, self._version], np.int32)
        try:
            recording = _awaited[number] = self._linearise(operands)
        except DomainError as error:
            return [*self.rejection("value", error), ticket]
        if len(_awaited) > _MOST_RECORDINGS:
            del _awaited[next(iter(_awaited))]
        return self.conformed("record", [*self._outputs(recording.outputs), ticket])

    def _recording(self, ticket: Array, operands: Sequence[Array]) -> Linearisation:
        number, version = ticket.tolist()
        recording = _awaited.pop(number, None) or _latest_used.get(number)
        if not recording and version != self._version:
            raise RuntimeError(
                f"{self.name}(): this backward pass has to repeat its forward pass, but the data has been refilled "
                "since; pass the data as JAX arrays"
            )
        _latest_used.clear()
        return _latest_used.setdefault(number, recording or self._linearise(operands))
