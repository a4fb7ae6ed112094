"""Loads core.cpp's library, which has the process's context and makes every call."""

import ctypes
import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from shardgrad import _transports
from shardgrad._numbers import Array
from shardgrad._toolchain import PACKAGE, toolchain
from shardgrad._wire import Parts, Reply

_T = TypeVar("_T")
# Each source's functions by their keys, by its description.
Directory = dict[str, dict[str, "Native"]]


@functools.cache
def library() -> ctypes.CDLL:
    core = ctypes.CDLL(str(PACKAGE / "libshardgrad_core.so"))
    core.shardgrad_missing_transport.restype = ctypes.c_char_p
    if toolchain().adds_transports and (missing := core.shardgrad_missing_transport()):
        core = ctypes.CDLL(str(_transports.core_with_mpi() if missing == b"mpi" else _transports.core_with_gloo()))
    core.shardgrad_directory.restype = core.shardgrad_call.restype = ctypes.c_void_p
    core.shardgrad_call.argtypes = [ctypes.c_void_p, ctypes.c_void_p]
    core.shardgrad_free_reply.argtypes = core.shardgrad_free_function.argtypes = [ctypes.c_void_p]
    return core


class Native:
    """A compiled function. A call releases the GIL."""

    def __init__(self, address: int, is_owned: bool = False) -> None:
        self.address = address
        if is_owned:
            weakref.finalize(self, library().shardgrad_free_function, address).atexit = False

    def __call__(self, parts: Parts, read: Callable[[Any], _T], kind: type[Reply] = Reply) -> _T:
        core = library()
        reply = core.shardgrad_call(self.address, parts.words.buffer_info()[0])
        try:
            return read(kind(reply))
        finally:
            core.shardgrad_free_reply(reply)


def directory_at(address: int, session: int) -> Directory:
    def read(reply: Reply) -> Directory:
        def natives() -> dict[str, Native]:
            return {reply.bytes().decode(): Native(reply.count()) for _ in range(reply.count())}

        return {reply.bytes().decode(): natives() for _ in range(reply.count())}

    parts = Parts()
    parts.add_count(session)
    return Native(address)(parts, read)


class Job(NamedTuple):
    session: int  # for models to share
    rank: int
    ranks: int
    functions: dict[str, Native]


_job: Job | None = None
_starting = threading.Lock()


def job() -> Job:
    """Joins the other ranks when first called."""
    global _job
    if _job:
        return _job
    with _starting:
        if not _job:
            functions = directory_at(library().shardgrad_directory(), 0)[""]
            _job = functions["start"](
                Parts(), lambda reply: Job(reply.count(), reply.count(), reply.count(), functions)
            )
            # This runs after Python's own exit handlers, which may still make calls, and before an earlier mpi4py's.
            ctypes.pythonapi.Py_AtExit(library().shardgrad_end)
        return _job


def _call_with_bytes(name: str, given: list[bytes], read: Callable[[Reply], _T]) -> _T:
    parts = Parts()
    for each in given:
        parts.add_bytes(each)
    return job().functions[name](parts, read)


def all_gather(mine: bytes) -> list[bytes]:
    """What each rank passed."""
    return _call_with_bytes("all_gather", [mine], lambda reply: [bytes(reply.bytes()) for _ in range(reply.count())])


def from_root(message: bytes) -> bytes:
    """What rank 0 passed."""
    return _call_with_bytes("from_root", [message], lambda reply: bytes(reply.bytes()))


def exchange(outgoing: list[bytes]) -> list[bytearray]:
    """Sends an item to each rank, and returns what each sent here."""
    return _call_with_bytes("exchange", outgoing, lambda reply: [reply.bytes() for _ in outgoing])


def sum_in_place(values: Array) -> None:
    parts = Parts()
    parts.add_array(values)
    job().functions["sum_in_place"](parts, lambda _: None)


def read_rows(path: bytes, columns: list[str] | None) -> Array:
    """This rank's rows of a table."""
    parts = Parts()
    parts.add_bytes(path)
    parts.add_count(columns is not None)
    if columns is not None:
        parts.add_count(len(columns))
        for name in columns:
            parts.add_bytes(name.encode())

    def read(reply: Reply) -> Array:
        cols, rows = reply.count(), reply.count()
        return reply.array(np.dtype(np.float64)).reshape(rows, cols)

    return job().functions["read_rows"](parts, read)
