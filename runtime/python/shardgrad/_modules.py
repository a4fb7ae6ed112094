"""Fills a module with the functions and classes of a compiled library."""

import copyreg
import dataclasses
import enum
import functools
import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np

from shardgrad import _calls, _runtime
from shardgrad._calls import Overload
from shardgrad._entries import describe
from shardgrad._kinds import Kind, Signature
from shardgrad._toolchain import toolchain
from shardgrad._wire import Parts


class Home:
    """A module's overloads, by source and key. It pickles as the module's name, or as the module if that can."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.is_imported = type(module) is ModuleType
        self.overloads: dict[tuple[int, str], Overload] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _home_of, (self.module.__name__ if self.is_imported else self.module,)


_homes: dict[ModuleType, Home] = {}


def _home_of(module: ModuleType | str) -> Home:
    return _homes[importlib.import_module(module) if isinstance(module, str) else module]


def _member(home: Home, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), home.module)


def _instance(home: Home, path: str, state: Any) -> Any:
    cls = _member(home, path)
    return cls(state) if issubclass(cls, enum.Enum) else cls(**state)


def _pickle_through(home: Home, cls: type) -> None:
    """For a class that no import leads to."""

    def reduce(x: Any) -> Any:
        return _instance, (home, cls.__qualname__, x.value if isinstance(x, enum.Enum) else dict(vars(x)))

    copyreg.pickle(cls, reduce)


def derived_from(overload: Overload, role: str) -> Overload:
    """Another function of the same entry point, such as its "vjp". Raises KeyError if there is none."""
    home: Home = overload.home
    return home.overloads[overload.signature.source, f"{overload.signature.key.partition('.')[0]}.{role}"]


class Function:
    def __init__(self, home: Home, path: tuple[str, ...], overloads: list[Overload]) -> None:
        self._home, self._path, self._overloads = home, ".".join(path), overloads
        self.__name__ = self.__qualname__ = name = path[-1]
        self.__module__ = ".".join([home.module.__name__, *path[:-1]])
        if len(overloads) == 1:
            self.__signature__ = overloads[0].python
            self.__doc__ = overloads[0].signature.doc
        else:
            self.__doc__ = "\n\n".join(f"{name}{each.python}\n{each.signature.doc}".strip() for each in overloads)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return _calls.call(self._overloads, args, kwargs)

    def __get__(self, instance: object, owner: object = None) -> "Function":
        """Makes `help` and `inspect` take it for a function."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _member, (self._home, self._path)

    def __repr__(self) -> str:
        return f"<function {self.__module__}.{self.__name__}>"


class _GradientInto(Function):
    def __call__(self, /, *args: object, **kwargs: object) -> None:
        parameter = self._overloads[0].signature.parameters[0].name
        target = args[0] if args else kwargs.pop(parameter, None)
        # The target is looked at last, so that a bad one on one rank leaves no other rank waiting.
        gradient = _calls.call([derived_from(each, "grad") for each in self._overloads], args[1:], kwargs)
        if type(target) is not type(gradient):
            wanted, found = type(gradient).__qualname__, type(target).__name__
            raise TypeError(f"{self.__name__}(): argument '{parameter}' must be a {wanted}, not {found}")
        _overwritten(target, gradient)


def populate(module: ModuleType, version: str, directory: int) -> None:
    """An extension calls this while it is being imported."""
    if version != toolchain().version:
        raise ImportError(
            f"{module.__name__} was built with shardgrad {version}, but {toolchain().version} is imported"
        )
    sources = _runtime.directory_at(directory, _runtime.job().session)
    natives = [sources[text] for text in sorted(sources)]
    home = _homes[module] = Home(module)

    def evaluate(source: int, key: str, kind: Kind) -> Any:
        return natives[source][key](Parts(), functools.partial(kind.decode, team=_calls.ALL_RANKS))

    def overload_for(signature: Signature) -> Overload:
        native = natives[signature.source][signature.key.replace("grad_into", "grad")]
        return home.overloads.setdefault((signature.source, signature.key), Overload(signature, native, home))

    for path, scope in describe(module.__name__, sources, evaluate).scopes.items():
        namespace = _submodule(home, path)
        for name, kind in scope.classes.items():
            setattr(namespace, name, kind.cls)
            if not home.is_imported:
                _pickle_through(home, kind.cls)
        for name, signatures in scope.functions.items():
            make = Function if signatures[0].result else _GradientInto
            setattr(namespace, name, make(home, (*path, name), [overload_for(each) for each in signatures]))


def _submodule(home: Home, path: tuple[str, ...]) -> ModuleType:
    module = home.module
    for name in path:
        if name not in vars(module):
            inner = vars(module)[name] = ModuleType(f"{module.__name__}.{name}")
            if home.is_imported:
                sys.modules[inner.__name__] = inner
        module = vars(module)[name]
    return module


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
