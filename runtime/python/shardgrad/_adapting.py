"""What the PyTorch and JAX adapters share: a call whose arrays are named by their paths."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from shardgrad import _calls, _modules
from shardgrad._calls import Overload
from shardgrad._kinds import Field, Number, Struct
from shardgrad._names import python_name
from shardgrad._numbers import Array
from shardgrad._trees import Path, map_leaves

# Positional arguments by their positions, and the others by their names.
Arguments = Mapping[int | str, object]
# The arrays within the arguments whose derivatives are wanted.
Shapes = Mapping[Path, tuple[int, ...]]


def arguments_of(args: Iterable[object], kwargs: Mapping[str, object]) -> Arguments:
    return dict([*enumerate(args), *kwargs.items()])


def overloads_of(entry: Callable[..., object]) -> list[Overload]:
    overloads: list[Overload] = getattr(entry, "_overloads", [])
    if not overloads or not overloads[0].signature.key.endswith(".call"):
        raise TypeError(f"{entry!r} is not an entry point; pass the function itself, such as model.loss")
    return overloads


def _parameter(overload: Overload, key: int | str) -> Field | None:
    return next((each for k, each in enumerate(overload.signature.parameters) if key in (k, each.name)), None)


def refuse_derivatives_of_data(overloads: list[Overload], paths: Iterable[Path]) -> None:
    for key, *_ in paths:
        parameters = [parameter for each in overloads if (parameter := _parameter(each, key))]
        if parameters and not any(each.is_differentiable for each in parameters):
            raise TypeError(
                f"{overloads[0].signature.name}(): argument '{parameters[0].name}' is data, but was given a value "
                "with a derivative; stop its gradient, or take SG_CONST off the parameter"
            )


def split(arguments: Arguments) -> tuple[list[object], dict[str, object]]:
    args = [value for key, value in arguments.items() if isinstance(key, int)]
    return args, {key: value for key, value in arguments.items() if isinstance(key, str)}


def _call(overloads: list[Overload], arguments: Arguments) -> Any:
    return _calls.call(overloads, *split(arguments))


def snapshot(arguments: Arguments) -> Any:
    """A copy that keeps its values when the caller refills its arrays."""
    return map_leaves(lambda _, leaf: copy.deepcopy(leaf), arguments)


def is_scalar(overload: Overload) -> bool:
    """Whether an entry point's value is one real."""
    result = overload.signature.result
    value = result.parts()[0] if isinstance(result, Struct) and result.is_result else result
    return isinstance(value, Number) and value.dtype.kind == "f"


def evaluate(overloads: list[Overload], arguments: Arguments) -> tuple[Any, ...]:
    """The value, and the aux if there is one."""
    result = _call(overloads, arguments)
    kinds = (each.signature.result for each in overloads)
    has_aux = any(isinstance(kind, Struct) and kind.is_result and type(result) is kind.cls for kind in kinds)
    return (result.value, result.aux) if has_aux else (result,)


def is_real(leaf: object) -> bool:
    return isinstance(leaf, float | complex | np.ndarray | np.generic) and np.asarray(leaf).dtype.kind in "fc"


def follow(value: Any, path: Path) -> Any:
    """What lies at `path`, or None where a gradient's field is empty because it has no derivative."""
    for step in path:
        if isinstance(value, Mapping):
            value = value.get(step)
        elif value is None or (isinstance(step, int) and step >= len(value)):
            return None
        elif isinstance(step, str):
            value = getattr(value, step if hasattr(value, step) else f"{step}_")
        else:
            value = value[step]
    return value


class _Derived:
    """A call of one of an entry point's generated functions."""

    def __init__(self, overloads: list[Overload], arguments: Arguments, role: str) -> None:
        candidates = [_modules.derived_from(each, role) for each in overloads]
        self._result = result = _call(candidates, arguments)
        self._overload = next(
            each
            for each in candidates
            if isinstance(each.signature.result, Struct) and type(result) is each.signature.result.cls
        )
        self.outputs = (result.value, result.aux) if hasattr(result, "aux") else (result.value,)

    def _field(self, prefix: str, key: int | str) -> str:
        parameter = _parameter(self._overload, key)
        assert parameter
        return python_name(prefix + parameter.cpp_name)

    def _select(self, derivatives: object, wanted: Shapes, prefix: str = "d_") -> list[Array]:
        arrays = []
        for (key, *rest), shape in wanted.items():
            found = follow(getattr(derivatives, self._field(prefix, key), None), tuple(rest))
            arrays.append(np.zeros(shape) if found is None or np.size(found) == 0 else np.asarray(found))
        return arrays


class Gradient(_Derived):
    """Both sweeps at once, for an entry point that returns one real."""

    def __init__(self, overloads: list[Overload], arguments: Arguments, wanted: Shapes) -> None:
        super().__init__(overloads, arguments, "grad")
        self.arrays = self._select(self._result, wanted)


class Recording(_Derived):
    """A forward sweep, whose intermediates stay on the ranks that made them."""

    def __init__(self, overloads: list[Overload], arguments: Arguments) -> None:
        super().__init__(overloads, arguments, "vjp")

    def pull_back(self, given: Mapping[Path, object], wanted: Shapes) -> list[Array]:
        """From the cotangents of some of `outputs`, those of the arguments."""

        def cotangent(path: Path, leaf: Any) -> object:
            return given[path] if path in given else np.zeros_like(leaf) if is_real(leaf) else leaf

        return self._select(self._result.pullback(map_leaves(cotangent, self._result.value, given, (0,))), wanted)
