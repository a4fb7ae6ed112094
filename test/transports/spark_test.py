"""The Spark example, on PySpark in local mode."""

import sys
import unittest
from pathlib import Path

import numpy as np
from pyspark.sql import SparkSession

import shardgrad

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
sys.path.append(str(EXAMPLES / "spark"))
from barrier import call_on  # noqa: E402


class Spark(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.spark = SparkSession.builder.master("local[3]").config("spark.ui.enabled", "false").getOrCreate()
        cls.addClassCleanup(cls.spark.stop)
        cls.model = shardgrad.compile(EXAMPLES / "python" / "classifier.h")
        cls.rows = np.random.default_rng(1).random((500, 4))
        cls.rows[:, -1] = cls.rows[:, -1].round()

    def test_the_driver_gets_numpys_gradient_stage_after_stage(self) -> None:
        # The last has an empty partition.
        for count, ranks in (500, 3), (500, 2), (2, 3):
            X, y, w, b = self.rows[:count, :-1], self.rows[:count, -1], np.array([0.3, -ranks, 2]), 0.25
            table = self.spark.createDataFrame(self.rows[:count].tolist()).repartition(ranks)
            g = call_on(table, self.model.loss_grad, w, b)
            errors = 1 / (1 + np.exp(-(X @ w + b))) - y
            np.testing.assert_allclose([*g.d_w, g.d_b], [*(w + errors @ X), errors.sum()], rtol=1e-12)

    def test_the_driver_gets_the_models_error(self) -> None:
        table = self.spark.createDataFrame(self.rows.tolist()).repartition(2)
        with self.assertRaisesRegex(Exception, "w must have a weight for each column"):
            call_on(table, self.model.loss_grad, np.zeros(7), 0.0)


if __name__ == "__main__":
    unittest.main()
