"""Which Python values may stand for numbers and arrays of a C++ type, and at what cost."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from shardgrad._dlpack import on_host

Array = npt.NDArray[Any]
Shape = tuple[int | None, ...]  # None allows any length
Order = Literal["C", "F"]

# The kinds of dtype that each kind takes. Precision may be lost, but never a fraction or an imaginary part.
_ACCEPTED = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}


class Refusal(Exception):
    """A value that cannot be passed. Each container that it leaves adds to `where`."""

    def __init__(self, error: type[Exception], reason: str) -> None:
        super().__init__(reason)
        self.error = error
        self.where = ""


def conversion_cost(given: np.dtype[Any], wanted: np.dtype[Any]) -> int:
    """Ranks overloads: the same type, then the same kind, and at each step a wider type before a narrower one."""
    if given == wanted:
        return 0
    same_kind = given.kind == wanted.kind or {given.kind, wanted.kind} == {"i", "u"}
    return (1 if same_kind else 3) + (0 if np.can_cast(given, wanted) else 1)


def as_array(value: object, dtype: np.dtype[Any], shape: Shape, order: Order = "C") -> tuple[Array, int]:
    """A contiguous array and the cost of making it. It shares the value's memory if it can."""
    array = value if type(value) is np.ndarray and not value.dtype.hasobject else to_ndarray(value)
    if array.size == 0 and array.ndim == 1 and len(shape) > 1 and shape[0] is None:
        array = array.reshape([length or 0 for length in shape])
    if array.size and array.dtype.kind not in _ACCEPTED[dtype.kind]:
        found = array.dtype if array.ndim or isinstance(value, np.ndarray) else type(value).__name__
        raise Refusal(TypeError, f"must {'hold' if shape else 'be'} {dtype}, not {found}")
    if array.ndim != len(shape) or any(n is not None and n != m for n, m in zip(shape, array.shape, strict=True)):
        wanted = f"have shape {shape}".replace("None", "any") if shape else "be one number"
        raise Refusal(ValueError, f"must {wanted}, but has shape {array.shape}")
    is_contiguous = array.flags.c_contiguous if order == "C" else array.flags.f_contiguous
    if array.dtype == dtype and is_contiguous and array.flags.aligned:
        return array, 0
    if dtype.kind in "iu" and array.size and not np.can_cast(array.dtype, dtype):
        for extreme in int(array.min()), int(array.max()):
            if not np.iinfo(dtype).min <= extreme <= np.iinfo(dtype).max:
                raise Refusal(ValueError, f"must fit in {dtype}, which {extreme} does not")
    try:
        with np.errstate(over="raise"):
            return array.astype(dtype, order=order), conversion_cost(array.dtype, dtype)
    except FloatingPointError:
        raise Refusal(ValueError, f"must fit in {dtype}, but is too large") from None


def _has_missing_entries(value: Any) -> bool:
    """NumPy would make NaNs of Arrow's nulls and pandas' NAs, which hide what went wrong."""
    if hasattr(type(value), "columns"):
        by_pandas = hasattr(type(value), "isna")
        return any(
            map(
                _has_missing_entries,
                (c for _, c in value.items()) if by_pandas else map(value.__getitem__, value.schema.names),
            )
        )
    if hasattr(type(value), "isna"):
        return not isinstance(value.dtype, np.dtype) and bool(value.isna().any())
    nulls = getattr(value, "null_count", 0)
    return bool(nulls() if callable(nulls) else nulls)


def _refuse_gaps(value: Any) -> None:
    """NumPy drops the masks and nulls of a sequence's items too."""
    if isinstance(value, np.ndarray):
        if np.any(getattr(value, "mask", False)):
            raise Refusal(ValueError, "has masked entries; fill them or leave them out")
    elif isinstance(value, Sequence) and not isinstance(value, str | bytes | memoryview):
        if not all(issubclass(each, int | float | complex | np.generic) for each in set(map(type, value))):
            for item in value:
                _refuse_gaps(item)
    elif _has_missing_entries(value):
        raise Refusal(ValueError, "has missing entries; fill them or leave them out")


def to_ndarray(value: Any) -> Array:
    """It shares the value's memory if it can."""
    try:
        _refuse_gaps(value)
        value = on_host(value)
        has_only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        array = np.from_dlpack(value) if has_only_dlpack else np.asarray(value)
        if array.dtype != object:
            return array
        # Such as a table whose columns differ in type, or a column of lists, whose own method keeps their nulls.
        items = getattr(value, "to_pylist", getattr(value, "tolist", array.tolist))()
        _refuse_gaps(items)
        return np.array(items)
    except Refusal:
        raise
    except Exception as error:  # A value's own __array__ may raise anything.
        raise Refusal(TypeError, f"cannot be made an array: {error}") from error
