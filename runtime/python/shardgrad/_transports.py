"""Builds the core library with the machine's MPI or Gloo. Their binary interfaces vary, so a wheel has only source."""

import os
import shutil
from pathlib import Path

from shardgrad import _cache
from shardgrad._commands import CompileError, Work
from shardgrad._toolchain import Compiler, toolchain

_FLAGS = ["-std=c++20", "-O1", "-fPIC"]


def _core_with(name: str, compiler: Compiler, sources: list[Path], libraries: list[str]) -> Path:
    tools = toolchain()
    flags = [f"-I{tools.include}", f"-I{tools.sources}", f'-DSHARDGRAD_VERSION="{tools.version}"']

    def build(work: Work) -> None:
        # As one file, since most of the time goes to the standard headers.
        core = tools.sources / "core.cpp"
        included = [word for source in sources for word in ("-include", str(source))]
        compiler.link(work, compiler.compile(work, {core: [*flags, *included]}), [*tools.link_flags, *libraries])

    return _cache.built(f"the link to {name}", [compiler.identity, flags], build) / Compiler.LIBRARY


def core_with_mpi() -> Path:
    command = os.environ.get("MPICXX", "mpicxx")
    if not shutil.which(command):
        raise RuntimeError(
            f"the launcher started several ranks, but there is no '{command}' to join them with; install your MPI's "
            "development package, or name its C++ compiler in MPICXX"
        )
    compiler = Compiler([command], [*_FLAGS, "-DSHARDGRAD_MPI", "-DOMPI_SKIP_MPICXX"])
    return _core_with("MPI", compiler, [toolchain().sources / "transport" / "mpi.cpp"], [])


def core_with_gloo() -> Path:
    sources = sorted((toolchain().sources / "transport" / "gloo").glob("*.cpp"))
    try:
        return _core_with("Gloo", Compiler.of_machine(_FLAGS), sources, ["-lgloo", "-levent"])
    except CompileError as error:
        raise RuntimeError(
            "the launcher started several ranks, and joining them needs Gloo and libevent: on Debian, install "
            "libgloo-dev and libevent-dev. To run each process alone, set SG_TRANSPORT=none"
        ) from error
