"""Eigen's matrices as NumPy's and SciPy's."""

import unittest
from typing import Any

import matrices
import numpy as np
from scipy import sparse

TABLE = np.arange(1.0, 7).reshape(2, 3)


def arguments(**changed: object) -> tuple[Any, ...]:
    stored = sparse.coo_array(([5.0, 1, 2], ([0, 1, 1], [2, 0, 0])), shape=(2, 3))
    layer = {"weights": TABLE, "fixed": 10 * TABLE, "few": [7, 8], "sparse": stored} | changed
    return layer, 100 * TABLE, np.arange(12.0).reshape(3, 2, 2)


def corner(shape: tuple[int, ...], value: float) -> Any:
    array = np.zeros(shape)
    array[..., 0, 1] = value
    return array


class Matrices(unittest.TestCase):
    def test_indices_mean_the_same_in_either_order(self) -> None:
        layer, view, elements = arguments()
        for order in "CF":
            result = matrices.corners(layer, np.asarray(view, order=order), np.asarray(elements, order=order))
            np.testing.assert_array_equal(result, [[2, 20, 8], [3, 200, 15]])

    def test_gradients_have_the_shapes_of_the_arguments(self) -> None:
        d = matrices.corners_vjp(*arguments()).pullback(TABLE)
        self.assertEqual(d.d_layer.weights.dtype, np.float32)
        np.testing.assert_array_equal(d.d_layer.weights, corner((2, 3), 1))
        np.testing.assert_array_equal(d.d_layer.fixed, corner((2, 3), 2))
        np.testing.assert_array_equal(d.d_layer.few, [0, 3])
        np.testing.assert_array_equal(d.d_layer.sparse.toarray(), [[0, 0, 0], [4, 0, 0]])
        self.assertEqual(d.d_layer.sparse.nnz, 2)
        np.testing.assert_array_equal(d.d_view, corner((2, 3), 5))
        np.testing.assert_array_equal(d.d_elements, corner((3, 2, 2), 6))

    def test_an_index_outside_a_matrix_raises(self) -> None:
        layer, view, elements = arguments()
        with self.assertRaisesRegex(IndexError, "matrices.h:23: an index is outside a matrix"):
            matrices.corners(layer, np.asarray(view)[:, :1], elements)

    def test_a_decomposition_refuses_a_wrong_shape(self) -> None:
        self.assertEqual(matrices.first_root_grad([[4.0]]).d_a, 0.25)
        with self.assertRaisesRegex(ValueError, r"matrices.h:\d+: .* rows == columns"):
            matrices.first_root_grad(TABLE)

    def test_a_bad_argument_is_named(self) -> None:
        broken = sparse.csr_array(TABLE)
        broken.indices[0] = 99
        for name, value in [
            ("weights", [1]),
            ("fixed", TABLE.T),
            ("few", [1, 2, 3]),
            ("weights", [[1e300]]),
            ("sparse", broken),
        ]:
            with self.assertRaisesRegex(ValueError, f"layer.{name}"):
                matrices.corners(*arguments(**{name: value}))
        with self.assertRaisesRegex(TypeError, "layer.sparse"):
            matrices.corners(*arguments(sparse=TABLE))


if __name__ == "__main__":
    unittest.main()
