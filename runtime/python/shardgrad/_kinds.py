"""A class for each kind of C++ type. It checks a Python value, packs it for wire.h, and reads what that wrote.

A checked value is itself a valid value, so rank 0 of a driver can check arguments and then send them on.
"""

import dataclasses
import enum
import functools
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from shardgrad import _dlpack
from shardgrad._numbers import Order, Refusal, Shape, as_array
from shardgrad._runtime import Native
from shardgrad._wire import Parts, Reply
from shardgrad._world import Lengths


@dataclass(frozen=True)
class Resident:
    """Stands, on rank 0, for data that each rank gave to `drive`. Pass it for a sharded parameter."""

    _number: int


@dataclass(frozen=True)
class GradientCheck:
    """A comparison with finite differences: true if they agree, and printable."""

    _agrees: bool
    _report: str

    def __bool__(self) -> bool:
        return self._agrees

    def __repr__(self) -> str:
        return self._report


class Team(Protocol):
    """What depends on whether every rank runs the script, or only rank 0."""

    def encode_sharded(self, value: object, encode_part: Callable[[object], Any]) -> Any: ...

    def decode_sharded(self, part: Any) -> Any: ...

    def decode_pullback(self, signature: "Signature", native: Native) -> Any: ...


@dataclass
class Encoding:
    """What the check of one call's arguments has found so far."""

    team: Team
    has_kernels: bool
    parameter: str = ""
    is_derivative: bool = False  # so it need not have the fields that have none
    cost: int = 0
    lengths: Lengths = field(default_factory=list)

    def note_length(self, length: int | None) -> None:
        self.lengths.append((self.parameter, length))

    def part(self, kind: "Kind", value: object, where: str, is_local: bool = False) -> Any:
        """The lengths within a local value may differ between ranks, so they are not noted."""
        replicated = len(self.lengths)
        try:
            checked = kind.encode(value, self)
        except Refusal as refusal:
            refusal.where = where + refusal.where
            raise
        if is_local:
            del self.lengths[replicated:]
        return checked


class Kind(ABC):
    def dense(self) -> tuple[np.dtype[Any], Shape] | None:
        """The dtype and shape, if a run of such values has the layout of a NumPy array."""
        return None

    def parts(self) -> list["Kind"]:
        return []

    def encode(self, value: object, encoding: Encoding) -> Any:
        raise NotImplementedError("only a result has this kind")

    def pack(self, checked: Any, parts: Parts) -> None:
        raise NotImplementedError("only a result has this kind")

    @abstractmethod
    def decode(self, reply: Reply, team: Team) -> Any: ...

    @abstractmethod
    def hint(self, given: bool) -> str:
        """The annotation for an argument or, if not `given`, for a result."""


def kinds_within(roots: Iterable[Kind]) -> set[Kind]:
    found: set[Kind] = set()
    pending = set(roots)
    while pending:
        found |= pending
        pending = {part for kind in pending for part in kind.parts()} - found
    return found


class Number(Kind):
    def __init__(self, dtype: str) -> None:
        self.dtype = np.dtype(dtype)
        self._python: type = type(self.dtype.type().item())
        # Python has no such types, and the adapters need to tell the precision from the value.
        self._result: type = self.dtype.type if dtype in ("float32", "complex64") else self._python
        self._is_double = dtype == "float64"

    def dense(self) -> tuple[np.dtype[Any], Shape]:
        return self.dtype, ()

    def encode(self, value: object, encoding: Encoding) -> Any:
        if self._is_double and isinstance(value, float):
            return value
        array, cost = as_array(value, self.dtype, ())
        # Python's integers have no width, so each C++ one that holds the value suits it.
        encoding.cost += 0 if type(value) is int and self.dtype.kind in "iu" else cost
        return array if array is value else array.item()

    def pack(self, checked: Any, parts: Parts) -> None:
        parts.add_array(np.asarray(checked, self.dtype))

    def decode(self, reply: Reply, team: Team) -> Any:
        return reply.number(self.dtype, self._result)

    def hint(self, given: bool) -> str:
        if self._result is self._python:
            return self._python.__name__
        return f"{self._python.__name__} | np.{self.dtype}" if given else f"np.{self.dtype}"


class Text(Kind):
    def encode(self, value: object, encoding: Encoding) -> bytes:
        if isinstance(value, bytes):
            return value
        if not isinstance(value, str):
            raise Refusal(TypeError, f"must be str, not {type(value).__name__}")
        try:
            return value.encode(errors="surrogateescape")
        except UnicodeError as error:
            raise Refusal(ValueError, f"is not valid text: {error}") from error

    def pack(self, checked: Any, parts: Parts) -> None:
        parts.add_bytes(checked)

    def decode(self, reply: Reply, team: Team) -> str:
        return reply.bytes().decode(errors="surrogateescape")

    def hint(self, given: bool) -> str:
        return "str"


def _items_of(value: object, size: int | None) -> list[object]:
    is_list = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
    if not is_list or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise Refusal(TypeError, f"must be a sequence, not {type(value).__name__}")
    items = list(value)
    if size is not None and len(items) != size:
        raise Refusal(ValueError, f"must have {size} items, but has {len(items)}")
    return items


def _array_hint(dtype: np.dtype[Any], given: bool) -> str:
    return "npt.ArrayLike" if given else f"npt.NDArray[np.{'bool_' if dtype.kind == 'b' else dtype}]"


@dataclass(eq=False)
class Holder(Kind):
    item: Kind

    def parts(self) -> list[Kind]:
        return [self.item]


@dataclass(eq=False)
class Items(Holder):
    """A vector, span or array."""

    size: int | None = None
    is_view: bool = False  # so a run of them is no array

    @functools.cached_property
    def _array(self) -> tuple[np.dtype[Any], Shape] | None:
        dense = self.item.dense()
        return None if dense is None else (dense[0], (self.size, *dense[1]))

    def dense(self) -> tuple[np.dtype[Any], Shape] | None:
        return self._array if self.size and not self.is_view else None

    def encode(self, value: object, encoding: Encoding) -> Any:
        if self._array:
            array, cost = as_array(value, *self._array)
            encoding.cost += cost
            encoding.note_length(len(array))
            return array
        items = _items_of(value, self.size)
        encoding.note_length(len(items))
        return [encoding.part(self.item, item, f"[{k}]") for k, item in enumerate(items)]

    def pack(self, checked: Any, parts: Parts) -> None:
        parts.add_count(len(checked))
        if self._array:
            return parts.add_array(checked)
        for item in checked:
            self.item.pack(item, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        count = reply.count()
        if self._array:
            dtype, shape = self._array
            return reply.array(dtype).reshape(count if self.size is None else self.size, *shape[1:])
        return [self.item.decode(reply, team) for _ in range(count)]

    def hint(self, given: bool) -> str:
        if self._array:
            return _array_hint(self._array[0], given)
        return f"{'typing.Sequence' if given else 'list'}[{self.item.hint(given)}]"


@dataclass(eq=False)
class Matrix(Holder):
    """One of Eigen's, whose size is not fixed. It crosses in its own storage order."""

    item: Number
    shape: Shape
    largest: Shape
    order: Order

    def encode(self, value: object, encoding: Encoding) -> Any:
        array, cost = as_array(value, self.item.dtype, self.shape, self.order)
        if any(most is not None and length > most for length, most in zip(array.shape, self.largest, strict=True)):
            raise Refusal(ValueError, f"must be no larger than {self.largest}, but has shape {array.shape}")
        encoding.cost += cost
        for length in array.shape:
            encoding.note_length(length)
        return array

    def pack(self, checked: Any, parts: Parts) -> None:
        for length in checked.shape:
            parts.add_count(length)
        parts.add_array(checked)

    def decode(self, reply: Reply, team: Team) -> Any:
        shape = reply.count(), reply.count()
        array = reply.array(self.item.dtype)
        return array if len(self.shape) == 1 else array.reshape(shape, order=self.order)

    def hint(self, given: bool) -> str:
        return _array_hint(self.item.dtype, given)


@dataclass(eq=False)
class SparseMatrix(Holder):
    """One of Eigen's, which is one of SciPy's in Python. Only a result needs SciPy imported."""

    item: Number
    index: np.dtype[Any]
    form: str  # "csc" or "csr"

    @property
    def _indices(self) -> Items:
        return Items(Number(self.index.name))

    def encode(self, value: Any, encoding: Encoding) -> Any:
        if not hasattr(value, "tocsc") or len(value.shape) != 2:
            raise Refusal(TypeError, f"must be a sparse matrix of SciPy's, not {type(value).__name__}")
        try:
            if hasattr(value, "check_format"):  # Converting trusts the indices.
                value = value.copy()
                value.check_format(full_check=True)
            matrix = value.asformat(self.form)
        except ValueError as error:
            raise Refusal(ValueError, f"is not a valid sparse matrix: {error}") from error
        matrix.sum_duplicates()
        matrix.data, cost = as_array(matrix.data, self.item.dtype, (None,))
        if max(*matrix.shape, matrix.nnz) > np.iinfo(self.index).max:
            raise Refusal(ValueError, f"is too large for indices of {self.index}")
        encoding.cost += cost + (value.format != self.form)
        for length in (*matrix.shape, matrix.nnz):
            encoding.note_length(length)
        return matrix

    def pack(self, checked: Any, parts: Parts) -> None:
        for length in checked.shape:
            parts.add_count(length)
        for indices in checked.indptr, checked.indices:
            self._indices.pack(np.ascontiguousarray(indices, self.index), parts)
        parts.add_array(checked.data)

    def decode(self, reply: Reply, team: Team) -> Any:
        shape = reply.count(), reply.count()
        starts, indices = self._indices.decode(reply, team), self._indices.decode(reply, team)
        make = getattr(importlib.import_module("scipy.sparse"), f"{self.form}_array")
        return make((reply.array(self.item.dtype), indices, starts), shape=shape)

    def hint(self, given: bool) -> str:
        return "typing.Any"


class Sharded(Holder):
    """Its item is the `Items` that one rank has."""

    def encode(self, value: object, encoding: Encoding) -> Any:
        return encoding.team.encode_sharded(value, lambda part: self._encode_part(part, encoding))

    def _encode_part(self, part: object, encoding: Encoding) -> Any:
        return self._on_gpu(part, encoding, 1) or encoding.part(self.item, part, "", is_local=True)

    def _on_gpu(self, part: object, encoding: Encoding, ndim: int) -> _dlpack.GpuArray | None:
        (item,) = self.item.parts()
        return _dlpack.in_place(part, item.dtype, ndim) if encoding.has_kernels and isinstance(item, Number) else None

    def pack(self, checked: Any, parts: Parts) -> None:
        self.item.pack(checked, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        return team.decode_sharded(self.item.decode(reply, team))

    def hint(self, given: bool) -> str:
        return self.item.hint(given) + (" | shardgrad.Resident" if given else "")


class Rows(Sharded):
    def __init__(self, number: Number) -> None:
        super().__init__(Items(number))
        self._dtype = number.dtype

    def _encode_part(self, part: object, encoding: Encoding) -> Any:
        if on_gpu := self._on_gpu(part, encoding, 2):
            encoding.note_length(on_gpu.shape[1])
            return on_gpu
        array, cost = as_array(part, self._dtype, (None, None))
        if len(array) and not array.size:
            raise Refusal(ValueError, "must have at least one column")
        encoding.cost += cost
        encoding.note_length(array.shape[1] or None)
        return array

    def pack(self, checked: Any, parts: Parts) -> None:
        parts.add_count(checked.shape[1])
        self.item.pack(checked, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        cols, rows = reply.count(), reply.count()
        return team.decode_sharded(reply.array(self._dtype).reshape(rows, cols))


class Optional(Holder):
    def encode(self, value: object, encoding: Encoding) -> Any:
        encoding.note_length(0 if value is None else 1)
        return None if value is None else self.item.encode(value, encoding)

    def pack(self, checked: Any, parts: Parts) -> None:
        parts.add_count(checked is not None)
        if checked is not None:
            self.item.pack(checked, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        return self.item.decode(reply, team) if reply.count() else None

    def hint(self, given: bool) -> str:
        return f"{self.item.hint(given)} | None"


@dataclass(eq=False)
class Map(Holder):
    key: Kind

    def encode(self, value: object, encoding: Encoding) -> Any:
        if not isinstance(value, Mapping):
            raise Refusal(TypeError, f"must be a dict, not {type(value).__name__}")
        keys = {encoding.part(self.key, key, f"[key {key!r}]"): key for key in value}
        if len(keys) != len(value):
            raise Refusal(ValueError, "has two keys that are the same in C++")
        encoding.note_length(len(keys))
        # In an order that all ranks share.
        return {key: encoding.part(self.item, value[keys[key]], f"[{keys[key]!r}]") for key in sorted(keys)}

    def pack(self, checked: Any, parts: Parts) -> None:
        parts.add_count(len(checked))
        for key, item in checked.items():
            self.key.pack(key, parts)
            self.item.pack(item, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        return {self.key.decode(reply, team): self.item.decode(reply, team) for _ in range(reply.count())}

    def hint(self, given: bool) -> str:
        return f"{'typing.Mapping' if given else 'dict'}[{self.key.hint(False)}, {self.item.hint(given)}]"


@dataclass(eq=False)
class Tuple(Kind):
    members: list[Kind]

    def parts(self) -> list[Kind]:
        return self.members

    def encode(self, value: object, encoding: Encoding) -> Any:
        items = _items_of(value, len(self.members))
        return tuple(encoding.part(kind, items[k], f"[{k}]") for k, kind in enumerate(self.members))

    def pack(self, checked: Any, parts: Parts) -> None:
        for kind, item in zip(self.members, checked, strict=True):
            kind.pack(item, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        return tuple(kind.decode(reply, team) for kind in self.members)

    def hint(self, given: bool) -> str:
        return f"tuple[{', '.join(kind.hint(given) for kind in self.members) or '()'}]"


@dataclass(eq=False)
class Named(Kind):
    """A type that is a class in the module."""

    module: str
    scope: tuple[str, ...]
    name: str
    comment: str

    @property
    def path(self) -> str:
        return ".".join((*self.scope, self.name))

    @functools.cached_property
    def cls(self) -> Any:
        made = self._make_class()
        made.__module__, made.__qualname__ = self.module, self.path
        return made

    @abstractmethod
    def _make_class(self) -> Any: ...


@dataclass(eq=False)
class Enumeration(Named):
    underlying: Number
    values: dict[str, int]

    def _make_class(self) -> Any:
        made = enum.IntEnum(self.name, self.values)  # type: ignore[misc]
        made.__doc__ = self.comment
        return made

    def encode(self, value: object, encoding: Encoding) -> Any:
        if isinstance(value, self.cls):
            return int(value)
        encoding.cost += 5  # more than any conversion between numbers
        if not self.values:
            return self.underlying.encode(value, encoding)
        if isinstance(value, str) and value in self.values:
            return self.values[value]
        if isinstance(value, int | np.integer) and not isinstance(value, enum.Enum) and value in self.values.values():
            return int(value)
        raise Refusal(ValueError, f"must be a {self.path} ({', '.join(self.values)}), not {value!r}")

    def pack(self, checked: Any, parts: Parts) -> None:
        self.underlying.pack(checked, parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        value = int(self.underlying.decode(reply, team))
        return self.cls(value) if value in self.values.values() else value

    def hint(self, given: bool) -> str:
        return self.path + (" | str" if given else "") if self.values else "int"


@dataclass
class Field:
    """A struct's field or a function's parameter."""

    name: str
    kind: Kind
    cpp_name: str = ""
    comment: str = ""
    is_differentiable: bool = False
    is_derivative: bool = False
    default: Callable[[], Any] | None = None
    is_local: bool = False  # so its shape may differ between ranks
    has_maps: bool = False  # of reals, which have derivatives only in a parameter


@dataclass(eq=False)
class Struct(Named):
    fields: list[Field] = field(default_factory=list)
    is_result: bool = False  # of a generated function, and not the user's own

    def parts(self) -> list[Kind]:
        return [each.kind for each in self.fields]

    @property
    def needs_keywords(self) -> bool:
        """Python lets no field without a default follow one with."""
        defaults = [each.default is not None for each in self.fields]
        return defaults != sorted(defaults)

    @property
    def doc(self) -> str:
        notes = "\n".join(f"{each.name}: {each.comment}" for each in self.fields if each.comment)
        return f"{self.comment}\n\n{notes}".strip()

    def _make_class(self) -> Any:
        fields: list[Any] = [
            (each.name, each.kind.hint(False), field(default_factory=each.default) if each.default else field())
            for each in self.fields
        ]
        namespace = {"__doc__": self.doc}
        return dataclasses.make_dataclass(self.name, fields, namespace=namespace, kw_only=self.needs_keywords)

    def encode(self, value: object, encoding: Encoding) -> Any:
        given = self._by_name(value)
        encoding.cost += not isinstance(value, self.cls)
        checked = {}
        for each in self.fields:
            name = each.name if each.name in given else each.cpp_name
            if encoding.is_derivative and not each.is_differentiable and not (each.has_maps and name in given):
                continue
            if name in given:
                item = given[name]
            elif each.default and not encoding.is_derivative:
                item = each.default()
            else:
                raise Refusal(TypeError, f"lacks the field '{each.name}' of {self.path}")
            checked[each.cpp_name] = encoding.part(each.kind, item, f".{each.name}", each.is_local)
        return checked

    def _by_name(self, value: object) -> Mapping[str, object]:
        if isinstance(value, Mapping):
            for key in value:
                if not any(key in (each.name, each.cpp_name) for each in self.fields):
                    raise Refusal(TypeError, f"has the key {key!r}, which is not a field of {self.path}")
            return value
        # Another module's class for the same struct will do.
        if dataclasses.is_dataclass(value) and type(value).__qualname__ == self.path:
            return vars(value)
        raise Refusal(TypeError, f"must be a {self.path} or a dict, not {type(value).__name__}")

    def pack(self, checked: Any, parts: Parts) -> None:
        for each in self.fields:
            parts.add_count(each.cpp_name in checked)
            if each.cpp_name in checked:
                each.kind.pack(checked[each.cpp_name], parts)

    def decode(self, reply: Reply, team: Team) -> Any:
        return self.cls(**{each.name: each.kind.decode(reply, team) for each in self.fields})

    def hint(self, given: bool) -> str:
        return self.path + (" | typing.Mapping[str, typing.Any]" if given else "")


@dataclass(eq=False)
class Signature:
    """One overload of one function."""

    name: str
    parameters: list[Field]
    result: Kind | None
    doc: str
    is_collective: bool
    source: int = 0
    key: str = ""  # of its native function, among those of its source
    instance: str = ""  # a template's name for this instantiation alone
    has_kernels: bool = False


@dataclass(eq=False)
class Pullback(Kind):
    signature: Signature

    def decode(self, reply: Reply, team: Team) -> Any:
        return team.decode_pullback(self.signature, Native(reply.count(), is_owned=True))

    def hint(self, given: bool) -> str:
        assert self.signature.result
        return f"typing.Callable[[{self.signature.parameters[0].kind.hint(True)}], {self.signature.result.hint(False)}]"


class Check(Kind):
    def decode(self, reply: Reply, team: Team) -> GradientCheck:
        return GradientCheck(any(reply.bytes()), reply.bytes().decode())

    def hint(self, given: bool) -> str:
        return "shardgrad.GradientCheck"
