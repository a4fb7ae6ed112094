"""What the modules that shardgrad_add_python_module builds have in common."""

from shardgrad._data import all_sum, read_csv
from shardgrad._driver import drive
from shardgrad._kinds import GradientCheck, Resident
from shardgrad._world import rank, ranks

__all__ = ["GradientCheck", "Resident", "all_sum", "drive", "rank", "ranks", "read_csv"]
