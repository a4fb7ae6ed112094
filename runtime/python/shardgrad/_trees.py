"""Walks values that are nested in lists, tuples, dicts and the classes of structs."""

import copy
import dataclasses
from collections.abc import Callable, Container, Mapping
from typing import Any

# Positions and names, from the outside in. A field and a key of one name are the same step.
Path = tuple[Any, ...]


def map_leaves(change: Callable[[Path, Any], Any], value: Any, leaves: Container[Path] = (), path: Path = ()) -> Any:
    """A copy of `value` with each leaf changed. What lies at one of `leaves` counts as a leaf."""

    def inner(step: object, item: object) -> Any:
        return map_leaves(change, item, leaves, (*path, step))

    if path in leaves:
        return change(path, value)
    if isinstance(value, Mapping):
        return {key: inner(key, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [inner(k, item) for k, item in enumerate(value)]
        return items if isinstance(value, list) else tuple(items)
    if dataclasses.is_dataclass(value):
        changed = copy.copy(value)
        vars(changed).update({name: inner(name, item) for name, item in vars(value).items()})
        return changed
    return change(path, value)


def find_leaves(value: object, test: Callable[[object], bool]) -> dict[Path, Any]:
    found = {}

    def note(path: Path, leaf: object) -> None:
        if test(leaf):
            found[path] = leaf

    map_leaves(note, value)
    return found


def with_leaves(value: object, replacements: Mapping[Path, object]) -> Any:
    return map_leaves(lambda path, leaf: replacements.get(path, leaf), value, replacements)
