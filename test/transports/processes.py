"""Starts the programs that CMakeLists.txt names, and reads what they print."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

RUN = os.environ["SHARDGRAD_RUN"]
WORKER = os.environ["WORKER"]
# Only a job that hangs waits so long.
PATIENCE = 60

Word = str | int | Path


class Process:
    def __init__(self, command: list[Word], log: Path, environment: dict[str, Word]) -> None:
        self.log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                env={**os.environ, "OMP_NUM_THREADS": "1", **{name: str(each) for name, each in environment.items()}},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self) -> str:
        return self.log.read_text()

    def await_output(self, pattern: str, count: int = 1) -> list[str]:
        deadline = time.monotonic() + PATIENCE
        while True:
            has_ended = self.popen.poll() is not None
            if len(found := re.findall(pattern, self.output)) >= count:
                return found
            assert not has_ended and time.monotonic() < deadline, f"no '{pattern}' in:\n{self.output}"
            time.sleep(0.01)

    def await_ranks(self, count: int) -> dict[int, int]:
        """The process of each worker that is ready."""
        found = self.await_output(r"rank (\d+) of \d+ is ready, as process (\d+)\n", count)
        return {int(rank): int(process) for rank, process in found}

    def finish(self, text: str = "") -> int:
        """Gives it its input, and returns its status."""
        self.popen.communicate(text.encode(), PATIENCE)
        return self.popen.returncode

    def stop(self) -> None:
        if self.popen.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
        with self.popen:  # Closes its input, and waits.
            pass


class ProcessTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")))
        self.started = 0

    def start(self, *command: Word, **environment: Word) -> Process:
        self.started += 1
        process = Process(list(command), self.work / f"{self.started}.log", environment)
        self.addCleanup(process.stop)
        return process

    def assert_succeeds(self, process: Process, pattern: str = "^") -> str:
        self.assertEqual(process.finish(), 0, process.output)
        self.assertRegex(process.output, pattern)
        return process.output

    def assert_fails(self, process: Process, pattern: str) -> int:
        status = process.finish()
        self.assertNotEqual(status, 0, process.output)
        self.assertRegex(process.output, pattern)
        return status
