"""Runs the commands of one build, shows its progress and notes what it reads."""

import concurrent.futures
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path


class CompileError(Exception):
    """The tool or the compiler refused a model. The message has their diagnostics."""


class Progress:
    """Silent for a short build."""

    _SILENT_SECONDS, _SECONDS_BETWEEN_LINES = 5, 10

    def __init__(self, title: str) -> None:
        self._title = title
        self._start = self._shown_at = time.monotonic()
        self._shown = ""

    def show(self, step: str) -> None:
        now = time.monotonic()
        is_due = step != self._shown or now - self._shown_at > self._SECONDS_BETWEEN_LINES
        if is_due and now - self._start > self._SILENT_SECONDS:
            print(f"shardgrad: {self._title}: {step} ({now - self._start:.0f} s)", file=sys.stderr, flush=True)
            self._shown, self._shown_at = step, now


class Work:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self.folder = folder
        self.inputs: set[str] = set()
        self.absent: set[str] = set()  # files that would have been read in place of those
        self.outputs: set[str] = set()
        self._progress = progress

    def run(self, step: str, commands: Sequence[Sequence[str | Path]]) -> list[str]:
        """Side by side. Returns what each wrote to its standard output."""

        def run_one(command: Sequence[str | Path]) -> str:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
            if done.returncode != 0:
                messages = done.stderr.decode(errors="replace").replace(f"{self.folder}/", "").rstrip()
                raise CompileError(messages or f"{command[0]} ended with status {done.returncode}")
            return os.fsdecode(done.stdout)

        pool = concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        try:
            runs = [pool.submit(run_one, command) for command in commands]
            while waiting := concurrent.futures.wait(runs, 0.5).not_done:
                self._progress.show(step if len(runs) < 3 else f"{step}, {len(waiting)} of {len(runs)} files left")
        finally:
            pool.shutdown(cancel_futures=True)
        return [each.result() for each in runs]

    def read(self, paths: Iterable[str], include_dirs: Sequence[str] = ()) -> None:
        """Notes inputs, which were looked for in those folders in turn."""
        for path in paths:
            if path.startswith(f"{self.folder}/"):
                continue
            self.inputs.add(path)
            for k, folder in enumerate(include_dirs):
                if path.startswith(f"{folder}/"):
                    self.absent.update(earlier + path.removeprefix(folder) for earlier in include_dirs[:k])

    def keep(self, name: str) -> None:
        self.outputs.add(name)
