"""The shapes of a call's results, which a framework that compiles must know before the call runs."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from shardgrad import _adapting, _kinds
from shardgrad._calls import Overload
from shardgrad._numbers import Array
from shardgrad._trees import Path, with_leaves


class Spec:
    """An array's shape and dtype."""

    def __init__(self, shape: Any, dtype: Any) -> None:
        self.shape: tuple[int, ...] = tuple(map(int, shape))
        self.dtype: np.dtype[Any] = np.dtype(dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and (self.shape, self.dtype) == (other.shape, other.dtype)

    @property
    def is_real(self) -> bool:
        return self.dtype.kind not in "biu"


def _fixed(kind: _kinds.Kind | None) -> Any:
    """Raises LookupError if the type leaves the shape open."""
    if kind and (dense := kind.dense()):
        return Spec(dense[1], dense[0])
    if isinstance(kind, _kinds.Tuple) or (isinstance(kind, _kinds.Struct) and kind.is_result):
        return tuple(map(_fixed, kind.parts()))
    if isinstance(kind, _kinds.Struct):
        return kind.cls(**{each.name: _fixed(each.kind) for each in kind.fields})
    raise LookupError


def from_types(overloads: list[Overload]) -> tuple[Any, ...] | None:
    """The value, and the aux if there is one, with a `Spec` for each array. None unless the C++ types fix those."""
    try:
        first, *others = (_fixed(each.signature.result) for each in overloads)
    except LookupError:
        return None
    return None if any(each != first for each in others) else first if _adapting.has_aux(overloads[0]) else (first,)


def _stand_ins(spec: Spec) -> Iterator[Array]:
    """Between them they suit most scales, probabilities, covariances, ordered vectors, indices and counts."""
    size = int(np.prod(spec.shape))
    is_square = len(spec.shape) > 1 and spec.shape[-1] == spec.shape[-2]
    if not spec.is_real:
        choices = [np.zeros(()), np.ones(()), np.zeros(())]
    else:
        rising = (np.arange(1, size + 1) / (size * (size + 1) / 2 + (size == 1) or 1)).reshape(spec.shape)
        choices = [np.eye(spec.shape[-1]) if is_square else np.ones(()), rising, np.zeros(())]
    return (np.broadcast_to(each, spec.shape).astype(spec.dtype) for each in choices)


def by_trial(
    overloads: list[Overload], arguments: _adapting.Arguments, unknown: Mapping[Path, Spec]
) -> tuple[Any, ...]:
    """The outputs of a call in which made-up values stand for the `unknown` arrays."""
    if not unknown:
        return _adapting.evaluate(overloads, arguments)
    problems = []
    for values in zip(*map(_stand_ins, unknown.values()), strict=True):
        try:
            return _adapting.evaluate(overloads, with_leaves(arguments, dict(zip(unknown, values, strict=True))))
        except (ValueError, IndexError, ArithmeticError, RuntimeError) as problem:
            problems.append(problem)
    problems[0].add_note(
        f"{overloads[0].signature.name}() was called with made-up values, to learn the shape of its result. If only "
        "those are at fault, describe it with result="
    )
    raise problems[0]
