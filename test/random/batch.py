"""Builds many programs as one file, and compares their generated derivatives with dual numbers."""

import math
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from generator import PARAMETERS

HERE = Path(__file__).resolve().parent
# An entry point's wrappers cost more to compile than a program does, so programs share them.
PROGRAMS_PER_ENTRY = 10
# Random source has every kind of harmless warning. The generated code after it must have none.
SOURCE_WARNINGS = ["all", "extra", "unused-parameter", "unused-variable", "unused-but-set-variable"]
SOURCE_WARNINGS += ["unused-but-set-parameter", "tautological-compare", "misleading-indentation", "sequence-point"]
SOURCE_WARNINGS += ["vla"]

Point = dict[str, list[float]]


@dataclass(frozen=True)
class Program:
    seed: int
    source: str


@dataclass(frozen=True)
class Fault:
    program: Program
    message: str


class StepFailed(Exception):
    pass


def execute(command: Sequence[str | Path]) -> str:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment, timeout=900)
    except subprocess.TimeoutExpired as error:
        raise StepFailed(f"{Path(command[0]).name} did not finish") from error
    if done.returncode != 0:
        raise StepFailed(f"{Path(command[0]).name} exited with {done.returncode}\n{done.stderr}")
    return done.stdout


def parse_points(line: str) -> list[Point]:
    """A program that crashed has no points."""
    if line.endswith("crashed"):
        return []
    fields = [[field.split(",") for field in point.split()] for point in line.split(";")]
    return [{name: [float(number) for number in numbers] for name, *numbers in point} for point in fields]


def is_comparable(reference: Point) -> bool:
    return not reference["fragile"][0] and all(math.isfinite(x) for numbers in reference.values() for x in numbers)


def difference(reference: Point, actual: Point, tolerance: float) -> str | None:
    for name, numbers in actual.items():
        field = name.partition(".")[2]
        expected = reference[field]
        bound = 0 if field == "effects" else tolerance * (1 + max(abs(x) for x in expected))
        if not all(abs(x - y) <= bound for x, y in zip(numbers, expected, strict=True)):
            return f"{name} is\n  {numbers}, not\n  {expected}"
    return None


@dataclass
class Checker:
    tool: Path
    compiler: list[str]
    libraries: list[str]
    folder: Path
    option_sets: list[list[str]]
    second_order: bool
    compared_points: int = 0
    fragile_points: int = 0

    def precompile_headers(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        runtime = "#include <shardgrad/ad/generated.h>\n#include <shardgrad/ad/tiles.h>\n"
        texts = {
            "reference": '#define REFERENCE\n#include "driver.h"\n',
            "generated": "#define SECOND_ORDER\n" * self.second_order + '#include "driver.h"\n' + runtime,
        }
        is_clang = "clang" in execute([self.compiler[0], "--version"])
        for name, text in texts.items():
            header = self.folder / f"{name}.h"
            header.write_text(text)
            flags = ["-fpch-instantiate-templates"] * is_clang
            execute([*self.command(), *flags, "-xc++-header", header, "-o", f"{header}.gch"])

    def command(self) -> list[str]:
        return [*self.compiler, "-std=c++20", "-O0", "-Wall", "-Wextra", "-Werror", f"-I{HERE}"]

    def write_sources(self, programs: Sequence[Program]) -> None:
        lines = ["#pragma once", '#include "vocabulary.h"', "#pragma GCC diagnostic push"]
        lines += [f'#pragma GCC diagnostic ignored "-W{name}"' for name in SOURCE_WARNINGS]
        lines += [program.source for program in programs]
        calls = []
        annotation = "SG_DIFFERENTIABLE" + " SG_WITH(jvp, hvp)" * self.second_order
        for first in range(0, len(programs), PROGRAMS_PER_ENTRY):
            lines.append(f"{annotation} inline Real entry_{first}({PARAMETERS}, int program) {{")
            for index, program in enumerate(programs[first : first + PROGRAMS_PER_ENTRY], first):
                lines.append(f"if (program == {index}) return program_{program.seed}(x, a, data, n);")
                calls.append(f"run(FUNCTIONS(entry_{first}), {index}, {program.seed});")
            lines.append("return 0;\n}")
        (self.folder / "programs.h").write_text("\n".join([*lines, "#pragma GCC diagnostic pop\n"]))
        main = "int main() {\n" + "\n".join(calls) + "\n}\n"
        (self.folder / "reference.cpp").write_text('#include "programs.h"\n' + main)
        (self.folder / "generated.cpp").write_text('#include "programs.sg.cpp"\n' + main)

    def evaluate(self, name: str, libraries: Sequence[str]) -> list[list[Point]]:
        path = self.folder / name
        execute([*self.command(), "-include", f"{path}.h", f"{path}.cpp", "-o", path, *libraries])
        return [parse_points(line) for line in execute([path]).splitlines()]

    def differentiate_and_evaluate(self, options: Sequence[str]) -> list[list[Point]]:
        execute(
            [
                self.tool,
                self.folder / "programs.h",
                "-o",
                self.folder,
                *options,
                "--",
                f"-I{HERE}",
                "-w",
                "-ferror-limit=0",
            ]
        )
        return self.evaluate("generated", self.libraries)

    def blamed(self, message: str, programs: Sequence[Program]) -> Program | None:
        """The program that an error points into, directly or through generated code's comments."""
        if match := re.search(r"programs\.sg\.cpp:(\d+):\d+", message):
            above = (self.folder / "programs.sg.cpp").read_text().splitlines()[: int(match[1])]
            message = "\n".join(reversed(above))
        source = (self.folder / "programs.h").read_text()
        for line in re.findall(r"programs\.h:(\d+)", message):
            for program in programs:
                first = source.count("\n", 0, source.index(program.source))
                if first < int(line) <= first + program.source.count("\n"):
                    return program
        return None

    def split(self, message: str, programs: Sequence[Program]) -> list[Sequence[Program]]:
        """Each program that the errors blame, and then the rest. If they blame none, the two halves."""
        blamed = {self.blamed(error, programs) for error in re.split(r"\n(?=.*error: )", message)} - {None}
        if not blamed:
            return [programs[: len(programs) // 2], programs[len(programs) // 2 :]]
        rest = [program for program in programs if program not in blamed]
        return [*([program] for program in programs if program in blamed), *filter(None, [rest])]

    def check(self, programs: Sequence[Program]) -> list[Fault]:
        """When a whole batch fails to build or run, it is split, and the parts are checked in turn."""
        self.write_sources(programs)
        try:
            results = [self.differentiate_and_evaluate(options) for options in self.option_sets]
        except StepFailed as failure:
            if len(programs) == 1:
                return [Fault(programs[0], str(failure)[:4000])]
            faults = [fault for group in self.split(str(failure), programs) for fault in self.check(group)]
            together = Program(programs[0].seed, "".join(program.source for program in programs))
            return faults or [Fault(together, f"only as one of {len(programs)} programs: {failure!s:.4000}")]
        references = self.evaluate("reference", [])
        compared = map(self.compare, programs, references, zip(*results, strict=True))
        return [fault for fault in compared if fault]

    def compare(self, program: Program, references: list[Point], results: Sequence[list[Point]]) -> Fault | None:
        if not references or not all(results):
            return Fault(program, "the generated code crashed" if references else "the reference crashed")
        tolerance = 1e-4 if "narrow" in program.source else 1e-8
        for index, reference in enumerate(references):
            if not is_comparable(reference):
                self.fragile_points += 1
                continue
            self.compared_points += 1
            for options, points in zip(self.option_sets, results, strict=True):
                if message := difference(reference, points[index], tolerance):
                    return Fault(program, f"with {' '.join(options) or 'every pass'}, {message}")
        return None
