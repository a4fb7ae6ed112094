"""What a script needs to prepare sharded data without gathering it."""

import os
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from shardgrad import _calls, _runtime, _world


def _require_all_ranks(name: str) -> None:
    if _calls.team is not _calls.ALL_RANKS:
        raise RuntimeError(f"every rank must call shardgrad.{name}(), so call it before shardgrad.drive()")


def read_csv(path: str | os.PathLike[str], columns: Iterable[str] | None = None) -> npt.NDArray[np.float64]:
    """Collective: this rank's share of the rows of a table of numbers. Without `columns`, it has them all."""
    with _world.turn():
        _require_all_ranks("read_csv")
        names = None if columns is None else [columns] if isinstance(columns, str) else [str(c) for c in columns]
        _calls.team.agree(_world.Intent("read_csv"))
        return _runtime.read_rows(os.fsencode(path), names)


def all_sum(values: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """Collective: the sum of what each rank passes, with the same bits on every rank."""
    total = np.array(values, np.float64, order="C")
    with _world.turn():
        _require_all_ranks("all_sum")
        _calls.team.agree(_world.Intent("all_sum", lengths=[("values", n) for n in (total.ndim, *total.shape)]))
        _runtime.sum_in_place(total.reshape(-1))
    return total
