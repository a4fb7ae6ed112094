"""The SciPy example, on two ranks."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from launching import EXAMPLES, launch, numbers, write_table


class SciPyExample(unittest.TestCase):
    def setUp(self):
        self.table = Path(self.enterContext(tempfile.TemporaryDirectory()), "table.csv")

    def test_agrees_with_newtons_method(self):
        random = np.random.default_rng(2)
        X = random.normal(3, [1, 10, 0.1], (60, 3))
        y = X[:, 0] + random.normal(size=60) > 3
        output = launch(2, EXAMPLES / "fit_scipy.py", write_table(self.table, X, y))

        A, penalty = np.column_stack([(X - X.mean(0)) / X.std(0), np.ones(60)]), np.diag([1.0, 1, 1, 0])
        at = np.zeros(4)
        for _ in range(20):
            p = 1 / (1 + np.exp(-A @ at))
            at -= np.linalg.solve(A.T * (p * (1 - p)) @ A + penalty, A.T @ (p - y) + penalty @ at)
        objective = (np.logaddexp(0, A @ at) - y * (A @ at)).sum() + at @ penalty @ at / 2
        found = [numbers(output, label) for label in ("objective", "first weights", "intercept")]
        np.testing.assert_allclose(np.concatenate(found), [objective, *at], atol=1e-6)
        self.assertEqual(list(numbers(output, "rows right")), [((A @ at > 0) == y).sum(), 60])

    def test_the_module_beside_the_package_runs_too(self):
        self.assertIn("90.0", launch(1, "-c", "import installed; print(installed.power(2))"))

    def test_runs_on_generated_data(self):
        right, rows = numbers(launch(2, EXAMPLES / "fit_scipy.py"), "rows right")
        self.assertGreater(right / rows, 0.75)

    def test_names_a_bad_cell_once(self):
        self.table.write_text("x,y\n1,0\nheavy,1\n")
        output = launch(2, EXAMPLES / "fit_scipy.py", self.table, succeeds=False)
        self.assertEqual(output.count("line 3, column 1"), 1)


if __name__ == "__main__":
    unittest.main()
