"""Builds many distributed programs as one file, with the sanitizers, and their reference as another.

Compiling is most of the cost of a program, so whatever does not depend on the programs is compiled only once.
"""

import re
import resource
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from batch import Fault, Program, StepFailed, execute

from distributed.generator import ARGUMENTS, PARAMETERS

HERE = Path(__file__).resolve().parent
PROGRAMS_PER_ENTRY = 12
STAND_IN = HERE.parents[1] / "gpu" / "stand_in" / "include"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# These halve the time to compile. AddressSanitizer still stops at a null pointer.
CLANG_FLAGS = [
    "-D__SANITIZE_ADDRESS__",
    "-fno-sanitize=vptr,function,null,pointer-overflow",
    "-fsanitize-trap=undefined",
    "-fsanitize-address-outline-instrumentation",
    "-fno-sanitize-address-use-after-scope",
    "-fsanitize-address-use-after-return=never",
    "-fpch-instantiate-templates",
    "-ferror-limit=200",
]
# A third of the calls in generated code only convert a pointer. As casts they mean the same, and compile sooner.
CONVERSION = re.compile(r"(?<![\w:])as<([^()\n]*?)>\(((?:[^()\n]|\([^()\n]*\))*)\)")


def as_cast(conversion: re.Match[str]) -> str:
    """A cast among a type's template arguments also ends in `>(`, so such a match stays as it is."""
    target, pointer = conversion.groups()
    return f"(({target}*)({pointer}))" if target.count("<") == target.count(">") else conversion[0]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def without_functions(source: str, names: str) -> str:
    """Generated C++ without the definitions that the regular expression `names` matches."""
    return re.sub(rf"^(?:SG_WRAPPER )?\S+ (?:{names})\([^\n]*\{{\n.*?^}}\n", "", source, flags=re.MULTILINE | re.DOTALL)


def result_of(program: Program) -> str:
    return "Result" if "inline Result" in program.source else "Real"


def entry_groups(programs: Sequence[Program]) -> Iterator[list[Program]]:
    """Programs share entry points, which are costly. One with a checkpointed loop may be differentiated twice."""
    alike = defaultdict(list)
    for program in programs:
        alike[result_of(program), "SG_CHECKPOINT" in program.source].append(program)
    for group in alike.values():
        for first in range(0, len(group), PROGRAMS_PER_ENTRY):
            yield group[first : first + PROGRAMS_PER_ENTRY]


@dataclass
class Builder:
    tool: list[str]
    compiler: list[str]
    libraries: list[str]
    folder: Path
    second_order: bool
    seconds: Counter[str] = field(default_factory=Counter)

    def timed(self, step: str, command: Sequence[str | Path]) -> str:
        start = children_seconds()
        try:
            return execute(command)
        finally:
            self.seconds[step] += children_seconds() - start  # type: ignore[assignment]

    def command(self, is_sanitized: bool) -> list[str]:
        for_clang = CLANG_FLAGS if is_sanitized else ["-fpch-instantiate-templates"]
        flags = SANITIZERS * is_sanitized + for_clang * ("clang" in Path(self.compiler[0]).name)
        return [*self.compiler, "-std=c++20", "-w", f"-I{HERE}", *flags]

    def prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        runtime = "#include <shardgrad/ad/generated.h>\n#include <shardgrad/ad/tiles.h>\n"
        for name, text, source in [
            ("reference", '#include "reference.h"\n', "reference"),
            ("generated", '#include "driver.h"\n' + runtime, "driver"),
        ]:
            header = self.folder / f"{name}_common.h"
            header.write_text(text)
            command = self.command(name == "generated")
            self.timed("prepare", [*command, "-xc++-header", header, "-o", f"{header}.gch"])
            output = self.folder / f"{name}_driver.o"
            self.timed("prepare", [*command, "-include", header, "-c", HERE / f"{source}.cpp", "-o", output])

    def kernels(self) -> Path:
        """Compiles them for the stand-in, which must be among the libraries."""
        source, output = self.folder / "programs.sg.cu", self.folder / "kernels.o"
        self.timed("kernels", [*self.command(True), f"-I{STAND_IN}", "-xc++", "-c", source, "-o", output])
        return output

    def compile(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.with_suffix(".cpp").write_text(text)
        inputs = [f"{path}.cpp", f"{path}_driver.o", *self.libraries * (name == "generated")]
        if name == "generated" and "--cuda" in self.tool:
            inputs.insert(0, str(self.kernels()))
        self.timed(name, [*self.command(name == "generated"), "-include", f"{path}_common.h", *inputs, "-o", path])
        return path

    def reference(self, programs: Sequence[Program]) -> Path:
        calls = "".join(f"run(program_{program.seed}, {program.seed});\n" for program in programs)
        sources = "".join(program.source for program in programs)
        return self.compile("reference", f"{sources}int main() {{\n{calls}}}\n")

    def differentiate(self, programs: Sequence[Program]) -> str:
        """Runs the tool, and returns C++ that includes its output and lists the functions for the driver."""
        lines = ["#pragma once", '#include "vocabulary.h"', "#ifdef SHARDGRAD_TOOL"]
        lines += [program.source for program in programs]
        # Only f_check_grad calls the plain functions, so the compiler needs no more than their declarations.
        declarations, entries, listed, unused = [], [], [], [r"\w+_check_grad_against"]
        for group in entry_groups(programs):
            name, result = f"entry_{group[0].seed}", result_of(group[0])
            forward = ["jvp", *["hvp"] * (result == "Real")] * self.second_order
            annotation = "SG_DIFFERENTIABLE" + f" SG_WITH({', '.join(forward)})" * self.second_order
            lines.append(f"{annotation} inline {result} {name}({PARAMETERS}, int program) {{\nswitch (program) {{")
            declarations.append(f"{result} {name}({PARAMETERS}, int program);")
            lines += [f"case {program.seed}: return program_{program.seed}({ARGUMENTS});" for program in group]
            lines.append("default: return {};\n}\n}")
            modes = [*["grad"] * (result == "Real"), "vjp", *forward]
            if modes == ["grad", "vjp"] and "SG_CHECKPOINT" in group[0].source:
                # Its vjp would be a second copy of it all. Programs that return a Result cover that.
                modes.remove("vjp")
                unused += [f"{name}_vjp", f"{name}_vjp_forward", f"{name}_vjp_backward"]
            calls = ", ".join(f".{mode} = CALL_{mode.upper()}({name})" for mode in modes)
            entries.append(f"const Entry {name}_modes{{{calls}}};\n")
            listed += [f"{{{program.seed}, {name}_modes}}" for program in group]
        header = self.folder / "programs.h"
        header.write_text("\n".join([*lines, "#else", *declarations, "#endif\n"]))
        self.timed("tool", [*self.tool, header, "-o", self.folder, "--", f"-I{HERE}", "-w", "-ferror-limit=0"])
        source = self.folder / "programs.sg.cpp"
        source.write_text(CONVERSION.sub(as_cast, without_functions(source.read_text(), "|".join(unused))))
        table = f"const Listed listed[] = {{{', '.join(listed)}}};\nconst std::span<const Listed> programs = listed;\n"
        return f'#include "programs.sg.cpp"\n{"".join(entries)}{table}'

    def blamed(self, message: str, programs: Sequence[Program]) -> list[Fault]:
        """The programs that errors point into, directly or through the comments of generated code."""
        source = (self.folder / "programs.h").read_text()
        owners: dict[int, Program] = {}
        for program in programs:
            first = source.count("\n", 0, source.index(program.source)) + 1
            owners |= dict.fromkeys(range(first, first + program.source.count("\n")), program)
        faults: dict[Program, Fault] = {}
        for error in re.split(r"\n(?=.*error: )", message):
            places = error
            if match := re.search(r"programs\.sg\.cpp:(\d+):\d+", error):
                above = (self.folder / "programs.sg.cpp").read_text().splitlines()[: int(match[1])]
                places = "\n".join(reversed(above[-500:]))
            lines = [int(line) for line in re.findall(r"programs\.h:(\d+)", places) if int(line) in owners]
            if lines and "error: " in error:
                faults.setdefault(owners[lines[0]], Fault(owners[lines[0]], error[:1500]))
        return list(faults.values())

    def culprits(self, failure: StepFailed, programs: Sequence[Program]) -> list[Fault]:
        """The programs that made the tool fail. Where it does not say, it is run on each half."""
        if faults := self.blamed(str(failure), programs):
            return faults
        if len(programs) == 1:
            return [Fault(programs[0], str(failure))]
        for half in (programs[: len(programs) // 2], programs[len(programs) // 2 :]):
            try:
                self.differentiate(half)
            except StepFailed as smaller:
                return self.culprits(smaller, half)
        return [Fault(program, f"only with others: {failure}") for program in programs]

    def generated(self, programs: Sequence[Program]) -> tuple[Path, list[Fault]]:
        """The executable, and the faults of the programs that had to be left out of it."""
        faults: list[Fault] = []
        while remaining := [program for program in programs if program not in {fault.program for fault in faults}]:
            try:
                text = self.differentiate(remaining)
            except StepFailed as failure:
                faults += self.culprits(failure, remaining)
                continue
            try:
                return self.compile("generated", text), faults
            except StepFailed as failure:
                blamed = self.blamed(str(failure), remaining)
                if not blamed or len(faults) > len(programs) // 4:
                    raise
                faults += blamed
        return self.folder / "generated", faults
