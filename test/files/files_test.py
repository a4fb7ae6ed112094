"""Compares .npy files with NumPy's, and kills runs while they save checkpoints."""

import io
import itertools
import os
import random
import signal
import subprocess
import tempfile
import time
import unittest
import zlib
from pathlib import Path

import numpy as np


def driver(ranks: int, *arguments: str | Path) -> list[str | Path]:
    return ["mpirun", "--quiet", "--timeout", "120", "-n", str(ranks), os.environ["FILE_DRIVER"], *arguments]


def as_numpy_saves(array: np.ndarray) -> bytes:
    saved = io.BytesIO()
    np.save(saved, np.ascontiguousarray(array))
    return saved.getvalue()


def extremes(dtype: np.dtype) -> list[float]:
    if dtype.kind == "b":
        return [1, 0]
    if dtype.kind == "f":
        return [np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal, -np.inf, -0.0, 0.1]
    return [np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)]


class NumPy(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")))

    def test_every_type_order_and_version(self) -> None:
        types = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]
        forms = itertools.cycle(itertools.product([(1, 0), (2, 0), (3, 0)], [(7, 3), (8,), (2, 5), (0, 2), (40000, 2)]))
        arrays = {}
        for code, endian, fortran in itertools.product(types, "<>", [False, True]):
            version, shape = next(forms)
            dtype = np.dtype(endian + code)
            array = np.resize(np.array([*extremes(dtype), *range(4)], dtype), shape).astype(dtype)
            path = self.work / f"{len(arrays)}.npy"
            with path.open("wb") as file:
                np.lib.format.write_array(file, np.asfortranarray(array) if fortran else array, version)
            arrays[path] = array if array.ndim == 2 else array[:, None]

        subprocess.run(driver(3, "convert", *arrays), check=True)
        for path, array in arrays.items():
            with self.subTest(dtype=array.dtype, shape=array.shape):
                self.assertEqual(Path(f"{path}.f8").read_bytes(), as_numpy_saves(array.astype("<f8")))
                if array.dtype.kind != "f" or array.size == 0:
                    self.assertEqual(Path(f"{path}.i8").read_bytes(), as_numpy_saves(array.astype("<i8")))
                else:
                    self.assertFalse(Path(f"{path}.i8").exists())

    def test_one_dimension_is_written_as_numpy_does(self) -> None:
        subprocess.run(driver(2, "write-flags", self.work / "flags.npy"), check=True)
        self.assertEqual((self.work / "flags.npy").read_bytes(), as_numpy_saves(np.arange(5) % 2 == 0))


class Kills(unittest.TestCase):
    def test_a_killed_run_resumes_on_other_ranks(self) -> None:
        path = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")), "state")
        partial = path.with_suffix(".partial")
        chance = random.Random(1)
        last_saved = kills_inside_a_save = 0
        for attempt in range(int(os.environ.get("KILLS", "9"))):
            command = driver(1 + attempt % 3, "save-forever", path)
            with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as run:
                assert run.stdout
                resumed_at, *processes = map(int, run.stdout.readline().split())
                saved = run.stdout.readline()
                while not partial.exists() and run.poll() is None:
                    time.sleep(0.001)
                time.sleep(chance.uniform(0, 0.02))
                os.kill(chance.choice(processes), signal.SIGKILL)
                saved += run.stdout.read()
            # The kill may fall between a save and the line that reports it.
            self.assertIn(resumed_at, (last_saved, last_saved + 1))
            last_saved = int(saved.splitlines()[-1].split()[0])
            kills_inside_a_save += partial.exists()
        self.assertGreater(kills_inside_a_save, 0)
        print(f"{kills_inside_a_save} kills fell inside a save")

    def test_a_run_that_lingers_does_not_spoil_the_next_ones_checkpoint(self) -> None:
        path = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")), "state")
        command = [os.environ["FILE_DRIVER"], "save-forever", path]
        runs = []
        for _ in range(2):
            runs.append(self.enterContext(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)))
            self.addCleanup(runs[-1].kill)
        for _ in range(20):
            for run in runs:
                assert run.stdout
                self.assertTrue(run.stdout.readline(), "a save failed")
            saved = path.read_bytes() if path.exists() else bytes(16)
            self.assertEqual(zlib.crc32(saved[16:]), int.from_bytes(saved[12:16], "little"))


if __name__ == "__main__":
    unittest.main()
