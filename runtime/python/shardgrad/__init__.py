"""Fast distributed gradients of annotated C++."""

from shardgrad._commands import CompileError
from shardgrad._compile import compile
from shardgrad._data import all_sum, read_csv
from shardgrad._driver import drive
from shardgrad._kinds import GradientCheck, Resident
from shardgrad._wire import DomainError
from shardgrad._world import rank, ranks

__all__ = [
    "CompileError",
    "DomainError",
    "GradientCheck",
    "Resident",
    "all_sum",
    "compile",
    "drive",
    "rank",
    "ranks",
    "read_csv",
]
