"""Driver mode. Rank 0 checks each call and sends it to the other ranks, and then they all make it as usual."""

import atexit
import io
import itertools
import os
import pickle
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shardgrad import _calls, _dlpack, _runtime, _world
from shardgrad._calls import Overload
from shardgrad._kinds import Resident, Signature
from shardgrad._modules import Home
from shardgrad._runtime import Native

_END = b""
_LOAD = b"load"


@dataclass
class _Whole:
    """A sharded argument that rank 0 has all of."""

    items: Any


class _Driver(_calls.AllRanks):
    def __init__(self, data: Sequence[object]) -> None:
        self._data = data
        self._pullbacks: dict[int, Overload] = {}
        self._homes: list[Home] = []  # of the modules that all ranks have loaded
        self._released: list[int] = []  # the pullbacks that the script has dropped since its last call
        self._numbers = itertools.count()
        self._is_over = False
        self._process = os.getpid()

    def encode_sharded(self, value: object, encode_part: Callable[[object], Any]) -> Any:
        if not isinstance(value, Resident):
            return _Whole(encode_part(_dlpack.on_host(value)))
        encode_part(self._data[value._number])  # which chooses between overloads
        return value

    def decode_sharded(self, part: Any) -> Any:
        parcels = _runtime.exchange([pickle.dumps(part)] + [b""] * (_world.ranks() - 1))
        if _world.rank() != 0:
            return None
        parts = [pickle.loads(parcel) for parcel in parcels]
        return np.concatenate(parts) if isinstance(part, np.ndarray) else list(itertools.chain(*parts))

    def decode_pullback(self, signature: Signature, native: Native) -> Any:
        number = next(self._numbers)
        self._pullbacks[number] = Overload(signature, native, number)
        if _world.rank() != 0:
            return None
        pullback = _calls.as_pullback(self._pullbacks[number])
        weakref.finalize(pullback, self._released.append, number)
        return pullback

    def own_part(self, value: object) -> object:
        return self._data[value._number] if isinstance(value, Resident) else value

    def agree(self, intent: _world.Intent) -> None:
        _world.agree(intent)  # Rank 0's order is everyone's, whichever of its threads calls.

    def call(self, overloads: Sequence[Overload], args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        if self._is_over:
            raise RuntimeError("the script has ended, and the other ranks have stopped")
        overload, arguments, _ = _calls.choose(overloads, args, kwargs, self)
        if overload.home is None:
            raise RuntimeError("this pullback was made before shardgrad.drive(), so only rank 0 knows it")
        if isinstance(overload.home, Home) and overload.home not in self._homes:
            self._load(_runtime.from_root(_LOAD + pickle.dumps(overload.home)), overload.home)
        signature = overload.signature
        address = (
            (self._homes.index(overload.home), signature.source, signature.key)
            if isinstance(overload.home, Home)
            else overload.home
        )
        wholes: list[Any] = []

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> object:
                if isinstance(value, _Whole):
                    wholes.append(value.items)
                    return "whole"
                return value._number if isinstance(value, Resident) else None

        released = [self._released.pop() for _ in range(len(self._released))]
        message = io.BytesIO()
        Pickler(message).dump((address, released, arguments))
        return self._obey(_runtime.from_root(message.getvalue()), wholes)

    def _obey(self, message: bytes, wholes: list[Any]) -> Any:
        """Collective. Only rank 0 has the `wholes`."""
        data = self._data

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: Any) -> object:
                return _scatter(wholes.pop(0) if wholes else []) if name == "whole" else data[name]

        address, released, arguments = Unpickler(io.BytesIO(message)).load()
        for number in released:
            del self._pullbacks[number]
        overload = (
            self._pullbacks[address] if isinstance(address, int) else self._homes[address[0]].overloads[address[1:]]
        )
        return self.run([overload], arguments, {}, together=True)

    def _load(self, message: bytes, home: Home | None = None) -> None:
        """Collective: the other ranks import or compile the module whose `home` rank 0 has."""
        try:
            home, problem = home or pickle.loads(message.removeprefix(_LOAD)), None
        except Exception as error:
            problem = ImportError(str(error))
        _world.agree(_world.Intent("import", problem=problem))
        assert home
        self._homes.append(home)

    def serve(self) -> None:
        while (message := _runtime.from_root(b"")) != _END:
            try:
                self._load(message) if message.startswith(_LOAD) else self._obey(message, [])
            except Exception:  # Rank 0 raises the same, and the script decides what follows.
                continue

    def end(self) -> None:
        if os.getpid() != self._process:  # A forked worker leaves the job to its parent.
            return
        with _world.turn():
            self._is_over = True
            _runtime.from_root(_END)


def _scatter(whole: Any) -> Any:
    """Collective: this rank's even share of what rank 0 passes."""
    ranks = _world.ranks()
    starts = [k * (len(whole) // ranks) + min(k, len(whole) % ranks) for k in range(ranks + 1)]
    parcels = [
        pickle.dumps(whole[begin:end]) if _world.rank() == 0 else b"" for begin, end in itertools.pairwise(starts)
    ]
    return pickle.loads(_runtime.exchange(parcels)[0])


def drive(*data: object) -> tuple[Resident, ...]:
    """Collective: from here on only rank 0 runs the script. The others serve its calls, and exit when it ends.

    Each rank passes its own parts of the sharded data. Rank 0 gets a `Resident` for each, to pass in its place.
    """
    with _world.turn():
        if _calls.team is not _calls.ALL_RANKS:
            raise RuntimeError("shardgrad.drive() has already been called; give it all the data at once")
        _world.agree(_world.Intent("drive", lengths=[("data", len(data))]))
        driver = _calls.team = _Driver(data)
        if _world.rank() != 0:
            driver.serve()
            sys.exit()
    return tuple(Resident(number) for number in range(len(data)))


# Registered on import, so that it runs after the exit handlers of the script.
@atexit.register
def _end_driving() -> None:
    if isinstance(_calls.team, _Driver) and _world.rank() == 0:
        _calls.team.end()
