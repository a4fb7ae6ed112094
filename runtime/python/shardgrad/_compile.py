"""From a model's source to a module, and the pickled form of that module."""

import ctypes
import dataclasses
import json
import os
import re
import shlex
import threading
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from shardgrad import _cache, _modules
from shardgrad._commands import CompileError, Work
from shardgrad._recipe import Builder, Recipe, joined_flags
from shardgrad._toolchain import Compiler, toolchain

_Path = str | os.PathLike[str]
# The text of each of the user's own files, by its path. Latin-1 keeps any bytes.
_Files = dict[str, str]
_FILES = "files.json"


class Model(ModuleType):
    """What `shardgrad.compile` gives. Its pickle holds its source, which is compiled again or found in the cache."""

    def __init__(self, recipe: Recipe, files: _Files) -> None:
        super().__init__(Path(recipe.path or "model").stem)
        self.__source = recipe.as_json(), files

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, self.__source

    def __copy__(self) -> "Model":
        return self

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    def __getattr__(self, name: str) -> Any:
        known = ", ".join(each for each in vars(self) if not each.startswith("_"))
        raise AttributeError(f"the model has no '{name}'; it has {known or 'no SG_DIFFERENTIABLE function'}")


_loaded: dict[Path, Model] = {}
_restored: dict[str, Model] = {}
_loading = threading.Lock()


def _text_of(path: str) -> str:
    return Path(path).read_bytes().decode("latin-1")


def _library_name(path: str) -> str:
    return Path(path).name.partition(".so")[0]


def _refuse_stale_libraries(recipe: Recipe, linked: Iterable[str]) -> None:
    """The loader reuses a shared library of the same name, whatever file the model was linked to."""
    named = {_library_name(re.sub(r"^-l:", "", re.sub(r"^-l(?!:)", "lib", flag))) for flag in recipe.flags}
    shared = {
        os.path.realpath(path) for path in linked if ".so" in Path(path).suffixes and _library_name(path) in named
    }
    # A file that has been replaced is listed as "PATH (deleted)".
    mapped = set(re.findall(r" (/.*)", os.fsdecode(Path("/proc/self/maps").read_bytes())))
    for path in shared - mapped:
        if not path.startswith("/usr/lib") and _library_name(path) in map(_library_name, mapped):
            raise CompileError(
                f"this process has loaded another version of {path}, and cannot replace it; restart Python, give the "
                "library a new name, or link it statically"
            )


def _load(recipe: Recipe) -> tuple[Model, _Files]:
    builder = Builder(recipe)

    def build(work: Work) -> None:
        files = {os.path.realpath(path): _text_of(path) for path in builder.build(work) if builder.is_users(path)}
        (work.folder / _FILES).write_text(json.dumps(files))
        work.keep(_FILES)

    entry = _cache.built(recipe.title, builder.key, build)
    files = json.loads((entry / _FILES).read_text())
    with _loading:
        if entry not in _loaded:
            library = ctypes.CDLL(str(entry / Compiler.LIBRARY))
            _refuse_stale_libraries(recipe, _cache.inputs_of(entry))
            library.shardgrad_directory.restype = ctypes.c_void_p
            model = Model(recipe, files)
            _modules.populate(model, toolchain().version, library.shardgrad_directory())
            _loaded[entry] = model
        return _loaded[entry], files


def _in_copy_of(files: _Files, recipe: Recipe) -> Recipe:
    """The same recipe, for copies of the files in a tree like their own."""

    def write(work: Work) -> None:
        for path, text in files.items():
            copy = work.folder / "files" / os.path.normpath(f"/{path}").lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode("latin-1"))
            work.keep(str(copy.relative_to(work.folder)))

    root = f"{_cache.built(recipe.title, files, write)}/files"
    return dataclasses.replace(
        recipe,
        path=recipe.path and root + recipe.path,
        sources=[root + path for path in recipe.sources],
        include_dirs=[root + folder for folder in recipe.include_dirs] + recipe.include_dirs,
    )


def _restore(described: dict[str, Any], files: _Files) -> Model:
    """Pickles name this function and hold its arguments, so those must stay as they are."""
    key = _cache.digest([described, files])
    if key not in _restored:
        recipe = Recipe(**described)
        are_here = all(Path(path).is_file() and _text_of(path) == text for path, text in files.items())
        model, read = _load(recipe if are_here else _in_copy_of(files, recipe))
        if changed := [path for path, text in read.items() if text not in files.values()]:
            raise CompileError(f"the pickled model would read {changed[0]}, which is not as it was")
        _restored[key] = model
    return _restored[key]


def _absolute(paths: _Path | Iterable[_Path]) -> list[str]:
    return [
        os.path.realpath(each, strict=True) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def compile(
    source_or_path: _Path,
    sources: _Path | Iterable[_Path] = (),
    include_dirs: _Path | Iterable[_Path] = (),
    flags: str | Iterable[str] = (),
    cuda: bool = False,
) -> Model:
    """The module of a C++ model, given as a file or as its text. It is built once, and then comes from the cache.

    `sources` are further files to differentiate through and to link. `flags` go to the compiler and the linker. With
    `cuda`, bodies run on a GPU if there is one. A refusal raises `CompileError`.
    """
    words = list(joined_flags(shlex.split(flags) if isinstance(flags, str) else list(map(os.fspath, flags))))
    folders = _absolute(include_dirs) + [word[2:] for word in words if word.startswith("-I")]
    path, text = None, None
    if isinstance(source_or_path, str) and re.search(r"[\n{;]|^\s*#", source_or_path):
        text = source_or_path
        folders = [str(Path.cwd())] * bool(re.search(r'include\s*"', text)) + folders
    else:
        (path,) = _absolute([source_or_path])
    others = [each for each in dict.fromkeys(_absolute(sources)) if each != path]
    return _load(Recipe(path, text, others, folders, [word for word in words if not word.startswith("-I")], cuda))[0]
