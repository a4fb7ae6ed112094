"""Runs an example and reads what it prints.

EXAMPLES is the build folder of the examples, LAUNCHER the command that takes a number of ranks, or empty without MPI,
and RANKS that number.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

LAUNCHER = os.environ["LAUNCHER"].split()
RANKS = int(os.environ["RANKS"])


def numbers(output: str, label: str) -> np.ndarray:
    """The number after each match of `label`."""
    found = re.findall(rf"{label}:? +([-+.e\d]+)", output)
    assert found, f"no {label} in:\n{output}"
    return np.array(found, float)


def number(output: str, label: str) -> float:
    (only,) = numbers(output, label)
    return only


class ExampleTest(unittest.TestCase):
    """A subclass tests the example of its own name."""

    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")))
        self.random = np.random.default_rng(1)

    def command(self, *arguments: object, ranks: int = RANKS) -> list[str]:
        name = re.sub(r"(?<=.)([A-Z])", r"_\1", type(self).__name__).lower()
        launcher = [*LAUNCHER, ranks] if LAUNCHER else []
        return [str(word) for word in (*launcher, Path(os.environ["EXAMPLES"], name, name), *arguments)]

    def output(self, *arguments: object, ranks: int = RANKS, status: int = 0) -> str:
        command = self.command(*arguments, ranks=ranks)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def assert_refuses(self, message: str, *arguments: object) -> None:
        output = self.output(*arguments, status=1)
        self.assertEqual(output.count(message), 1, output)

    def text_file(self, text: str) -> Path:
        path = self.work / "data.csv"
        path.write_text(text)
        return path

    def table_file(self, X: np.ndarray, y: np.ndarray) -> Path:
        path = self.work / "table.csv"
        header = "".join(f"x{j + 1}," for j in range(X.shape[1])) + "y"
        np.savetxt(path, np.column_stack([X, y]), delimiter=",", header=header, comments="")
        return path
