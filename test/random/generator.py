"""Turns a seed into a random C++ function, by filling the holes of forms.py."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import forms

PARAMETERS = "const Vector& x, Real a, SG_CONST const sg::Rows<double>& data, int n"
HOLE = re.compile(r"\$\?(loop|effects|guarded)|([$@])([A-Za-z])(\d?)")
MAX_DEPTH = 3
# Forms that vectorised bodies can hold come more often, so that many bodies are batched.
IN_BODIES = forms.ASSIGNMENTS * 4 + forms.PRODUCTS * 3 + forms.CONTROL + forms.UNUSED_SINGULARITIES
BRANCHING = forms.ASSIGNMENTS + forms.BRANCHES
ANYWHERE = [
    *forms.ASSIGNMENTS * 3,
    *forms.CONTROL * 2,
    *forms.MEMORY,
    *forms.TYPES,
    *forms.LIBRARY,
    *forms.EFFECTS,
    *forms.UNUSED_SINGULARITIES,
    *forms.PRODUCTS,
]
# These make several times as much code to compile, so only some programs have them.
EVERYTHING = [*ANYWHERE, *forms.INDIRECT_CALLS, *forms.CONTAINERS, *forms.JUMPS, *forms.C_STYLE]


@dataclass(frozen=True)
class Name:
    kind: str
    text: str
    is_writable: bool = True


@dataclass(frozen=True)
class Scope:
    names: tuple[Name, ...]
    flags: frozenset[str]
    statements: Sequence[str]
    depth: int = 0

    def adding(self, names: Sequence[Name]) -> "Scope":
        return replace(self, names=(*self.names, *names))

    def inside_body(self, statements: Sequence[str]) -> "Scope":
        """A body may only read what it captures, and has no effects and no outer sharded values."""
        names = tuple(replace(name, is_writable=False) for name in self.names if name.kind not in "gS")
        return Scope(names, frozenset(), statements, 1)


def patterns(name: Name, hole: str) -> list[str]:
    """The ways for `name` to fill a hole."""
    text, kind = name.text, name.kind
    elements = {
        "p": [text] * 2,
        "A": [f"{text}[$i % 4]", f"{text}[1]"],
        "P": [f"{text}.u", f"{text}.v"],
        "V": [f"{text}[$i % {text}.size()]", f"{text}.back()"],
        "N": [f"{text}[$i % 2][$i % 4]", f"{text}[1].back()"],
        "K": [f"{text}.at($i % 2)"],
        "Q": [f"{text}.front()", f"{text}.back()"],
    }
    values = {
        "r": [text] * 2,
        "s": [f"{text}[$i % 4]", f"{text}[0]", f"{text}[3]"],
        "M": [f"{text}.get()"],
        "O": [f"{text}.value_or(0.3)"],
        "Y": [f"std::visit(AsReal(), {text})"],
        "Z": [f"unbox({text})"],
        "U": [f"{text}.get()"],
    }
    if hole == "r":
        return (elements | values).get(kind, [])
    if hole == "s":
        return [text] if kind in "sAV" else []
    if hole in "IRfhHS":
        return [text] if kind == hole else []
    if hole in "jw":
        return [text] if kind == {"j": "C", "w": "E"}[hole] else []
    if not name.is_writable:
        return []
    if hole == "l" or (hole == "p" and kind in "pAP"):
        return elements.get(kind, [])
    return [text] if kind == hole else []


def summary(name: Name) -> str | None:
    """An expression that depends on all of a variable."""
    if name.kind in "sAV":
        return f"digest({name.text})"
    if name.kind == "N":
        return f"digest({name.text}[0]) * digest({name.text}[1])"
    if name.kind == "S":
        return f"0.1 * sg::sum({name.text})"
    if name.kind == "K":
        return f"digest_entries({name.text})"
    if name.kind == "Q":
        return f"digest_items({name.text})"
    if name.kind == "C":
        return f"{name.text}->at(0.4)"
    if name.kind in "gE":
        return f"{name.text}(0.4)"
    reads = sorted(set(patterns(name, "r")))
    return f"sin({' - '.join(reads)})" if reads else None


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.anywhere = EVERYTHING if seed % 3 == 0 else ANYWHERE
        self.name_count = 0
        self.statements_left = 0
        self.nesting = 0

    def choose(self, candidates: Sequence[str], scope: Scope) -> str:
        def can_fill(match: re.Match[str]) -> bool:
            flag, sigil, hole, _ = match.groups()
            if flag:
                return flag in scope.flags
            if sigil == "@" or hole in "ecikn":
                return True
            if hole in "BLGFD":
                return scope.depth < MAX_DEPTH and self.statements_left > 0
            return any(patterns(name, hole) for name in scope.names)

        while True:
            form = self.random.choice(candidates)
            if all(can_fill(match) for match in HOLE.finditer(form)):
                return form

    def expression(self, hole: str, scope: Scope) -> str:
        grammar, leaf = {
            "e": (forms.EXPRESSIONS, "$r"),
            "c": (forms.CONDITIONS, "$r > $k"),
            "i": (forms.INTEGERS, "$I"),
        }[hole]
        is_leaf = self.random.random() < 0.1 + 0.5 * self.nesting
        self.nesting += 1
        text, _ = self.fill(leaf if is_leaf else self.choose(grammar, scope), scope)
        self.nesting -= 1
        return text

    def hole(self, hole: str, scope: Scope) -> str:
        if hole in "eci":
            return self.expression(hole, scope)
        if hole == "k":
            return f"{self.random.choice([-1, 1]) * self.random.randrange(101, 999, 2) / 1009:.4f}"
        if hole == "n":
            return self.fill(self.random.choice(["n", "3", "$i % 5"]), scope)[0]
        # Recent names come more often, which makes longer chains of dependence.
        options = [pattern for name in scope.names for pattern in patterns(name, hole)]
        chosen = max(self.random.randrange(len(options)) for _ in range(2))
        return self.fill(options[chosen], scope)[0]

    def nested(self, hole: str, scope: Scope) -> str:
        scope = replace(scope, depth=scope.depth + 1)
        if hole == "G" and "stages" in scope.flags:
            # The tool refuses a try block around an operation whose body may throw.
            names = tuple(name for name in scope.names if name.kind != "g")
            scope = replace(scope, names=names, flags=scope.flags - {"stages"})
        if hole in "BLG":
            flags = scope.flags | {"B": set(), "L": {"loop"}, "G": {"guarded"}}[hole]
            return self.block(replace(scope, flags=flags), self.random.randint(1, 3))
        return self.function(replace(scope, flags=scope.flags - {"loop"}), self.random.randint(1, 4))

    def fill(self, form: str, scope: Scope) -> tuple[str, list[Name]]:
        """Returns the text, and the names that it leaves in scope."""
        remembered: dict[str, str] = {}
        declared: list[Name] = []

        def substitute(match: re.Match[str]) -> str:
            flag, sigil, hole, digit = match.groups()
            if flag:
                return ""
            if match[0] in remembered:
                return remembered[match[0]]
            if sigil == "@":
                self.name_count += 1
                text = f"{hole.lower()}{self.name_count}"
                declared.append(Name(hole, text))
            elif hole in "BLGFD":
                outer = (
                    scope.inside_body(self.random.choice([IN_BODIES, BRANCHING, self.anywhere]))
                    if hole == "D"
                    else scope
                )
                text = self.nested(hole, outer.adding([name for name in declared if name.kind not in "tgS"]))
            else:
                text = self.hole(hole, scope)
            if digit or sigil == "@":
                remembered[match[0]] = text
            return text

        text = HOLE.sub(substitute, form)
        outliving = "gS" if "\n" in form else "prIsAVNPMOfgSCEKQYZU"
        return text, [name for name in declared if name.kind in outliving]

    def block(self, scope: Scope, length: int) -> str:
        lines = []
        outer_names = len(scope.names)
        for _ in range(length):
            self.statements_left -= 1
            is_stage = "stages" in scope.flags and self.random.random() < 0.4
            text, declared = self.fill(self.choose(forms.STAGES if is_stage else scope.statements, scope), scope)
            lines.append(text)
            scope = scope.adding(declared)
        lines += [f"total += {term};" for name in scope.names[outer_names:] if (term := summary(name))]
        return "".join(line + "\n" for line in lines)

    def function(self, scope: Scope, length: int) -> str:
        start = self.expression("e", scope)
        self.name_count += 1
        local = Name("p", f"p{self.name_count}")
        scope = scope.adding([local])
        return (
            f"Real total = 0, {local.text} = {start};\n{self.block(scope, length)}return total + sin({local.text});\n"
        )

    def program(self, name: str) -> str:
        names = [Name("s", "x"), Name("I", "n")]
        text = ""
        if self.random.random() < 0.2:
            self.statements_left = 4
            own = [Name("p", "u"), Name("p", "v"), Name("A", "cells"), Name("H", f"{name}_helper")]
            body = self.function(Scope((*names, *own), frozenset(), self.anywhere, 1), 3)
            parameters = "const Vector& x, int n, Real& u, Real& v, std::span<Real> cells, int depth"
            text = f"inline Real {name}_helper({parameters}) {{\n{body}}}\n"
            names.append(Name("h", f"{name}_helper"))
        self.statements_left = 8
        flags = {"effects", "stages"} if self.random.random() < 0.35 else {"effects"}
        scope = Scope((*names, Name("p", "a")), frozenset(flags), self.anywhere)
        return f"{text}inline Real {name}({PARAMETERS}) {{\n{self.function(scope, self.random.randint(3, 6))}}}\n"


def generate(seed: int) -> str:
    """The source of `program_SEED`, and of its helper if it has one."""
    return Generator(seed).program(f"program_{seed}")
