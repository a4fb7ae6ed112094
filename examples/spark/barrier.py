"""Calls a shardgrad function on a DataFrame, with a rank for each partition."""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pyspark import BarrierTaskContext
from pyspark.sql import DataFrame

# A process joins one job for life, and Spark keeps its workers from stage to stage. So each rank is a child process.
RANK = """
import pathlib, pickle, sys
call, data = pickle.load(sys.stdin.buffer)
function, parameters = pickle.loads(call)
pathlib.Path(sys.argv[1]).write_bytes(pickle.dumps(function(*parameters, *data)))
"""


def call_on(table: DataFrame, function: Callable[..., Any], *parameters: object) -> Any:
    """Returns function(*parameters, X, y), where y is the table's last column and X the others. No row moves."""
    # As bytes, since loading a model would make Spark's own worker a job of one rank.
    call = pickle.dumps((function, parameters))
    columns, job = len(table.columns), uuid.uuid4().hex

    def run_rank(partition: Iterable[Sequence[float]]) -> Iterator[bytes]:
        task = BarrierTaskContext.get()
        rows = np.array(list(partition), dtype=float).reshape(-1, columns)
        with tempfile.TemporaryDirectory() as folder, socket.socket() as reserved:
            # This keeps a free port until rank 0 listens there.
            reserved.bind(("", 0))
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            ports = task.allGather(str(reserved.getsockname()[1]))
            launch = {
                "RANK": str(task.partitionId()),
                "WORLD_SIZE": str(len(ports)),
                "MASTER_ADDR": task.getTaskInfos()[0].address.rpartition(":")[0].strip("[]"),
                "MASTER_PORT": ports[0],
                "SG_TRANSPORT": "gloo",
                "SG_JOB": job,
            }
            result = Path(folder, "result")
            done = subprocess.run(
                [sys.executable, "-c", RANK, result],
                input=pickle.dumps((call, (rows[:, :-1], rows[:, -1]))),
                env={**os.environ, **launch},
                stderr=subprocess.PIPE,
            )
            if done.returncode != 0:
                raise RuntimeError(f"rank {task.partitionId()} failed:\n{done.stderr.decode(errors='replace')}")
            # Every rank has the same bits, so one sends them.
            if task.partitionId() == 0:
                yield result.read_bytes()

    (answer,) = table.rdd.barrier().mapPartitions(run_rank).collect()
    return pickle.loads(answer)
