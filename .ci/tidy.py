"""Runs clang-tidy on the sources of the given build folders.

Most of clang-tidy's time goes on library headers. Version 22 parses them without checking them, and the sources that
share a folder and a target are checked as one translation unit, which includes them all.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Debian has room for one version's omp.h, and that is the compiler's.
OPENMP = "-idirafter" + subprocess.check_output(["clang-19", "-print-file-name=include"], text=True).strip()


@dataclass
class Unit:
    flags: list[str]
    sources: list[Path] = field(default_factory=list)


def parsing_flags(command: list[str]) -> list[str]:
    """Leaves out warnings, outputs and precompiled headers, which are particular to the build's own compiler."""
    flags = []
    for index, word in enumerate(command):
        if word == "-isystem":
            flags += command[index : index + 2]
        elif re.match(r"-[DUI].|-std=|-m|-fopenmp|-fno-(rtti|exceptions)", word):
            flags.append(word)
    return flags


def compiled_sources(path: Path) -> list[Path]:
    """The file itself or, for one that CMake made for a unity build, the files that it includes."""
    if path.parent.name != "Unity":
        return [path.resolve()]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', path.read_text())]


def find_units(builds: list[Path]) -> list[Unit]:
    listed = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True)
    unseen = {ROOT / name for name in listed.splitlines()}
    units: dict[tuple[Path, str], Unit] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            command = shlex.split(entry["command"])
            flags = parsing_flags(command)
            target = command[command.index("-o") + 1].partition(".dir/")[0]
            for source in sorted(unseen.intersection(compiled_sources(Path(entry["file"])))):
                unseen.remove(source)
                units.setdefault((source.parent, f"{target} {flags}"), Unit(flags)).sources.append(source)
    if unseen:
        print("Not checked, as no target compiles them:", *sorted(path.relative_to(ROOT) for path in unseen))
    return list(units.values())


def check(unit: Unit, path: Path) -> bool:
    path.write_text("".join(f'#include "{source}"\n' for source in unit.sources))
    flags = [*unit.flags, OPENMP]
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(path), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if len(unit.sources) > 1 and (clash := re.search(r".*\[clang-diagnostic-error\]", done.stdout)):
        print(f"Checking a folder's files one by one, which is slower, because together: {clash[0]}", flush=True)
        passed = [check(Unit(unit.flags, [source]), path) for source in unit.sources]
        return all(passed)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    builds = [Path(argument).resolve() for argument in sys.argv[1:]]
    units = sorted(find_units(builds), key=lambda unit: -len(unit.sources))
    folder = builds[0] / "tidy"
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "1"))) as pool:
        passed = list(pool.map(check, units, [folder / f"unit{index}.cpp" for index in range(len(units))]))
    print(f"{sum(len(unit.sources) for unit in units)} files in {len(units)} units, {passed.count(False)} failed")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
