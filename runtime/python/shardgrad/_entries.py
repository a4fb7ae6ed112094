"""The signatures of an entry point and its generated functions. lib/Target/Python writes their C++ side."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from shardgrad import _kinds
from shardgrad._description import Description, Evaluate, Source
from shardgrad._kinds import Field, Kind, Signature, Struct
from shardgrad._names import python_name, python_scope

_SUMMARIES = {
    "grad": "The value and gradient of `{}`.",
    "grad_into": "Puts the value and gradient of `{}` in `gradient`, and in its arrays where the shapes agree.",
    "vjp": "The value of `{}`, and a `pullback` that takes a cotangent for it.",
    "check_grad": "Compares the gradient of `{}` with finite differences.",
    "jvp": "The value of `{}`, and its derivative along the tangents.",
    "hvp": "The value and gradient of `{}`, and its Hessian times the tangents.",
    "jacobian": "The value of `{}`, and its Jacobian by each differentiable argument.",
    "hessian": "The value and gradient of `{}`, and its Hessian by all differentiable arguments.",
}
_DOUBLE = _kinds.Number("float64")
_MATRIX = _kinds.Matrix(_DOUBLE, (None, None), (None, None), "C")


def describe(module: str, texts: Iterable[str], evaluate: Evaluate) -> Description:
    """Numbers the sources in sorted order, so that the module and its stubs choose the same names."""
    description = Description(module, evaluate)
    sources = [Source(description, number, text) for number, text in enumerate(sorted(texts))]
    overloads = Counter((*entry["scope"], entry["name"]) for source in sources for entry in source.entries)
    seen: Counter[tuple[str, ...]] = Counter()
    for source in sources:
        for number, entry in enumerate(source.entries):
            name = (*entry["scope"], entry["name"])
            seen[name] += 1
            _Entry(source, number, entry["instance"] or (f" {seen[name]}" if overloads[name] > 1 else "")).add()
    return description


class _Entry:
    def __init__(self, source: Source, number: int, distinction: str) -> None:
        self.source, self.number, self.entry = source, number, source.entries[number]
        self.scope = python_scope(self.entry["scope"])
        self.stem = self.entry["name"] + distinction  # tells its classes from those of its overloads
        members = self.entry["parameters"]
        self.parameters = source.fields(members, [f"{number}.default.{k}" for k in range(len(members))])
        self.value = source.kind(self.entry["value"])
        self.outputs = [Field("value", self.value)]
        if self.entry["aux"] is not None:
            self.outputs.append(Field("aux", source.kind(self.entry["aux"])))
        kinds = _kinds.kinds_within(each.kind for each in self.parameters + self.outputs)
        self.is_collective = self.entry["runs_stages"] or any(isinstance(kind, _kinds.Sharded) for kind in kinds)

    def add(self) -> None:
        derivatives = self._derivatives("d_")
        self._add_function("call", self._result("result", self.outputs) if self.outputs[1:] else self.value)
        d_value = Field("d_value", self.value, is_derivative=True)
        pullback = Signature(
            f"{self.entry['name']}_vjp(...).pullback",
            [d_value],
            self._result("cotangents", derivatives),
            "The cotangent of each differentiable argument.",
            self.is_collective,
        )
        self._add_function(
            "vjp", self._result("vjp_result", [*self.outputs, Field("pullback", _kinds.Pullback(pullback))])
        )
        if self.entry["scalar"]:
            gradient = self._result("gradient", self.outputs + derivatives)
            self._add_function("grad", gradient)
            self._add_function("grad_into", None, [Field(self._unused("gradient"), gradient), *self.parameters])
            self._add_function("check_grad", _kinds.Check())

        # As in C++, no default can stand before the tangents.
        with_tangents = [replace(each, default=None) for each in self.parameters]
        with_tangents += [replace(each, name=self._unused(each.name)) for each in self._derivatives("tangent_")]
        if self.entry["jvp"]:
            self._add_function("jvp", self._result("jvp_result", [*self.outputs, d_value]), with_tangents)
        if self.entry["hvp"]:
            fields = self.outputs + derivatives + self._derivatives("h_")
            self._add_function("hvp", self._result("hvp_result", fields), with_tangents)
        if self.entry["jacobian"]:
            jacobians = [Field(each.name, self._jacobian_by(each.kind)) for each in self._derivatives("J_")]
            self._add_function("jacobian", self._result("jacobian_result", self.outputs + jacobians))
        if self.entry["hessian"]:
            fields = [*self.outputs, *derivatives, Field("hessian", _MATRIX)]
            self._add_function("hessian", self._result("hessian_result", fields))

    def _jacobian_by(self, parameter: Kind) -> Kind:
        stays_sharded = isinstance(self.value, _kinds.Sharded) and not isinstance(parameter, _kinds.Sharded)
        return _kinds.Rows(_DOUBLE) if stays_sharded else _MATRIX

    def _unused(self, name: str) -> str:
        return python_name(name, [each.name for each in self.parameters])

    def _derivatives(self, prefix: str) -> list[Field]:
        differentiable = [each for each in self.parameters if each.is_differentiable]
        return [Field(python_name(prefix + each.cpp_name), each.kind, is_derivative=True) for each in differentiable]

    def _result(self, suffix: str, fields: list[Field]) -> Struct:
        description = self.source.description
        name = description.class_name(self.scope, f"{self.stem} {suffix}")
        kind = Struct(description.module, self.scope, name, "", fields, is_result=True)
        description.add_class(kind)
        return kind

    def _add_function(self, role: str, result: Kind | None, parameters: list[Field] | None = None) -> None:
        suffix = "" if role == "call" else f" {role}"
        summary = _SUMMARIES.get(role, "").format(self.entry["name"])
        signature = Signature(
            python_name(self.entry["name"] + suffix),
            self.parameters if parameters is None else parameters,
            result,
            f"{summary}\n\n{self.entry['comment']}".strip(),
            self.is_collective or role == "check_grad",
            self.source.number,
            f"{self.number}.{role}",
            python_name(self.stem + suffix) if self.entry["instance"] else "",
            self.source.has_kernels,
        )
        functions = self.source.description.scopes[self.scope].functions
        for name in filter(None, (signature.name, signature.instance)):
            functions.setdefault(name, []).append(signature)
