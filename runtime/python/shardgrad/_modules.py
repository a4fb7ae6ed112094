"""Fills an extension module with functions and classes, while it is being imported."""

import dataclasses
import importlib
import sys
from collections.abc import Callable, Hashable
from types import ModuleType
from typing import Any

import numpy as np

from shardgrad import _calls, _core, _world
from shardgrad._calls import Overload
from shardgrad._entries import describe
from shardgrad._kinds import Kind, Native, Signature

_overloads: dict[Hashable, Overload] = {}


def session_for(module: ModuleType, version: str) -> object:
    if version != _core.version:
        raise ImportError(f"{module.__name__} was built with shardgrad {version}, but {_core.version} is imported")
    return _world.session()


def find_overload(module: str, source: int, key: str) -> Overload:
    importlib.import_module(module)
    return _overloads[module, source, key]


def derived_from(overload: Overload, role: str) -> Overload:
    """Another function of the same entry point, such as its "vjp"."""
    assert isinstance(overload.address, tuple)
    module, source, key = overload.address
    return find_overload(module, source, f"{key.partition('.')[0]}.{role}")


def populate(module: ModuleType, sources: dict[str, dict[str, Native]]) -> None:
    natives = [sources[text] for text in sorted(sources)]

    def evaluate(source: int, key: str, kind: Kind) -> Any:
        return kind.decode(natives[source][key](()), _calls.ALL_RANKS)

    def overload_for(signature: Signature) -> Overload:
        key = signature.key.replace("grad_into", "grad")
        address = module.__name__, signature.source, signature.key
        return _overloads.setdefault(address, Overload(signature, natives[signature.source][key], address))

    for path, scope in describe(module.__name__, sources, evaluate).scopes.items():
        namespace = _submodule(module, path)
        for name, kind in scope.classes.items():
            setattr(namespace, name, kind.cls)
        for name, signatures in scope.functions.items():
            function = _function(name, [overload_for(signature) for signature in signatures])
            function.__module__ = namespace.__name__
            setattr(namespace, name, function)


def _submodule(module: ModuleType, path: tuple[str, ...]) -> ModuleType:
    for name in path:
        if name not in vars(module):
            inner = ModuleType(f"{module.__name__}.{name}")
            sys.modules[inner.__name__] = vars(module)[name] = inner
        module = vars(module)[name]
    return module


def _function(name: str, overloads: list[Overload]) -> Callable[..., Any]:
    def function(*args: object, **kwargs: object) -> Any:
        return _calls.call(overloads, args, kwargs)

    def into(*args: object, **kwargs: object) -> None:
        parameter = overloads[0].signature.parameters[0].name
        target = args[0] if args else kwargs.pop(parameter, None)
        # The target is looked at last, so that a bad one on one rank leaves no other rank waiting.
        gradient = _calls.call([derived_from(each, "grad") for each in overloads], args[1:], kwargs)
        if type(target) is not type(gradient):
            wanted, found = type(gradient).__qualname__, type(target).__name__
            raise TypeError(f"{name}(): argument '{parameter}' must be a {wanted}, not {found}")
        _overwritten(target, gradient)

    made: Callable[..., Any] = function if overloads[0].signature.result else into
    made.__name__ = made.__qualname__ = name
    vars(made)["_overloads"] = overloads
    if len(overloads) == 1:
        vars(made)["__signature__"] = overloads[0].python
        made.__doc__ = overloads[0].signature.doc
    else:
        made.__doc__ = "\n\n".join(f"{name}{each.python}\n{each.signature.doc}".strip() for each in overloads)
    return made


def _overwritten(old: Any, new: Any) -> Any:
    """`new`, in as much of the storage of `old` as fits."""
    if type(old) is not type(new):
        return new
    if isinstance(old, np.ndarray) and (old.shape, old.dtype) == (new.shape, new.dtype) and old.flags.writeable:
        old[...] = new
        return old
    if dataclasses.is_dataclass(old):
        vars(old).update({name: _overwritten(vars(old).get(name), value) for name, value in vars(new).items()})
        return old
    if isinstance(old, list | tuple) and len(old) == len(new):
        return type(old)(map(_overwritten, old, new))
    return new
