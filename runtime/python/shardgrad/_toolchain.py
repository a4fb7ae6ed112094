"""The tool and the runtime that belong to this package, and the machine's C++ compiler."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shardgrad._commands import CompileError, Work

PACKAGE = Path(__file__).resolve().parent


@dataclass
class Toolchain:
    version: str
    tool: Path | None
    include: Path
    sources: Path  # of the core library
    link_flags: list[str]
    adds_transports: bool  # when it is launched on several ranks, since its runtime has none


@functools.cache
def toolchain() -> Toolchain:
    """cmake/ShardgradPython.cmake writes the file. Its paths may start at the package."""
    found = json.loads((PACKAGE / "toolchain.json").read_text(encoding="utf-8"))
    tool, include, sources, runtime = (PACKAGE / found[name] for name in ("tool", "include", "sources", "runtime"))
    link_flags = [str(runtime), *found["libraries"].split(";"), "-Wl,--exclude-libs,ALL"]
    return Toolchain(
        found["version"], tool if found["tool"] else None, include, sources, link_flags, found["adds_transports"]
    )


def prerequisites(depfile: Path) -> list[str]:
    """Those of the first rule in a Makefile."""
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").partition("\n")[0].partition(": ")[2]
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in re.findall(r"(?:\\ |\S)+", rule)]


class Compiler:
    LIBRARY = "library.so"

    def __init__(self, command: Sequence[str], flags: Sequence[str]) -> None:
        self.command, self.flags = list(command), list(flags)
        if not shutil.which(command[0]):
            raise CompileError(f"there is no C++ compiler '{command[0]}'; install g++ or clang++, or name one in CXX")
        asked = subprocess.run(
            [*command, *flags, "-E", "-dM", "-v", "-xc++", os.devnull],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, "LC_ALL": "C"},
        )
        if asked.returncode != 0:
            lines = os.fsdecode(asked.stderr).splitlines()
            raise CompileError("\n".join([line for line in lines if "error" in line] or lines))
        report = os.fsdecode(asked.stderr)
        search = report.partition("search starts here:")[2].partition("End of search")[0]
        self.include_dirs = re.findall(r"^ (.+)", search, re.MULTILINE)
        self.is_gcc = b"__clang__" not in asked.stdout
        # Its version and folders, and what it makes of this processor. Clang also names the current folder.
        self.identity = [
            command,
            flags,
            re.sub(r'\s"?-f\S*compilation-dir=.*?(?= "?-)', "", report),
            os.fsdecode(asked.stdout),
        ]

    @staticmethod
    def of_machine(flags: Sequence[str]) -> "Compiler":
        return Compiler(shlex.split(os.environ.get("CXX") or "c++"), flags)

    def compile(self, work: Work, sources: Mapping[Path, Sequence[str]]) -> list[Path]:
        """Each source has further flags. Returns the objects."""
        objects = [work.folder / f"{k}.o" for k in range(len(sources))]
        commands: list[list[str | Path]] = []
        for made, (source, more) in zip(objects, sources.items(), strict=True):
            flags = [*self.flags, *more]
            if source.suffix == ".c":
                flags = ["-xc", *(each for each in flags if not each.startswith("-std="))]
            # Ranks that build in different folders must still get the same binary.
            flags += [f"-ffile-prefix-map={work.folder}/=", "-pipe", "-MD", "-MF", f"{made}.d"]
            commands.append([*self.command, *flags, "-c", source, "-o", made])
        work.run("compiling", commands)
        for made in objects:
            read = [
                os.path.normpath(path) if path.startswith(f"{work.folder}/") else path
                for path in prerequisites(Path(f"{made}.d"))
            ]
            # A quoted name is first looked for beside the file that includes it.
            beside = {str(Path(path).parent) for path in read if not path.startswith(tuple(self.include_dirs))}
            work.read(read, [*sorted(beside - {str(work.folder)}), *self.include_dirs])
        return objects

    def link(self, work: Work, objects: Sequence[Path], flags: Sequence[str]) -> None:
        # The choice of tags lets a conda environment's own libstdc++ be found, without which PyTorch would not load.
        options = "-shared", "-Wl,--trace,--no-undefined,--as-needed,--disable-new-dtags,--build-id"
        (inputs,) = work.run(
            "linking", [[*self.command, *self.flags, *options, *objects, *flags, "-o", work.folder / self.LIBRARY]]
        )
        work.read(filter(os.path.isfile, (re.sub(r"\(.*\)$", "", line) for line in inputs.splitlines())))
        work.keep(self.LIBRARY)
