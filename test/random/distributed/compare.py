"""Runs the programs of a batch, and compares what each gives with its reference."""

import os
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from batch import Fault, Point, Program, difference, is_comparable, parse_points

from distributed.build import Builder, children_seconds

EXACT = ("thrown", "leaked")


@dataclass(frozen=True)
class Setting:
    """Where programs run."""

    launcher: Sequence[str]
    ranks: int
    threads: int
    every: int = 1
    """Only the seeds that this divides are run."""
    device: str = "cpu"

    def __str__(self) -> str:
        return f"{self.ranks}x{self.threads}" + f":{self.device}" * (self.device != "cpu")

    def start(self, executable: Path, seeds: Sequence[int]) -> subprocess.CompletedProcess[str]:
        # MPI leaks. Each call's own leaks are found by the driver, on any number of ranks.
        has_context = self.ranks * self.threads > 1
        options = f"detect_leaks={int(not has_context)}:handle_sigill=1:quarantine_size_mb=16:malloc_context_size=2"
        environment = {"ASAN_OPTIONS": options} | os.environ | {"OMP_NUM_THREADS": str(self.threads)}
        environment["SG_DEVICE"] = self.device
        if has_context:
            environment |= {"WITH_CONTEXT": "1", "OMP_WAIT_POLICY": "passive"}
        launcher = [*self.launcher, str(self.ranks)] * (self.ranks > 1)
        command = [*launcher, str(executable), *map(str, seeds)]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment)


def parse_lines(output: str) -> dict[int, list[Point]]:
    """The points of each program that finished."""
    lines = [line.partition(";") for line in output.split("\n")[:-1]]
    return {int(seed): parse_points(points) for seed, _, points in lines if seed.isdigit()}


@dataclass
class Checker:
    builder: Builder
    settings: Sequence[Setting]
    counts: Counter[str] = field(default_factory=Counter)

    def check(self, programs: Sequence[Program]) -> list[Fault]:
        references = parse_lines(self.builder.timed("reference", [self.builder.reference(programs)]))
        executable, faults = self.builder.generated(programs)
        for setting in self.settings:
            failed = {fault.program for fault in faults}
            chosen = [program for program in programs if program not in failed and program.seed % setting.every == 0]
            self.counts[f"programs on {setting}"] += len(chosen)
            start = children_seconds()
            faults += self.run(executable, setting, chosen, references)
            self.builder.seconds[f"run {setting}"] += children_seconds() - start  # type: ignore[assignment]
        return faults

    def run(
        self, executable: Path, setting: Setting, programs: Sequence[Program], references: dict[int, list[Point]]
    ) -> list[Fault]:
        """After a crash, the driver starts again with the next program."""
        faults = []
        while programs:
            done = setting.start(executable, [program.seed for program in programs])
            results = parse_lines(done.stdout)
            for program in programs[: len(results)]:
                if message := self.compare(references[program.seed], results[program.seed]):
                    faults.append(Fault(program, f"on {setting}, {message}"))
            last = programs[min(len(results), len(programs) - 1)]
            if len(results) < len(programs):
                faults.append(Fault(last, f"on {setting}, exited with {done.returncode}\n{done.stderr[:3000]}"))
            elif done.returncode != 0 and not faults:
                faults.append(Fault(last, f"on {setting}, this or an earlier program failed\n{done.stderr[:3000]}"))
            programs = programs[len(results) + 1 :]
        return faults

    def compare(self, references: list[Point], points: list[Point]) -> str | None:
        for index, (reference, point) in enumerate(zip(references, points, strict=True)):
            threw = reference["thrown"][0] != 0
            kind = "fragile" if not is_comparable(reference) else "throwing" if threw else "returning"
            self.counts[f"{kind} points"] += 1
            exact = ["leaked"] if reference["fragile"][0] else EXACT
            for name, numbers in point.items():
                if (key := name.partition(".")[2]) in exact and numbers != reference[key]:
                    return f"at point {index}, {name} is {numbers}, not {reference[key]}"
            if kind == "returning" and (message := difference(reference, point, 1e-8)):
                return f"at point {index}, {message}"
        return None
