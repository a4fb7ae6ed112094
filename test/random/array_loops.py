"""Turns a seed into nests of loops over arrays, whose iterations may or may not depend on one another."""

import random
from dataclasses import dataclass

from generator import PARAMETERS

VECTORS = ["u", "v", "w"]
MATRICES = ["A", "B"]


@dataclass(frozen=True)
class Index:
    """A counter that stays below m, or below count if it is long."""

    name: str
    is_long: bool = False
    has_previous: bool = False
    has_next: bool = False


class ArrayLoops:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.integer = self.pick("int", "std::size_t", "long")
        self.names = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def position(self, indices):
        short = [index for index in indices if not index.is_long]
        if not short or self.random.random() < 0.06:
            return self.pick("0", "1", "(m - 1)", *(f"{index.name} % m" for index in indices))
        index = self.pick(short[-1], *short)
        forms = [index.name] * 8 + [f"(m - 1 - {index.name})"]
        forms += [f"({index.name} - 1)"] * 3 * index.has_previous + [f"({index.name} + 1)"] * 3 * index.has_next
        return self.pick(*forms)

    def place(self, indices, arrays):
        array = self.pick(*arrays)
        if array in MATRICES:
            return f"{array}[({self.position(indices)}) * m + {self.position(indices)}]"
        if array == "R":
            return f"R[{self.position(indices)}][{self.position(indices)}]"
        if array == "out":
            row = next((index.name for index in indices if index.is_long), "0")
            return f"out[{row} * {self.pick('m', 'm', 'm', '2', '1')} + {self.position(indices)}]"
        return f"{array}[{self.position(indices)}]"

    def read(self, indices):
        if self.random.random() < 0.15:
            return f"x[({' + '.join(index.name for index in indices) or 'n'}) % 12]"
        return self.place(indices, self.readable)

    def value(self, indices):
        first, second, third = (self.read(indices) for _ in range(3))
        return self.pick(
            f"sin({first} * {second})",
            f"tanh({first} + a * {second} * {third})",
            f"0.4 * {first} * cos({second})",
            f"0.3 * ({first} + {second}) + 0.1 * a",
            f"{first} / (2 + {second} * {second})",
        )

    def loop(self, indices, fill, whole=False):
        name = self.fresh("i")
        outer = [index.name for index in indices if not index.is_long]
        heads = [(f"= 0; {name} < m; ++{name}", Index(name))] * 5
        heads.append((f"= m; {name}-- > 0;", Index(name)))
        if not whole:
            heads.append((f"= 1; {name} < m; ++{name}", Index(name, has_previous=True)))
            heads.append((f"= 1; {name} + 1 < m; ++{name}", Index(name, has_previous=True, has_next=True)))
            heads.append((f"= 0; {name} < part; ++{name}", Index(name)))
            heads.append((f"= 0; {name} < m; {name} += {self.pick('2', 'n')}", Index(name)))
            for bound in outer[-2:]:
                heads.append((f"= 0; {name} < {bound}; ++{name}", Index(name, has_next=True)))
                heads.append((f"= 0; {name} <= {bound}; ++{name}", Index(name)))
                heads.append((f"= {bound} + 1; {name} < m; ++{name}", Index(name, has_previous=True)))
        head, index = self.pick(*heads)
        return f"for ({self.integer} {name} {head}) {{\n{fill([*indices, index])}}}\n"

    def fill_scratch(self, indices):
        array = self.pick(*self.written)
        if array not in VECTORS:
            return self.statement(indices)
        others = [each for each in self.readable if each != array] or ["given"]
        readable, self.readable = self.readable, others
        text = self.loop(
            indices,
            lambda inner: f"{array}[{inner[-1].name}] = {self.value(inner)};\n",
            whole=self.random.random() < 0.7,
        )
        self.readable = [*readable, array, array]
        return text

    def dot(self, indices):
        total = self.fresh("s")
        use = self.pick(f"{self.place(indices, self.written)} = tanh(0.2 * {total});", f"total += sin(0.2 * {total});")
        use = self.pick(use, use, f"least = std::min(least, {total} + 0.01 * sin({self.fresh('')}.0));")
        terms = self.loop(indices, lambda inner: f"{total} += {self.read(inner)} * {self.read(inner)};\n")
        return f"Real {total} = 0;\n{terms}{use}\n"

    def statement(self, indices):
        depth = len(indices)
        kinds = ["store", "store", "add", "sum", "branch"] if depth > 0 else []
        kinds += ["loop", "loop", "loop", "dot", "dot", "scratch"] if depth < 3 else []
        kind = self.pick(*kinds)
        if kind == "loop":
            return self.loop(indices, self.statements)
        if kind == "dot":
            return self.dot(indices)
        if kind == "scratch":
            return self.fill_scratch(indices)
        if kind == "branch":
            condition = self.pick(f"{self.read(indices)} > 0.137", f"{indices[-1].name} % 3 != 1")
            return f"if ({condition}) {{\n{self.statement(indices)}}}\n"
        if kind == "sum":
            return (
                f"total {self.pick('+=', '-=')} 0.01 * {self.pick('', '', '', 'sin(total) * ')}{self.value(indices)};\n"
            )
        if kind == "add":
            return f"{self.place(indices, self.written)} += 0.01 * {self.read(indices)} * {self.read(indices)};\n"
        return f"{self.place(indices, self.written)} = {self.value(indices)};\n"

    def statements(self, indices):
        return "".join(self.statement(indices) for _ in range(self.pick(1, 1, 1, 2)))

    def product(self):
        """In any order of its loops."""
        target, left, right = (self.pick(*choices) for choices in (MATRICES, ["given", *MATRICES], ["given", "B"]))
        entries = [self.pick(f"{i} * m + {j}", f"{j} * m + {i}") for i, j in ("ij", "ik", "kj")]
        loops = "".join(f"for ({self.integer} {i} = 0; {i} < m; ++{i})\n" for i in self.random.sample("ijk", 3))
        update = f"{target}[{entries[0]}] += {left}[{entries[1]}] * {right}[{entries[2]}];\n"
        return (
            f"for (Real& each : {target}) each *= 0.05;\n{loops}{update}for (Real& each : {target}) each = sin(each);\n"
        )

    def layer(self):
        """A sum for each pair of rows, whose results may overlap one another, their factors or what else is done."""
        target = self.pick("A", "A", "out", "out", "u")
        left, right = self.pick("given", "given", "B", target if target == "A" else "B"), self.pick("given", "B")
        places = ["j", "(m - 1 - j)", "i", "j * (n - 2) * (n - 2) % m"]
        if target != "u":
            places = ["i * m + j"] * 6 + ["j * m + i", "i * part + j", "i + j", "i * m + (m - 1 - j)", *places]
        place = f"{target}[{self.pick(*places)}]"
        start = self.pick("0", "0", "a", "v[j]", f"0.5 * {target}[j]")
        result = self.pick("s", "s", "s", "s", "0.5 * s", "tanh(s)")
        factors = f"{left}[i * m + k] * {right}[{self.pick('j * m + k', 'k * m + j')}]"
        terms = f"for ({self.integer} k = 0; k < {self.pick('m', 'm', 'part')}; ++k) s {self.pick(*'+++-')}= {factors};"
        work = f"for ({self.integer} j = 0; j < m; ++j) {{\nReal s = {start};\n{terms}\n{place} = {result};\n}}\n"
        if self.random.random() < 0.2:
            work = f"if (given[i] > 0.137) {{\n{work}}}\n"
        self.readable, self.written = ["given", target], [self.pick(target, "w")]
        before, after = (self.pick("", "", self.statement([Index("i")])) for _ in range(2))
        rows = f"for ({self.integer} i = 0; i < m; ++i) {{\n{before}{work}{after}}}\n"
        return f"for (Real& each : B) each *= 0.05;\n{rows}for (Real& each : {target}) each = sin(0.1 * each);\n"

    def nest(self):
        """Most write few arrays and read others, or no pass would find anything to do."""
        arrays = [*VECTORS, *MATRICES, "R", "out"]
        self.written = self.random.sample(arrays, self.pick(1, 1, 2))
        self.readable = ["given", *self.random.sample(arrays, 2)]
        kind = self.pick("elements", "elements", "elements", "in place", "in place", "steps", "product")
        if kind == "product":
            return self.pick(self.product, self.layer)()
        if kind == "in place":
            self.written = [self.pick("A", "B", "R", "u")]
            self.readable = self.written * 3 + ["given"]
            return self.loop([], lambda outer: self.loop(outer, self.statements) + self.statement(outer))
        if kind == "steps":
            swap = self.pick("", "u.swap(v);\n", "A.swap(B);\n")
            return f"for (int step = 0; step < n + 2; ++step) {{\n{self.statements([])}{self.statement([])}{swap}}}\n"
        self.written = [self.pick(*VECTORS, "out"), *self.written[1:]]
        element = [Index(self.fresh("e"), is_long=True)]
        body = self.fill_scratch(element) + self.statements(element) + self.dot(element)
        name = element[0].name
        return f"for ({self.integer} {name} = 0; {name} < count; ++{name}) {{\n{body}}}\n"

    def program(self, name):
        side, spare = self.pick("n + 2", "n + 10", "n + 10", "5", "13"), self.pick("", "", " + 3")
        arrays = [*VECTORS, *MATRICES, "out"]
        lines = [
            f"inline Real {name}({PARAMETERS}) {{",
            f"const {self.integer} m = {side}, part = {self.pick('m - 1', 'n', 'm')}, count = 13 * n;",
            f"Vector u(m{spare}, a), v(m{spare}, x[0]), w(m, x[1]), A(m * m, x[2]), B(m * m, x[3]), given(m * m);",
            "Vector out(count * m, x[4]);",
            "std::vector<Vector> R(m, Vector(m, x[5]));",
            "Real total = 0, least = 9;",
            f"for ({self.integer} i = 0; i < m * m; ++i) given[i] = 0.5 * x[i % 11] + 0.001 * i;",
            *(self.nest() for _ in range(self.pick(1, 2, 3))),
            *(f"total += weigh({array});" for array in self.random.sample(arrays, 3)),
            self.pick("", "for (const Vector& row : R) total += weigh(row);"),
            "return total + least;\n}\n",
        ]
        return "\n".join(lines)


def generate_array_loops(seed):
    return ArrayLoops(seed).program(f"program_{seed}")
