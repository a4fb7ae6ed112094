"""Arrays that are on the GPU already, with the stand-in for CUDA, whose library is the argument."""

import ctypes
import os
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from launching import HERE

import shardgrad
from shardgrad import _dlpack

LIBRARY = Path(sys.argv.pop())
cuda = ctypes.CDLL(LIBRARY)
TO_DEVICE = 0
MODEL = """
#include <shardgrad/shardgrad.h>
namespace sg = shardgrad;
SG_DIFFERENTIABLE inline sg::Sharded<double> scaled(double a, const sg::Rows<double>& X) {
  return sg::map(X, [&](std::span<const double> x) { return a * x[0] * x[1]; });
}
extern "C" [[gnu::visibility("default")]] std::size_t uploaded() { return sg::detail::device_traffic().bytes_uploaded; }
"""


def copy(to, source, size, direction):
    assert (
        cuda._Z10cudaMemcpyPvPKvm14cudaMemcpyKind(
            ctypes.c_void_p(to), ctypes.c_void_p(source), ctypes.c_size_t(size), direction
        )
        == 0
    )


class OnGpu:
    """As another library's array would be. The host cannot read its memory."""

    def __init__(self, array, device=0):
        memory = ctypes.c_void_p()
        cuda._Z13cudaSetDevicei(device)
        assert cuda._Z10cudaMallocPPvm(ctypes.byref(memory), ctypes.c_size_t(array.nbytes)) == 0
        self.tensor = _dlpack.Tensor(
            memory.value, 2, device, array.ndim, 2, 8 * array.itemsize, 1, array.ctypes.shape_as(ctypes.c_int64)
        )
        self.fill(array)

    def fill(self, array):
        copy(self.tensor.data, array.ctypes.data, array.nbytes, TO_DEVICE)

    def __dlpack_device__(self):
        return 2, self.tensor.device

    def __dlpack__(self, stream):
        new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return new(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(self.tensor), b"dltensor", None)


class InPlace(unittest.TestCase):
    def test_a_kernel_reads_the_array_where_it_is(self):
        toolkit = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in "bin", "lib":
            (toolkit / folder).mkdir()
        (toolkit / "bin" / "nvcc").write_text(f'#!/bin/sh\nexec "{HERE.parent}/gpu/stand_in/nvcc" "$@"')
        (toolkit / "bin" / "nvcc").chmod(0o700)
        (toolkit / "lib" / "libcudart_static.so").symlink_to(LIBRARY)
        os.environ.update(
            SHARDGRAD_NVCC=f"{toolkit}/bin/nvcc", SHARDGRAD_CUDA_FLAGS="", SHARDGRAD_CACHE=f"{toolkit}/cache"
        )
        model = shardgrad.compile(MODEL, flags="-O0 -DSMALL", cuda=True)
        uploaded = ctypes.CDLL(next(toolkit.rglob("library.so"))).uploaded

        X = np.random.default_rng(1).normal(size=(2000, 2))
        given = OnGpu(X)
        np.testing.assert_allclose(model.scaled(2, given), 2 * X.prod(1))
        recorded = model.scaled_vjp(2, given)
        self.assertLess(uploaded(), X.nbytes / 4)
        given.fill(0 * X)
        d = recorded.pullback(np.ones(len(X)))
        np.testing.assert_allclose(d.d_a, X.prod(1).sum())
        np.testing.assert_allclose(d.d_X, 2 * X[:, ::-1])

        np.testing.assert_allclose(model.scaled(3, OnGpu(X, device=1)), 3 * X.prod(1))
        with self.assertRaisesRegex(IndexError, "model-text.h:5: an index is outside 'x'"):
            model.scaled(1, OnGpu(X[:, :1].copy()))


if __name__ == "__main__":
    unittest.main()
