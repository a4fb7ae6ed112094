"""Tables and columns of pandas and Arrow."""

import unittest

import bound
import numpy as np
import pandas as pd
import pyarrow as pa
import reference
from reference import X, assert_close, b, mine, w, y


class Columns(unittest.TestCase):
    def test_each_form_reads_as_the_array_does(self):
        cells = {str(j): mine(X[:, j]) for j in range(3)}
        tables = pd.DataFrame(cells), pd.DataFrame(cells).convert_dtypes(), pa.table(cells), pa.record_batch(cells)
        tables += mine(X).astype(object), pa.array(mine(X).tolist())
        labels = mine(y)
        columns = [
            pd.Series(labels, dtype=dtype) for dtype in ("float64", "Int64", "Float32", "double[pyarrow]", "category")
        ]
        columns += [pa.array(labels), pa.chunked_array([labels[:2], labels[2:]]), pd.Series(labels).array]
        for table in tables:
            for column in columns:
                g = bound.loss_grad(pd.Series(w), b, table, column)
                assert_close([g.value, g.d_w, g.d_b], reference.loss(w, b))

    def test_a_column_is_not_copied(self):
        values, pairs, rows = np.ones(4), np.ones((5, 2), np.int32), np.ones((5, 3))
        for column in pd.Series(values, copy=False), pa.array(values):
            self.assertEqual(bound.addresses(1.0, column, pairs, rows).aux[0], values.ctypes.data)

    def test_missing_entries_are_refused(self):
        for column in pd.Series([1, None, 3], dtype="Float64"), pa.array([1.0, None, 3]):
            with self.assertRaisesRegex(ValueError, "'w' has missing entries"):
                bound.loss(column, b, mine(X), mine(y))
        for table in pd.DataFrame({"a": pd.array([1, None])}), pa.table({"a": [1.0, None]}), [pa.array([1.0, None])]:
            with self.assertRaisesRegex(ValueError, "'X' has missing entries"):
                bound.loss(w, b, table, mine(y))
        for table in pd.DataFrame({"a": [1.0], "b": ["text"]}), pa.array([[1.0, None, 3]]):
            with self.assertRaisesRegex(TypeError, "'X' must hold float64"):
                bound.loss(w, b, table, mine(y))
