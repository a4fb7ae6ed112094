"""Keeps what was built, for as long as nothing that it was built from changes.

Each recipe has a folder with a lock, and within it an entry for each state of its inputs. An entry appears by a rename,
so it is whole or absent whenever a process is killed, and it never changes.
"""

import fcntl
import hashlib
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from shardgrad._commands import CompileError, Progress, Work

_RECORD = "inputs.json"
_UNFINISHED = "unfinished-"
_MOST_IDLE_SECONDS = 30 * 24 * 3600
_MOST_ATTEMPTS = 3


def digest(content: object) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else json.dumps(content).encode()).hexdigest()[:24]


def _root() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("SHARDGRAD_CACHE") or caches / "shardgrad").resolve()
    root.mkdir(0o700, parents=True, exist_ok=True)
    status = root.stat()
    # Whoever can write there chooses the code that this process runs.
    if status.st_uid != os.geteuid() or status.st_mode & stat.S_IWOTH:
        raise PermissionError(f"others can write to the cache {root}; name a folder of your own in SHARDGRAD_CACHE")
    return root


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _state(path: Path) -> tuple[str, list[int]]:
    return digest(path.read_bytes()), _stamp(path)


def _is_current(entry: Path) -> bool:
    try:
        record = json.loads((entry / _RECORD).read_text())
        files = [
            *((Path(path), *rest) for path, *rest in record["inputs"]),
            *((entry / name, *rest) for name, *rest in record["outputs"]),
        ]
        unchanged = (_stamp(path) == stamp or digest(path.read_bytes()) == was for path, was, stamp in files)
        return all(unchanged) and not any(map(os.path.exists, record["absent"]))
    except (OSError, ValueError):
        return False


def inputs_of(entry: Path) -> list[str]:
    return [path for path, *_ in json.loads((entry / _RECORD).read_text())["inputs"]]


def _find(recipe: Path) -> Path | None:
    found = next(filter(_is_current, recipe.glob("entry-*")), None)
    if found:
        os.utime(found)
    return found


def _build_once(recipe: Path, build: Callable[[Work], None], progress: Progress) -> Path | None:
    """None if an input changed meanwhile."""
    work = Work(Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=recipe)), progress)
    try:
        start = work.folder.stat().st_ctime_ns  # by the clock of the files
        build(work)
        inputs = [(path, *_state(Path(path))) for path in sorted(work.inputs)]
        if any(stamp[-1] >= start for _, _, stamp in inputs):
            return None
        made = work.folder / "entry"
        made.mkdir()
        for name in work.outputs:
            (made / name).parent.mkdir(parents=True, exist_ok=True)
            (work.folder / name).rename(made / name)
        record = {
            "inputs": inputs,
            "absent": sorted(path for path in work.absent if not Path(path).exists()),
            "outputs": [(name, *_state(made / name)) for name in work.outputs],
        }
        (made / _RECORD).write_text(json.dumps(record))
        # A name is never used twice, since the loader knows a library by its path.
        return made.rename(recipe / work.folder.name.replace(_UNFINISHED, "entry-"))
    finally:
        shutil.rmtree(work.folder, ignore_errors=True)


def _remove_idle_entries(root: Path) -> None:
    for entry in root.glob("recipe-*/entry-*"):
        try:
            if time.time() - entry.stat().st_mtime > _MOST_IDLE_SECONDS:
                shutil.rmtree(entry)
        except OSError:  # Another process is removing it too.
            continue


def built(title: str, key: object, build: Callable[[Work], None]) -> Path:
    """The folder of what `build` keeps. `key` is all that it depends on, but for the files that it notes."""
    recipe = _root() / f"recipe-{digest(key)}"
    recipe.mkdir(0o700, exist_ok=True)
    if recipe.stat().st_uid != os.geteuid():
        raise PermissionError(f"{recipe} is another user's; name a folder of your own in SHARDGRAD_CACHE")
    if entry := _find(recipe):
        return entry
    progress = Progress(title)
    with (recipe / "lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                progress.show("waiting for another process to build it")
                time.sleep(0.05)
        for abandoned in recipe.glob(f"{_UNFINISHED}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        _remove_idle_entries(recipe.parent)
        for _ in range(_MOST_ATTEMPTS):
            if entry := _find(recipe) or _build_once(recipe, build, progress):
                return entry
    raise CompileError(f"the files of {title} keep changing while it is built, or their clock is ahead")
