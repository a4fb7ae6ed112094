"""What XLA's foreign function interface calls for one role of a site.

The first call runs in Python, and notes which of its parts were XLA's buffers. If all were passed as they are, and no
other rank takes part, later calls need no Python.
"""

import ctypes
import enum
import functools
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shardgrad import _adapting, _cache, _calls, _runtime, _world
from shardgrad._commands import Work
from shardgrad._numbers import Array
from shardgrad._shapes import Spec
from shardgrad._sites import Site
from shardgrad._toolchain import PACKAGE, Compiler
from shardgrad._trees import find_leaves, map_leaves
from shardgrad._wire import WORDS_IN_PART, DomainError, TracedReply

_Addresses = ctypes.POINTER(ctypes.c_size_t)
_RunInPython = ctypes.CFUNCTYPE(ctypes.c_void_p, _Addresses, _Addresses)
_NO_PART = -1
_failure = threading.local()  # keeps the message until the handler has copied it


class _Plan(ctypes.Structure):
    _fields_ = (
        ("run_in_python", _RunInPython),
        ("operand_count", ctypes.c_size_t),
        ("output_count", ctypes.c_size_t),
        ("shortcut", ctypes.c_size_t),
    )


@functools.cache
def handler(include_dir: str) -> Any:
    compiler = Compiler.of_machine(["-std=c++20", "-O1", "-fPIC", "-isystem", include_dir])

    def build(work: Work) -> None:
        compiler.link(work, compiler.compile(work, {PACKAGE / "_xla.cpp": []}), [])

    entry = _cache.built("the link to JAX", [compiler.identity, str(PACKAGE)], build)
    return ctypes.CDLL(str(entry / Compiler.LIBRARY)).shardgrad_handler


def _view(address: int, spec: Spec) -> Array:
    memory: Any = (ctypes.c_char * (math.prod(spec.shape) * spec.dtype.itemsize)).from_address(address)
    return np.ndarray(spec.shape, spec.dtype, memory)


def _part_of(array: object, parts: Mapping[int, Any]) -> int | None:
    """The position of the part that is this very array, in C order."""
    if array is None or (isinstance(array, np.ndarray) and array.size == 0):
        return _NO_PART
    if not isinstance(array, np.ndarray) or not array.flags.c_contiguous:
        return None
    same = (array.ctypes.data, array.nbytes)
    return next(
        (k for k, part in parts.items() if isinstance(part, np.ndarray) and (part.ctypes.data, part.nbytes) == same),
        None,
    )


def may_change(leaf: object) -> bool:
    return not isinstance(leaf, int | float | complex | str | bytes | enum.Enum | np.generic | None)


class Plan:
    def __init__(self, site: Site, role: str, takes: Sequence[Spec]) -> None:
        self._site, self._role, self._takes, self._gives = site, role, takes, site.gives(role)
        self._plan = _Plan(_RunInPython(self._run_in_python), len(takes), len(self._gives))
        self.address = ctypes.addressof(self._plan)
        self._may_learn = role in ("value", "gradient") and _world.ranks() == 1 and not site.labels
        self._shortcut: object = None  # and all that it points to

    def _run_in_python(self, operands: Any, outputs: Any) -> int | None:
        try:
            given = [_view(operands[k], spec) for k, spec in enumerate(self._takes)]
            found = self._learn(given) if self._may_learn else self._site.run(self._role, given)
            for k, spec in enumerate(self._gives):
                _view(outputs[k], spec)[...] = found[k]
        except BaseException as error:  # Nothing may pass through XLA's frames.
            message = f"{type(error).__name__}: {error}"
            _failure.message = ctypes.create_string_buffer(message.encode(errors="replace"))
            return ctypes.addressof(_failure.message)
        return None

    def _learn(self, given: Sequence[Array]) -> list[Array]:
        site, role = self._site, self._role
        operands = [each.copy() for each in given]  # XLA may pass one buffer twice.
        arguments = map_leaves(lambda _, leaf: _calls.team.own_part(leaf), site.filled(operands))
        with _world.turn():
            prepared = _calls.choose(site.called(role), *_adapting.split(arguments), _calls.ALL_RANKS)
            parts = prepared.pack()
            try:
                reply, result = prepared.overload.native(
                    parts, lambda x: (x, prepared.read(x, _calls.ALL_RANKS)), TracedReply
                )
            except DomainError as error:
                return site.rejection(role, error)
            found = site.found_in(role, result)
            arrays = site.conformed(role, found)

            changing = [_part_of(leaf, parts.arrays) for leaf in find_leaves(arguments, may_change).values()]
            outputs = [
                _part_of(x, reply.arrays) if x is None or x is array else None
                for x, array in zip(found, arrays, strict=True)
            ]
            if self._may_learn and None not in changing + outputs:
                tables = parts.words, reply.sizes, [_part_of(each, parts.arrays) for each in operands], outputs
                self._take_shortcut(prepared.overload.native, [np.array(each, np.int64) for each in tables], parts)
            self._may_learn = False
        return arrays

    def _take_shortcut(self, function: _runtime.Native, tables: list[Array], parts: object) -> None:
        core = _runtime.library()
        entries = [
            ctypes.cast(each, ctypes.c_void_p).value for each in (core.shardgrad_call, core.shardgrad_free_reply)
        ]
        counts = len(tables[0]) // WORDS_IN_PART, len(tables[1])
        words = np.array(
            [function.address, *entries, self._site.rejects, *counts, *(x.ctypes.data for x in tables)], np.int64
        )
        self._shortcut = words, tables, parts
        self._plan.shortcut = words.ctypes.data
