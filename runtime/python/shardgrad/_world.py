"""The ranks of the job, and how they agree that a call can go ahead."""

import os
import pickle
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from shardgrad import _runtime

# Calls release the GIL, but the context runs one at a time.
_lock = threading.RLock()
# The threads that are in a call or wait for one, and those of them that have had company there.
_callers: set[int] = set()
_crowded: set[int] = set()


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()
    _callers.clear()
    _crowded.clear()


os.register_at_fork(after_in_child=_forget_other_threads)


@contextmanager
def turn() -> Iterator[None]:
    """To hold for the length of a call."""
    thread = threading.get_ident()
    _callers.add(thread)
    if len(_callers) > 1:
        _crowded.update(_callers)
    try:
        with _lock:
            yield
    finally:
        _callers.discard(thread)
        _crowded.discard(thread)


def rank() -> int:
    """This process's number, from 0."""
    return _runtime.job().rank


def ranks() -> int:
    """The number of processes in the job."""
    return _runtime.job().ranks


# The lengths that must not differ between ranks, each with its parameter's name. None matches any length.
Lengths = list[tuple[str, int | None]]


class Intent(NamedTuple):
    """What a rank is about to call, or why it cannot."""

    name: str
    overload: str = ""
    lengths: Lengths = []
    problem: Exception | None = None
    thread: str = ""  # empty where it cannot be told, as in JAX's callbacks


def from_this_thread(intent: Intent) -> Intent:
    """Threads take turns in an order of their own on each rank, and alike calls would pair up unnoticed."""
    if ranks() == 1:
        return intent
    name = threading.current_thread().name
    is_foreign, is_pooled = name.startswith("Dummy-"), name.startswith(("ThreadPoolExecutor-", "asyncio_"))
    if (is_foreign or is_pooled) and threading.get_ident() in _crowded:
        reason = "was called while another thread made a call, and the ranks may take those in different orders"
        return intent._replace(problem=RuntimeError(f"{intent.name}() {reason}"))
    return intent._replace(thread="" if is_foreign else "a pool" if is_pooled else name)


def agree(intent: Intent) -> None:
    """Collective: returns if all ranks can make the same call. Otherwise each raises the same exception."""
    if ranks() > 1:
        digests = _runtime.all_gather(b"" if intent.problem else zlib.crc32(repr(intent).encode()).to_bytes(4))
        if not all(digests) or len(set(digests)) > 1:
            _compare([pickle.loads(each) for each in _runtime.all_gather(pickle.dumps(intent))])
    elif intent.problem:
        raise intent.problem


def _compare(intents: list[Intent]) -> None:
    for number, intent in enumerate(intents):
        if problem := intent.problem:
            everywhere = all(str(other.problem) == str(problem) for other in intents)
            raise problem if everywhere else type(problem)(f"{problem} (on rank {number})")
    first = intents[0]
    for number, other in enumerate(intents):
        if other.name != first.name:
            raise RuntimeError(f"rank 0 called {first.name}() while rank {number} called {other.name}()")
        if other.overload != first.overload:
            raise TypeError(f"{first.name}(): the arguments of ranks 0 and {number} choose different overloads")
    threads = {intent.thread: number for number, intent in enumerate(intents) if intent.thread}
    if len(threads) > 1:
        places = " and ".join(f"'{thread}' on rank {number}" for thread, number in threads.items())
        raise RuntimeError(f"{first.name}() was called from threads of different names: {places}")
    # Lists of unequal length differ first at an entry that both have: the length of whatever holds the rest.
    for column in zip(*(intent.lengths for intent in intents), strict=False):
        known = [(number, name, length) for number, (name, length) in enumerate(column) if length is not None]
        for number, name, length in known:
            if length != known[0][2]:
                raise ValueError(
                    f"{first.name}(): argument '{name}' must have one shape on all ranks, but has a length of "
                    f"{known[0][2]} on rank {known[0][0]} and {length} on rank {number}"
                )
