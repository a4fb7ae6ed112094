"""Reads the tool's JSON descriptions of a module's sources. The module and its stubs are both made from the result."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from shardgrad import _kinds
from shardgrad._kinds import Field, Kind, Named, Signature, Struct
from shardgrad._names import python_name, python_names, python_scope

Json = dict[str, Any]
# Gives the value that a source's native function of some key returns.
Evaluate = Callable[[int, str, Kind], Any]


@dataclass
class Scope:
    """What one namespace holds."""

    classes: dict[str, Named] = field(default_factory=dict)
    functions: dict[str, list[Signature]] = field(default_factory=dict)


class Description:
    def __init__(self, module: str, evaluate: Evaluate) -> None:
        self.module = module
        self.evaluate = evaluate
        self.scopes: dict[tuple[str, ...], Scope] = defaultdict(Scope)
        self.by_spelling: dict[str, Named] = {}  # so that sources share the classes of the types that they share

    def class_name(self, scope: tuple[str, ...], cpp_name: str) -> str:
        return python_name(cpp_name, {*self.scopes[scope].classes, *self.scopes[scope].functions})

    def add_class(self, kind: Named) -> None:
        self.scopes[kind.scope].classes[kind.name] = kind


class Source:
    """The types of one source, each made when it is first needed."""

    def __init__(self, description: Description, number: int, text: str) -> None:
        self.description = description
        self.number = number
        parsed = json.loads(text)
        self.entries: list[Json] = parsed["entries"]
        self.has_kernels: bool = parsed["has_kernels"]
        self._types: list[Json] = parsed["types"]

    def fields(self, members: list[Json], default_keys: list[str], reserved: tuple[str, ...] = ()) -> list[Field]:
        names = python_names([member["name"] for member in members], reserved)
        return [self._field(*each) for each in zip(names, members, default_keys, strict=True)]

    def _field(self, name: str, member: Json, key: str) -> Field:
        made = Field(
            name, self.kind(member["type"]), member["name"], member.get("comment", ""), member["differentiable"]
        )
        made.is_local, made.has_maps = member["local"], member.get("has_maps", False)
        if member["has_default"]:
            made.default = lambda: self.description.evaluate(self.number, key, made.kind)
        return made

    def kind(self, number: int) -> Kind:
        described = self._types[number]
        parts = [self.kind(part) for part in described.get("parts", [])]
        match described["kind"], parts:
            case "number", _:
                return _kinds.Number(described["dtype"])
            case "text", _:
                return _kinds.Text()
            case "sequence", [item]:
                return _kinds.Items(item, described.get("size"), described.get("is_view", False))
            case "matrix", [_kinds.Number() as entry]:
                return _kinds.Matrix(entry, tuple(described["shape"]), tuple(described["largest"]), described["order"])
            case "sparse", [_kinds.Number() as entry, _kinds.Number() as index]:
                return _kinds.SparseMatrix(entry, index.dtype, described["form"])
            case "sharded", [item]:
                return _kinds.Sharded(_kinds.Items(item))
            case "rows", [_kinds.Number() as cell]:
                return _kinds.Rows(cell)
            case "optional", [item]:
                return _kinds.Optional(item)
            case "map", [key, item]:
                return _kinds.Map(item, key)
            case "tuple", _:
                return _kinds.Tuple(parts)
            case _:
                return self.description.by_spelling.get(described["spelling"]) or self._named(described)

    def _named(self, described: Json) -> Named:
        scope, members = python_scope(described["scope"]), described["members"]
        identity = self.description.module, scope, self.description.class_name(scope, described["name"])
        kind: Named
        if described["kind"] == "enum":
            names = python_names([member["name"] for member in members], reserved=["mro"])
            values = {name: int(member["value"]) for name, member in zip(names, members, strict=True)}
            kind = _kinds.Enumeration(*identity, described["comment"], _kinds.Number(described["dtype"]), values)
        else:
            kind = Struct(*identity, described["comment"])
        # Before its fields, which may hold it.
        self.description.by_spelling[described["spelling"]] = kind
        self.description.add_class(kind)
        if isinstance(kind, Struct):
            kind.fields = self.fields(members, [f"{described['spelling']}::{member['name']}" for member in members])
        return kind
