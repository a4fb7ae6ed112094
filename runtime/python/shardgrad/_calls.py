"""Calls a native function: chooses the overload, checks the arguments and has the ranks agree."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from shardgrad import _world
from shardgrad._kinds import Encoding, Signature
from shardgrad._numbers import Refusal
from shardgrad._runtime import Native
from shardgrad._wire import Parts, Reply


class _Hint(str):
    """An annotation that shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def python_signature(signature: Signature) -> inspect.Signature:
    parameters = [
        inspect.Parameter(
            each.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=each.default() if each.default else inspect.Parameter.empty,
            annotation=_Hint(each.kind.hint(True)),
        )
        for each in signature.parameters
    ]
    result = _Hint(signature.result.hint(False)) if signature.result else None
    return inspect.Signature(parameters, return_annotation=result)


class Overload:
    def __init__(self, signature: Signature, native: Native, home: Any = None) -> None:
        self.signature = signature
        self.native = native
        self.home = home  # its module's, or for a pullback the number that a driver gave it
        self.python = python_signature(signature)

    def bind(self, args: Sequence[object], kwargs: Mapping[str, object]) -> Sequence[object]:
        """An argument for each parameter, in order."""
        if not kwargs and len(args) == len(self.signature.parameters):
            return args
        try:
            bound = self.python.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.signature.name}(): {error}") from None
        bound.apply_defaults()
        return bound.args


class Prepared(NamedTuple):
    overload: Overload
    arguments: tuple[Any, ...]
    encoding: Encoding

    def pack(self) -> Parts:
        parts = Parts()
        for parameter, checked in zip(self.overload.signature.parameters, self.arguments, strict=True):
            parameter.kind.pack(checked, parts)
        return parts

    def read(self, reply: Reply, team: "AllRanks") -> Any:
        assert self.overload.signature.result
        return self.overload.signature.result.decode(reply, team)


class AllRanks:
    """Every rank runs the script, and passes and gets its own part of whatever is sharded."""

    def encode_sharded(self, value: object, encode_part: Callable[[object], Any]) -> Any:
        return encode_part(value)

    def decode_sharded(self, part: Any) -> Any:
        return part

    def decode_pullback(self, signature: Signature, native: Native) -> Any:
        return as_pullback(Overload(signature, native))

    def own_part(self, value: object) -> object:
        """What this rank has of an argument."""
        return value

    def agree(self, intent: _world.Intent) -> None:
        _world.agree(_world.from_this_thread(intent))

    def call(self, overloads: Sequence[Overload], args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        return self.run(overloads, args, kwargs, any(each.signature.is_collective for each in overloads))

    def run(
        self, overloads: Sequence[Overload], args: Sequence[object], kwargs: Mapping[str, object], together: bool
    ) -> Any:
        name = overloads[0].signature.name
        try:
            prepared = choose(overloads, args, kwargs, ALL_RANKS)
            intent = _world.Intent(name, prepared.overload.signature.key, prepared.encoding.lengths)
        except (TypeError, ValueError) as problem:
            if not together:
                raise
            intent = _world.Intent(name, problem=problem)
        if together:
            self.agree(intent)
        return prepared.overload.native(prepared.pack(), functools.partial(prepared.read, team=self))


ALL_RANKS = AllRanks()
team = ALL_RANKS  # until `drive` replaces it


def call(overloads: Sequence[Overload], args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
    with _world.turn():
        return team.call(overloads, args, kwargs)


def as_pullback(overload: Overload) -> Callable[[object], Any]:
    def pullback(d_value: object) -> Any:
        return call([overload], [d_value], {})

    pullback.__doc__ = overload.signature.doc
    return pullback


def _prepare(overload: Overload, args: Sequence[object], kwargs: Mapping[str, object], team: AllRanks) -> Prepared:
    encoding = Encoding(team, overload.signature.has_kernels)
    arguments = []
    for parameter, value in zip(overload.signature.parameters, overload.bind(args, kwargs), strict=True):
        encoding.parameter, encoding.is_derivative = parameter.name, parameter.is_derivative
        try:
            arguments.append(encoding.part(parameter.kind, value, parameter.name, parameter.is_local))
        except Refusal as refusal:
            raise refusal.error(f"{overload.signature.name}(): argument '{refusal.where}' {refusal}") from None
    return Prepared(overload, tuple(arguments), encoding)


def choose(
    overloads: Sequence[Overload], args: Sequence[object], kwargs: Mapping[str, object], team: AllRanks
) -> Prepared:
    """The overload that needs the least conversion, or the first of those."""
    if len(overloads) == 1:
        return _prepare(overloads[0], args, kwargs, team)
    name = overloads[0].signature.name
    fitting, problems = [], []
    for overload in overloads:
        try:
            fitting.append(_prepare(overload, args, kwargs, team))
        except (TypeError, ValueError) as problem:
            problems.append(f"\n  {name}{overload.python}\n    {str(problem).partition(': ')[2]}")
    if not fitting:
        raise TypeError(f"{name}(): no overload takes these arguments:{''.join(problems)}")
    best = min(fitting, key=lambda each: each.encoding.cost)
    tied = [each.overload.signature.instance for each in fitting if each.encoding.cost == best.encoding.cost]
    if len(tied) > 1 and all(tied):
        raise TypeError(f"{name}(): these arguments fit several instantiations; call one of {', '.join(tied)}")
    return best
