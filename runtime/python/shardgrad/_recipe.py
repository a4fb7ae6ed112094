"""How a model is built: the tool, the compiler and the linker."""

import concurrent.futures
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from shardgrad import _cache
from shardgrad._commands import CompileError, Work
from shardgrad._toolchain import Compiler, prerequisites, toolchain

_DEFAULT_FLAGS = ["-std=gnu++20", "-O3", "-march=native", "-fPIC", "-fvisibility=hidden"]
_TEXT = "model-text.h"  # unlike any file that the text includes
_HEADERS = "shardgrad/python/precompiled.h"
_ENTRY = """\
#include "{0}.sg.python.cpp"

SG_EXPORT const void* shardgrad_directory() {{ return shardgrad::detail::python::directory(); }}

#include "{0}.sg.cpp"
"""


def _is_for_linker(flag: str) -> bool:
    return bool(re.match(r"-[lL]|-Wl,|[^-].*\.(a|o|so(\.\d+)*)$", flag))


def joined_flags(flags: list[str]) -> Iterator[str]:
    """With each folder or library in the same word as its option, and folders absolute."""
    words = iter(flags)
    for word in words:
        flag = word + next(words, "") if word in ("-I", "-L", "-l") else word
        yield flag[:2] + str(Path(flag[2:]).resolve()) if flag.startswith(("-I", "-L")) else flag


def _nvcc() -> Path:
    folders = os.pathsep.join([*os.get_exec_path(), f"{os.environ.get('CUDA_PATH', '/usr/local/cuda')}/bin"])
    found = shutil.which(os.environ.get("SHARDGRAD_NVCC", "nvcc"), path=folders)
    if not found:
        raise CompileError("cuda=True needs nvcc, from CUDA 12 or later; put it on the PATH, or set SHARDGRAD_NVCC")
    return Path(found).resolve()


@dataclass(frozen=True)
class Recipe:
    """Its paths are absolute."""

    path: str | None
    text: str | None  # if there is no path
    sources: list[str]
    include_dirs: list[str]
    flags: list[str]
    cuda: bool

    @property
    def title(self) -> str:
        return Path(self.path or _TEXT).name

    def as_json(self) -> dict[str, object]:
        return asdict(self)


class Builder:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._tools = recipe, toolchain()
        if not self._tools.tool:
            raise CompileError("this shardgrad was built with SHARDGRAD_TOOL=OFF, so it cannot differentiate")
        self._tool = self._tools.tool
        self._flags = [
            *_DEFAULT_FLAGS,
            "-isystem",
            str(self._tools.include),
            *(f for f in recipe.flags if not _is_for_linker(f)),
        ]
        self._compiler = Compiler.of_machine([*self._flags, *(f"-I{folder}" for folder in recipe.include_dirs)])
        self._nvcc = (
            [str(_nvcc()), *shlex.split(os.environ.get("SHARDGRAD_CUDA_FLAGS", "-arch=sm_75"))] if recipe.cuda else []
        )
        self.key = [recipe.as_json(), self._compiler.identity, self._nvcc, str(self._tool), self._tools.link_flags]

    def is_users(self, path: str) -> bool:
        """Whether a file that the compiler read is a part of the model, and not of an installed library."""
        named = self._recipe.include_dirs
        installed = ["/usr", *(folder for folder in self._compiler.include_dirs if folder not in named)]
        return path in (self._recipe.path, *self._recipe.sources) or not any(
            Path(path).resolve().is_relative_to(Path(folder).resolve()) for folder in installed
        )

    def build(self, work: Work) -> list[str]:
        """Returns the sources and headers that it read."""
        source = Path(self._recipe.path or work.folder / _TEXT)
        if self._recipe.text is not None:
            source.write_bytes(self._recipe.text.encode(errors="surrogateescape"))
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            headers = pool.submit(self._precompile)
            wrappers = self._differentiate(work, source)
        # The tool has refused any name that an #include cannot spell.
        (work.folder / "entry.cpp").write_bytes(os.fsencode(_ENTRY.format(source.stem)))
        # Their functions that are given only data are not generated code, which would check its indices.
        others = {Path(wrappers.get(each, each)): ["-D_GLIBCXX_ASSERTIONS"] for each in self._recipe.sources}
        objects = self._compiler.compile(work, {work.folder / "entry.cpp": headers.result(), **others})
        read = sorted(work.inputs)
        flags = [flag for flag in self._recipe.flags if _is_for_linker(flag)]
        flags += [word for flag in flags if flag.startswith("-L") for word in ("-Xlinker", f"-rpath={flag[2:]}")]
        # Symbols depend on paths, and ranks with caches of their own must get the same binary.
        flags += [] if any(flag.startswith("-g") for flag in self._recipe.flags) else ["-s"]
        if self._recipe.cuda:
            flags += self._compile_kernels(work, work.folder / f"{source.stem}.sg.cu")
        self._compiler.link(work, objects, [*flags, *self._tools.link_flags])
        work.read([str(self._tool), __file__, *self._nvcc[:1]])
        return read

    def _precompile(self) -> list[str]:
        """Returns the flags that use the result. It is large, so models with macros of their own go without."""
        if not self._compiler.is_gcc or any(re.match(r"-[DU]|-include|-imacros", flag) for flag in self._recipe.flags):
            return []
        compiler = Compiler.of_machine(self._flags)

        def build(work: Work) -> None:
            (made,) = compiler.compile(work, {self._tools.include / _HEADERS: ["-xc++-header"]})
            (work.folder / _HEADERS).parent.mkdir(parents=True)
            made.rename(work.folder / f"{_HEADERS}.gch")
            work.keep(f"{_HEADERS}.gch")

        folder = _cache.built("the runtime's headers", compiler.identity, build)
        return [f"-I{folder}", "-fpch-deps", "-include", _HEADERS]

    def _differentiate(self, work: Work, source: Path) -> dict[str, str]:
        """Returns the wrapper of each source that needs one."""
        depfile, manifest = work.folder / "tool.d", work.folder / "manifest"
        options: list[str | Path] = ["--python", "-o", work.folder, "--depfile", depfile, "--manifest", manifest]
        options += [f"--with={each}" for each in self._recipe.sources] + ["--cuda"] * self._recipe.cuda
        options += ["--compiler", shlex.join(self._compiler.command), "--", *self._compiler.flags]
        work.run("differentiating", [[self._tool, source, *options]])
        work.read(prerequisites(depfile))
        lines = os.fsdecode(manifest.read_bytes()).splitlines()
        return dict(zip(lines[::2], lines[1::2], strict=True))

    def _compile_kernels(self, work: Work, source: Path) -> list[str]:
        """Returns what to link."""
        made = work.folder / "kernels.o"
        flags = "-std=c++20", "--expt-relaxed-constexpr", "-O3", "-Xcompiler=-fPIC", f"-I{self._tools.include}"
        command = [*self._nvcc, *flags, "-MD", "-MF", f"{made}.d", "-c", str(source), "-o", str(made)]
        work.run("compiling the kernels", [command])
        work.read(prerequisites(Path(f"{made}.d")))
        toolkit = Path(self._nvcc[0]).parents[1]
        return [str(made), f"-L{toolkit}/lib64", f"-L{toolkit}/lib", "-lcudart_static", "-lrt"]
