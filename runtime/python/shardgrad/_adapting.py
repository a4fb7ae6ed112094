"""What the PyTorch and JAX adapters share: a call whose arrays are named by their paths."""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from shardgrad import _calls, _modules, _world
from shardgrad._calls import Overload
from shardgrad._kinds import Field, Kind, Number, Optional, Sharded, Struct, Tuple
from shardgrad._names import python_name
from shardgrad._trees import Path, map_leaves

# Positional arguments by their positions, and the others by their names.
Arguments = Mapping[int | str, object]
# Arrays within the arguments, or within the value and the aux.
Shapes = Mapping[Path, tuple[int, ...]]


class Adapted:
    """What `adapter(entry, *options)` gives. It pickles as that call."""

    def __init__(
        self, run: Callable[..., Any], adapter: Callable[..., object], entry: Callable[..., object], *options: object
    ) -> None:
        functools.update_wrapper(self, entry, updated=())
        self._run, self._origin = run, (adapter, (entry, *options))

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._run(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._origin


def arguments_of(args: Iterable[object], kwargs: Mapping[str, object]) -> Arguments:
    return dict([*enumerate(args), *kwargs.items()])


def overloads_of(entry: Callable[..., object]) -> list[Overload]:
    overloads: list[Overload] = getattr(entry, "_overloads", [])
    if not overloads or not overloads[0].signature.key.endswith(".call"):
        raise TypeError(f"{entry!r} is not an entry point; pass the function itself, such as model.loss")
    return overloads


def _parameter(overload: Overload, key: int | str) -> Field | None:
    return next((each for k, each in enumerate(overload.signature.parameters) if key in (k, each.name)), None)


def is_data(overloads: list[Overload], path: Path) -> bool:
    parameters = [parameter for each in overloads if (parameter := _parameter(each, path[0]))]
    return bool(parameters) and not any(each.is_differentiable for each in parameters)


def refuse_derivatives_of_data(overloads: list[Overload], paths: Iterable[Path]) -> None:
    for path in paths:
        if is_data(overloads, path):
            name = next(parameter.name for each in overloads if (parameter := _parameter(each, path[0])))
            raise TypeError(
                f"{overloads[0].signature.name}(): argument '{name}' is data, but was given a value with a "
                "derivative; stop its gradient, or take SG_CONST off the parameter"
            )


def ranks_call_together() -> bool:
    """Whether other ranks run the script too, so that all must make the same calls in the same order."""
    return _world.ranks() > 1 and _calls.team is _calls.ALL_RANKS


def _is_within_shards(kind: Kind, path: Path) -> bool:
    if isinstance(kind, Sharded) or not path:
        return isinstance(kind, Sharded) or (isinstance(kind, Optional) and _is_within_shards(kind.item, path))
    if isinstance(kind, Struct):
        return any(_is_within_shards(f.kind, path[1:]) for f in kind.fields if path[0] in (f.name, f.cpp_name))
    parts = kind.parts()[path[0] : path[0] + 1] if isinstance(kind, Tuple) else kind.parts()
    return any(_is_within_shards(part, path if isinstance(kind, Optional) else path[1:]) for part in parts)


def is_own_part(overloads: list[Overload], path: Path) -> bool:
    """Whether the other ranks have further parts of what lies there."""
    parameters = (parameter for each in overloads if (parameter := _parameter(each, path[0])))
    return ranks_call_together() and any(_is_within_shards(each.kind, path[1:]) for each in parameters)


def split(arguments: Arguments) -> tuple[list[object], dict[str, object]]:
    args = [value for key, value in arguments.items() if isinstance(key, int)]
    return args, {key: value for key, value in arguments.items() if isinstance(key, str)}


def call(overloads: list[Overload], arguments: Arguments) -> Any:
    return _calls.call(overloads, *split(arguments))


def snapshot(arguments: Arguments) -> Any:
    """A copy that keeps its values when the caller refills its arrays."""
    return map_leaves(lambda _, leaf: copy.deepcopy(leaf), arguments)


def has_aux(overload: Overload) -> bool:
    return isinstance(overload.signature.result, Struct) and overload.signature.result.is_result


def is_scalar(overload: Overload) -> bool:
    """Whether an entry point's value is one real."""
    result = overload.signature.result
    value = result.parts()[0] if isinstance(result, Struct) and result.is_result else result
    return isinstance(value, Number) and value.dtype.kind == "f"


def evaluate(overloads: list[Overload], arguments: Arguments) -> tuple[Any, ...]:
    """The value, and the aux if there is one."""
    return outputs_in(overloads, call(overloads, arguments))


def outputs_in(overloads: list[Overload], result: Any) -> tuple[Any, ...]:
    kinds = (each.signature.result for each in overloads)
    if not any(isinstance(kind, Struct) and kind.is_result and type(result) is kind.cls for kind in kinds):
        return (result,)
    return (result.value, result.aux) if hasattr(result, "aux") else (result.value,)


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


def overloads_for(overloads: list[Overload], role: str) -> list[Overload]:
    return [_modules.derived_from(each, role) for each in overloads]


def overload_giving(overloads: list[Overload], result: object) -> Overload:
    """Of generated functions, each of which has a class of its own for its result."""
    kinds = {each: each.signature.result for each in overloads}
    return next(each for each, kind in kinds.items() if isinstance(kind, Struct) and type(result) is kind.cls)


def field_name(overload: Overload, prefix: str, key: int | str) -> str:
    parameter = _parameter(overload, key)
    assert parameter
    return python_name(prefix + parameter.cpp_name)


def derivatives_in(overload: Overload, result: object, paths: Iterable[Path], prefix: str = "d_") -> list[Any]:
    """Those by the arguments at `paths`. None stands for zeros."""
    found = [follow(getattr(result, field_name(overload, prefix, key), None), tuple(rest)) for key, *rest in paths]
    return [None if each is None or np.size(each) == 0 else each for each in found]
