"""The C interface of <shardgrad/python/interface.h>: a value crosses as a list of counts and arrays."""

import array
import ctypes
from typing import Any

import numpy as np

from shardgrad._dlpack import GpuArray
from shardgrad._numbers import Array


class DomainError(ValueError):
    """A `std::domain_error`: the arguments are outside the function's domain, so a sampler should reject them."""


_ERRORS = (ValueError, DomainError, IndexError, OverflowError, MemoryError, RuntimeError)
WORDS_IN_PART = 3
_ON_HOST = -1


class Parts:
    """The arguments of a call."""

    def __init__(self) -> None:
        self.words = array.array("q")
        self.arrays: dict[int, Array | GpuArray] = {}  # by position, and so kept alive

    def add_count(self, count: int) -> None:
        self.words.extend((0, count, _ON_HOST))

    def add_array(self, given: Array | GpuArray) -> None:
        self.arrays[len(self.words) // WORDS_IN_PART] = given
        if isinstance(given, GpuArray):
            self.words.extend((given.address, given.nbytes, given.gpu))
        else:
            self.words.extend((given.ctypes.data, given.nbytes, _ON_HOST))

    def add_bytes(self, given: bytes) -> None:
        self.add_array(np.frombuffer(given, np.uint8))


class Reply:
    """The results of a call, to be read in order. Making one raises the call's exception, if there was one."""

    def __init__(self, address: int) -> None:
        error, count, first = (ctypes.c_int64 * 3).from_address(address)
        self._words: list[int] = (ctypes.c_int64 * (WORDS_IN_PART * count)).from_address(first)[:]
        self._next = 0
        if error:
            raise _ERRORS[error - 1](self.bytes().decode(errors="replace"))

    def count(self) -> int:
        self._next += WORDS_IN_PART
        return self._words[self._next - 2]

    def bytes(self) -> bytearray:
        address, size = self._words[self._next], self.count()
        return bytearray((ctypes.c_char * size).from_address(address)) if size else bytearray()

    def array(self, dtype: np.dtype[Any]) -> Array:
        return np.frombuffer(self.bytes(), dtype)

    def number(self, dtype: np.dtype[Any], as_type: type) -> Any:
        return as_type(self.array(dtype)[0])


class TracedReply(Reply):
    """Gives numbers as arrays too, so that each result can be traced to its part."""

    def __init__(self, address: int) -> None:
        super().__init__(address)
        self.sizes = self._words[1::WORDS_IN_PART]
        self.arrays: dict[int, Array] = {}

    def array(self, dtype: np.dtype[Any]) -> Array:
        position = self._next // WORDS_IN_PART
        self.arrays[position] = super().array(dtype)
        return self.arrays[position]

    def number(self, dtype: np.dtype[Any], as_type: type) -> Any:
        return self.array(dtype).reshape(())
