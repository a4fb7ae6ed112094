"""Turns a seed into a random distributed function, by filling the holes of forms.py."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from distributed import forms

PARAMETERS = (
    "const Vector& x, const Reals& w, const Model& model, SG_CONST const Reals& d, SG_CONST const Data& data,"
    " int n, int trap"
)
ARGUMENTS = "x, w, model, d, data, n, trap"
HOLE = re.compile(r"\$\?(loop|throws|nests|limits|outside|returns|delivers|checkpoints)|([$@])([A-Za-z]+)(\d?)")
OPERATION = re.compile(r"sg::(?!zip|range|zeros_like|stop_gradient|gather|reshard|scatter|batch|borrow)|\$helper")
SECOND_KIND = re.compile(r"(?<=\w)%")
READ_IN_BODIES = ("r", "i", "own", "curve")


class Stuck(Exception):
    """Nothing in scope can fill a hole."""


def for_each_kind(name: str, form: str) -> Iterator[tuple[str, str]]:
    """Copies a form for the kinds in its name. Those that are only in the form are chosen when it is used."""
    for first in forms.KINDS if "#" in name else ["#"]:
        for second in forms.KINDS if "%" in name else ["%"]:
            yield with_kinds(name, first, second), with_kinds(form, first, second)


def with_kinds(text: str, first: str, second: str) -> str:
    return SECOND_KIND.sub(second, text).replace("#", first)


def grammar() -> dict[str, list[str]]:
    result = defaultdict(list)
    tables = forms.SCALARS, forms.BODIES, forms.SINGULARITIES, forms.EXCEPTIONS, forms.CONTAINERS, forms.REDUCTIONS
    for table in (*tables, forms.STATEMENTS):
        for generic_name, alternatives in table.items():
            for generic_form in alternatives:
                for name, form in for_each_kind(generic_name, generic_form):
                    result[name].append(form)
    # No body makes a row, and `shard` makes no Rows.
    result["madeMatrix"] = [form for form in result["madeMatrix"] if "sg::shard" not in form]
    return {name: alternatives for name, alternatives in result.items() if not name.endswith("ToMatrix")}


GRAMMAR = grammar()
OFFERS = {
    variable.replace("#", kind): [
        (hole.replace("#", kind), pattern.replace("#", kind)) for hole in offers for pattern in offers[hole]
    ]
    for variable, offers in forms.VARIABLES.items()
    for kind in forms.KINDS
}


@dataclass(frozen=True)
class Scope:
    offers: tuple[tuple[str, str], ...]
    """The holes that variables can fill, each with its text."""
    flags: frozenset[str]
    path: tuple[str, ...] = ()
    """The holes that are being filled."""

    def declaring(self, kind: str, name: str) -> "Scope":
        offers = [(hole, pattern.format(name)) for hole, pattern in OFFERS.get(kind, [])]
        return replace(self, offers=(*self.offers, *offers))

    def inside_body(self) -> "Scope":
        offers = [offer for offer in self.offers if offer[0] in READ_IN_BODIES]
        flags = self.flags - {"loop", "outside", "returns", "delivers"}
        return Scope((*offers, ("size", "3")), flags if "outside" in self.flags else flags - {"nests"}, self.path)


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.name_count = 0
        self.operations_left = 0
        self.statements_left = 0
        self.kinds: list[str] = []

    def hole(self, hole: str, scope: Scope) -> tuple[str, Scope]:
        """Returns the text, and the scope after it."""
        if hole == "k":
            return f"{self.random.choice([-1, 1]) * self.random.randrange(101, 999, 2) / 1009:.4f}", scope
        if hole == "number":
            return str(100 * self.random.randrange(1, 1000)), scope
        if hole in ("block", "steps"):
            inner = replace(scope, flags=scope.flags | {"loop"}) if hole == "steps" else scope
            return self.block(inner, self.random.choice([1, 1, 2, 2, 3])), scope
        candidates = [text for name, text in scope.offers if name == hole] or GRAMMAR.get(hole, [])
        if hole == "i" or (hole in scope.path and hole in forms.SCALARS and self.random.random() < 0.7):
            candidates = candidates if hole == "i" else candidates[:1]
        inner = replace(scope.inside_body() if hole.startswith("body") else scope, path=(*scope.path, hole))
        for _ in range(min(12, 2 * len(candidates))):
            form = self.random.choice(candidates)
            if "#" in form or "%" in form:
                form = with_kinds(form, self.random.choice(self.kinds), self.random.choice(self.kinds + forms.KINDS))
            budget = self.operations_left, self.statements_left
            try:
                text, after = self.fill(form, inner)
                return text, replace(scope, offers=after.offers)
            except Stuck:
                self.operations_left, self.statements_left = budget
        raise Stuck

    def fill(self, form: str, scope: Scope) -> tuple[str, Scope]:
        if "$" not in form and "@" not in form and "sg::" not in form:
            return form, scope
        if cost := len(OPERATION.findall(form)):
            self.operations_left -= cost
            if self.operations_left < 0:
                raise Stuck
        remembered: dict[str, str] = {}
        during = after = scope

        def substitute(match: re.Match[str]) -> str:
            nonlocal during, after
            flag, sigil, hole, digit = match.groups()
            if flag:
                if flag not in scope.flags:
                    raise Stuck
                return ""
            if match[0] in remembered:
                return remembered[match[0]]
            if sigil == "@":
                self.name_count += 1
                text = f"{hole[0]}{self.name_count}"
                if hole.startswith(forms.PARAMETERS):
                    during = during.declaring(hole, text)
                else:
                    after = after.declaring(hole, text)
            else:
                text, inner = self.hole(hole, during)
                if hole == "declaration":
                    after = inner
            if digit:
                remembered[match[0]] = text
            return text

        return HOLE.sub(substitute, form), after

    def statements(self, holes: list[str], scope: Scope, is_delivered: bool = False) -> str:
        """The statements, and then what adds the containers that they declared to the total, or returns them."""
        lines = []
        outer = len(scope.offers)
        for hole in holes:
            self.statements_left -= 1
            text, scope = self.hole(hole, scope)
            lines.append(text)
        held = [(hole.removeprefix("held"), text) for hole, text in scope.offers[outer:] if hole.startswith("held")]
        if is_delivered:
            members = {kind: text for kind, text in self.random.sample(held, len(held))}
            fields = "".join(f", .{kind.lower()} = {members[kind]}" for kind in forms.KINDS if kind in members)
            lines.append(self.fill(f"return Result{{.total = total{fields}}};", scope)[0])
            return "".join(line + "\n" for line in lines)
        for kind, text in self.random.sample(held, min(self.random.choice([1, 1, 2]), len(held))):
            self.operations_left = max(self.operations_left, 0)
            subject = replace(scope, offers=(*scope.offers, (f"subject{kind}", text)))
            self.operations_left += self.random.random() < 0.25
            lines.append(self.fill(f"total = 0.8 * total + $reduced{kind};", subject)[0])
        lines += [f"total += {text};" for hole, text in scope.offers[outer:] if hole == "l" and text != "total"]
        return "".join(line + "\n" for line in lines)

    def block(self, scope: Scope, length: int) -> str:
        if self.statements_left <= 0:
            raise Stuck
        first = "change" if "outside" in scope.flags else "declaration"
        holes = [first, *["statement"] * (min(length, self.statements_left) - 1)]
        if first == "change":
            self.random.shuffle(holes)
        return self.statements(holes, scope)

    def program(self, name: str) -> str:
        chances = {"throws": 0.35, "limits": 0.25, "checkpoints": 0.3, "nests": 0.15}
        flags = frozenset(flag for flag, chance in chances.items() if self.random.random() < chance)
        # A checkpointed loop refuses elements that are vectors.
        kinds = ["Reals"] * 4 + ["Cells"] * 2 + ["Matrix"] + ["Lists"] * 2 * ("checkpoints" not in flags)
        self.kinds = [self.random.choice(kinds)] * 5 + [self.random.choice(kinds)]
        main = self.kinds[0]
        base = Scope((), flags | {"outside"}).declaring("vector", "x").declaring("counter", "n")
        base = base.declaring("real", "total")
        ending = "delivers" if self.random.random() < 0.12 else "returns"
        scope = replace(base, flags=base.flags | {ending}, offers=(*base.offers, ("size", "d.size()")))
        for kind in forms.KINDS:
            given, known = (["w"], ["d", "d", "model.fixed"]) if kind == "Reals" else ([], [])
            for text in given or [f"model.{kind.lower()}"]:
                scope = scope.declaring(f"given{kind}", text)
            for text in known or [f"data.{kind.lower()}"]:
                scope = scope.declaring(f"known{kind}", text)

        helper = ""
        if self.random.random() < 0.15:
            self.operations_left, self.statements_left = 1, 2
            own = base.declaring(f"variable{main}", "copy").declaring(f"variable{main}", "target")
            own = replace(own, flags=own.flags - {"limits", "outside", "nests"})
            body = self.statements(["change", "statement"], own)
            parameters = f"const Vector& x, int n, int trap, {main} copy, {main}& target"
            helper = f"inline {main} {name}_helper({parameters}) {{\nReal total = x[1];\n{body}return copy;\n}}\n"
            scope = scope.declaring(f"helper{main}", f"{name}_helper")

        self.operations_left, self.statements_left = self.random.choice([1, 1, 1, 1, 2, 2]), 5
        holes = ["declaration"] * self.random.choice([1, 1, 2]) + [self.random.choice(["loop", "statement"])]
        # Late, when most is held.
        holes += ["raise"] * ("throws" in flags and self.random.random() < 0.6)
        body = self.statements(holes + ["statement"] * self.random.choice([0, 0, 1]), scope, ending == "delivers")
        result, last = ("Result", "") if ending == "delivers" else ("Real", "return total;\n")
        return f"{helper}inline {result} {name}({PARAMETERS}) {{\nReal total = x[0];\n{body}{last}}}\n"


def generate(seed: int) -> str:
    """The source of `program_SEED`, and of its helper if it has one."""
    generator = Generator(seed)
    while True:
        try:
            return generator.program(f"program_{seed}")
        except Stuck:
            continue
