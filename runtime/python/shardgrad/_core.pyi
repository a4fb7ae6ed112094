import numpy as np
import numpy.typing as npt

version: str

def start() -> object:
    """Opens the process's context and returns its session, for modules to share. Call it once, before the rest."""

def rank() -> int: ...
def ranks() -> int: ...
def all_gather(mine: bytes) -> list[bytes]:
    """What each rank passed."""

def from_root(message: bytes) -> bytes:
    """What rank 0 passed."""

def exchange(outgoing: list[bytes]) -> list[bytes]:
    """Sends an item to each rank, and returns what each sent here."""

def sum_in_place(array: npt.NDArray[np.float64]) -> None: ...
def read_rows(path: bytes, columns: list[str] | None) -> tuple[bytearray, int, int]:
    """This rank's cells, and their numbers of rows and columns."""
