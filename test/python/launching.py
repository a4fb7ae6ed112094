"""Runs scripts as jobs. LAUNCHER is the command that takes a number of ranks, or is unset without MPI."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples" / "python"
LAUNCHER = os.environ.get("LAUNCHER", "").split()


def launch(ranks, *arguments, succeeds=True):
    """What the job printed."""
    command = [*([*LAUNCHER, str(ranks)] if LAUNCHER else []), sys.executable, *arguments]
    # As it was before any MPI that this process started added to it.
    done = subprocess.run(
        command, env=os.environ, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode == 0) == succeeds, f"exit status {done.returncode} after:\n{done.stdout}"
    return done.stdout


def numbers(output, label):
    """Those on the line that starts with `label`."""
    (line,) = re.findall(rf"^{label}(.*)", output, re.MULTILINE)
    return np.array(re.findall(r"-?\d[-+.e\d]*", line), float)


def write_table(path, X, y):
    header = "".join(f"x{j + 1}," for j in range(X.shape[1])) + "y"
    np.savetxt(path, np.column_stack([X, y]), delimiter=",", header=header, comments="")
    return path
