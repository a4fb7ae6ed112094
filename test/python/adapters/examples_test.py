"""The PyTorch and NumPyro examples."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from launching import EXAMPLES, launch, numbers, write_table


class Examples(unittest.TestCase):
    def setUp(self):
        self.table = Path(self.enterContext(tempfile.TemporaryDirectory()), "table.csv")
        self.random = np.random.default_rng(3)

    def test_torch_learns_a_curve_and_two_ranks_match_one(self):
        X = self.random.normal(size=(300, 2))
        write_table(self.table, X, X[:, 0] ** 2 + X[:, 1] > 1)
        one, two = (launch(ranks, EXAMPLES / "train_torch.py", self.table) for ranks in (1, 2))
        np.testing.assert_allclose(numbers(two, "loss at step 300"), numbers(one, "loss at step 300"), atol=1e-5)
        self.assertGreater(numbers(two, "rows right")[0], 285)

    def test_numpyro_agrees_with_least_squares(self):
        X = self.random.normal(size=(200, 2))
        y = X @ [2, -1] + 0.5 * self.random.normal(size=200)
        output = launch(2, EXAMPLES / "sample_numpyro.py", write_table(self.table, X, y))

        # With 200 rows the priors hardly count.
        beta, (squares,), _, _ = np.linalg.lstsq(X, y, rcond=None)
        sigma = np.sqrt(squares / 198)
        deviations = [*sigma * np.sqrt(np.diag(np.linalg.inv(X.T @ X))), sigma / np.sqrt(2 * 198)]
        for label, mean, deviation in zip(["beta 1", "beta 2", "sigma"], [*beta, sigma], deviations, strict=True):
            np.testing.assert_allclose(numbers(output, label), [mean, deviation], atol=0.2 * deviation)
