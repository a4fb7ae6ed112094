"""Makes an entry point a JAX function."""

import dataclasses
import enum
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from shardgrad import _adapting, _dlpack, _jax_primitives, _kinds, _shapes
from shardgrad._calls import Overload
from shardgrad._numbers import Refusal, to_ndarray
from shardgrad._shapes import Spec
from shardgrad._sites import Site, needs_x64
from shardgrad._trees import Path, find_leaves, map_leaves, with_leaves

__all__ = ["function", "log_density"]

# For each struct, its class as a result. Integers are static in an argument, but a result's are arrays.
_result_classes: dict[type, type] = {}


def _register_class(cls: type, kind: _kinds.Struct, is_static: Callable[[_kinds.Kind], bool]) -> None:
    static = [each.name for each in kind.fields if is_static(each.kind)]
    jax.tree_util.register_dataclass(cls, [each.name for each in kind.fields if each.name not in static], static)


def _is_label(kind: _kinds.Kind) -> bool:
    return isinstance(kind, _kinds.Text | _kinds.Enumeration)


def _is_whole(kind: _kinds.Kind) -> bool:
    return isinstance(kind, _kinds.Number) and kind.dtype.kind not in "fc"


def _register_structs(overload: Overload) -> None:
    """Lets `jit` and `grad` take and give the classes of structs."""
    roots = [overload.signature.result, *(each.kind for each in overload.signature.parameters)]
    for kind in _kinds.kinds_within(filter(None, roots)):
        if isinstance(kind, _kinds.Struct) and kind.cls not in _result_classes:
            _register_class(kind.cls, kind, lambda field: _is_label(field) or _is_whole(field))
            _result_classes[kind.cls] = kind.cls
            if any(map(_is_whole, kind.parts())):
                twin = _result_classes[kind.cls] = type(kind.name, (kind.cls,), {"__qualname__": kind.path})
                _register_class(twin, kind, _is_label)


def _as_result(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return _result_classes[type(value)](**_as_result(vars(value)))
    if isinstance(value, Mapping):
        return {key: _as_result(item) for key, item in value.items()}
    return type(value)(map(_as_result, value)) if isinstance(value, list | tuple) else value


def _takes_or_gives_doubles(overload: Overload) -> bool:
    result = overload.signature.result
    assert result
    roots = [each.kind for each in overload.signature.parameters if each.is_differentiable]
    kinds = _kinds.kinds_within([result.parts()[0] if _adapting.has_aux(overload) else result, *roots])
    return any(isinstance(kind, _kinds.Number) and kind.dtype in (np.float64, np.complex128) for kind in kinds)


def _spec(like: Any) -> Spec:
    return Spec(np.shape(like), jax.dtypes.canonicalize_dtype(like.dtype if hasattr(like, "dtype") else type(like)))


def _as_constant(leaf: Any) -> Any:
    """A column of pandas or Arrow becomes an array once, and not in each call."""
    is_foreign = hasattr(leaf, "__array__") and not isinstance(leaf, jax.Array | np.ndarray | np.generic)
    try:
        return to_ndarray(leaf) if is_foreign and not _dlpack.is_on_gpu(leaf) else leaf
    except Refusal:  # The call will name the argument.
        return leaf


def _inferred(overloads: list[Overload], arguments: _adapting.Arguments, operands: Mapping[Path, Any]) -> Any:
    if fixed := _shapes.from_types(overloads):
        return _as_result(fixed)
    known = {path: x.to_concrete_value() if isinstance(x, jax.core.Tracer) else x for path, x in operands.items()}
    unknown = {path: _spec(x) for path, x in operands.items() if known[path] is None}
    return _as_result(_shapes.by_trial(overloads, with_leaves(arguments, known), unknown))


def _adapt(entry: Callable[..., object], result: Any, rejects: bool) -> Callable[..., Any]:
    overloads = _adapting.overloads_of(entry)
    for overload in overloads:
        _register_structs(overload)
    has_aux, has_doubles = _adapting.has_aux(overloads[0]), all(map(_takes_or_gives_doubles, overloads))

    def adapted(*args: object, **kwargs: object) -> Any:
        has_x64 = jax.dtypes.canonicalize_dtype(np.float64) == np.float64
        if has_doubles and not has_x64:
            raise needs_x64(overloads[0].signature.name)
        arguments = map_leaves(lambda _, leaf: _as_constant(leaf), _adapting.arguments_of(args, kwargs))
        operands = find_leaves(arguments, lambda leaf: isinstance(leaf, jax.Array))
        if result is None:
            outputs = _inferred(overloads, arguments, operands)
        else:
            described = result(*args, **kwargs) if callable(result) else result
            outputs = described if has_aux else (described,)
        template = map_leaves(lambda _, x: x if isinstance(x, str | enum.Enum | None) else _spec(x), outputs)
        specs = {path: _spec(x) for path, x in operands.items()}
        site = Site(overloads, arguments, specs, template, rejects=rejects, has_x64=has_x64)
        found = _jax_primitives.call(site, "value", list(map(jnp.asarray, operands.values())))
        filled = with_leaves(template, dict(zip(site.outputs, found, strict=True)))
        return filled if has_aux else filled[0]

    return _adapting.Adapted(adapted, log_density if rejects else function, entry, result)


def function(entry: Callable[..., object], result: Any = None) -> Callable[..., Any]:
    """`entry`, for use under `jit`, `grad`, `vmap` and the rest. For a WithAux result it gives `(value, aux)`.

    Unless the C++ types fix the result's shape, a trial call finds it, or `result` gives it: a `jax.ShapeDtypeStruct`,
    or those nested as the result is, or a function of the arguments that returns either.
    """
    return _adapt(entry, result, rejects=False)


def log_density(entry: Callable[..., object], result: Any = None) -> Callable[..., Any]:
    """As `function`, but a `std::domain_error` gives minus infinity and a zero gradient, which a sampler rejects."""
    if not all(map(_adapting.is_scalar, _adapting.overloads_of(entry))):
        raise TypeError(f"{entry!r} is no log density, since it does not return one real")
    return _adapt(entry, result, rejects=True)
