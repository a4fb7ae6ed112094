"""Arrays on a GPU, which any library offers through DLPack."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

_CUDA = 2
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
# The one that kernels run on. The array's own library makes it wait for whatever is still writing the array.
_DEFAULT_STREAM = 1


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


@dataclass
class GpuArray:
    """In C order."""

    address: int
    gpu: int
    shape: tuple[int, ...]
    nbytes: int
    capsule: object  # which keeps the memory

    def __len__(self) -> int:
        return self.shape[0]


def is_on_gpu(value: Any) -> bool:
    return (
        type(value) is not np.ndarray and hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == _CUDA
    )


def in_place(value: Any, dtype: np.dtype[Any], ndim: int) -> GpuArray | None:
    """None unless the value is on a GPU, and needs no conversion."""
    if not is_on_gpu(value):
        return None
    capsule = value.__dlpack__(stream=_DEFAULT_STREAM)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = Tensor.from_address(pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor"))
    if (_KINDS.get(tensor.kind), tensor.bits, tensor.lanes, tensor.ndim) != (dtype.kind, 8 * dtype.itemsize, 1, ndim):
        return None
    shape = tuple(tensor.shape[:ndim])
    has_gaps = tensor.strides and any(
        shape[k] > 1 and tensor.strides[k] != math.prod(shape[k + 1 :]) for k in range(ndim)
    )
    if has_gaps or 0 in shape:
        return None
    return GpuArray(tensor.data + tensor.byte_offset, tensor.device, shape, math.prod(shape) * dtype.itemsize, capsule)


def on_host(value: Any) -> Any:
    """A copy that the array's own library makes, if it is on a GPU."""
    from_dlpack: Any = np.from_dlpack
    return from_dlpack(value, device="cpu") if is_on_gpu(value) else value
