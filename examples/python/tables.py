"""Gives each rank its own rows of the file on the command line, or of generated data."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

import numpy as np
import numpy.typing as npt

import shardgrad

Array = npt.NDArray[np.float64]


def say(text: str) -> None:
    if shardgrad.rank() == 0:
        print(text, flush=True)


def _fail(reason: object) -> NoReturn:
    if shardgrad.rank() == 0:
        print(f"error: {reason}", file=sys.stderr, flush=True)
    sys.exit(1)


def _load(description: str | None, generated_rows: int, has_classes: bool) -> tuple[Array, Array]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", nargs="?", type=Path, help="a CSV of numbers, with the outcome in its last column")
    path = parser.parse_args().file
    if path is None:
        random = np.random.default_rng(shardgrad.rank())
        X = random.normal(size=(generated_rows // shardgrad.ranks(), 4))
        y = X @ [1, -2, 0.5, 0] + random.normal(size=len(X))
        return X, (y > 0).astype(float) if has_classes else y
    try:
        table = shardgrad.read_csv(path)
    except RuntimeError as error:
        _fail(error)
    if table.shape[1] < 2 or shardgrad.all_sum(len(table)) == 0 or shardgrad.all_sum((~np.isfinite(table)).sum()):
        _fail(f"{path}: it needs a row, a column besides the outcome, and only finite numbers")
    # Contiguous, so that no call copies them.
    return table[:, :-1].copy(), table[:, -1].copy()


def for_regression(description: str | None) -> tuple[Array, Array]:
    return _load(description, 2_000, has_classes=False)


def for_classification(description: str | None) -> tuple[Array, Array]:
    """Standardised features, and labels of 0 or 1."""
    X, y = _load(description, 20_000, has_classes=True)
    if shardgrad.all_sum(((y != 0) & (y != 1)).sum()):
        _fail("the last column must hold only 0 and 1")
    rows = shardgrad.all_sum(len(X))
    X -= shardgrad.all_sum(X.sum(0)) / rows
    deviations = np.sqrt(shardgrad.all_sum((X**2).sum(0)) / rows)
    return X / np.where(deviations > 0, deviations, 1), y


def say_rows_right(scores: Array, y: Array) -> None:
    right, rows = shardgrad.all_sum([((scores > 0) == y).sum(), len(y)])
    say(f"rows right: {right:.0f} of {rows:.0f}")
