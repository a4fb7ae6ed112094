"""Logistic regression on a DataFrame. Spark's workers compute each gradient, and the driver takes the steps."""

import argparse
from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy.optimize
from barrier import call_on
from pyspark.sql import DataFrame, SparkSession

import shardgrad

Array = npt.NDArray[np.float64]


def generated(spark: SparkSession) -> DataFrame:
    features = spark.range(0, 100_000, numPartitions=4).selectExpr("randn(1) as x1", "randn(2) as x2", "randn(3) as x3")
    return features.selectExpr("*", "double(rand(4) < 1 / (1 + exp(-(2 * x1 - x2 + 0.5)))) as y")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a CSV file of numbers with a header, whose last column is 0 or 1")
    parser.add_argument("--ranks", type=int, default=2, help="at most the tasks that Spark can run at once")
    arguments = parser.parse_args()

    spark = SparkSession.builder.appName("shardgrad").getOrCreate()
    table = spark.read.csv(arguments.file, header=True, inferSchema=True) if arguments.file else generated(spark)
    table = table.repartition(arguments.ranks).cache()
    if table.dropna().count() != table.count():
        parser.error("the file has empty cells")
    classifier = shardgrad.compile(Path(__file__).resolve().parents[1] / "python" / "classifier.h")

    def objective(at: Array) -> tuple[float, Array]:
        g = call_on(table, classifier.loss_grad, at[:-1], at[-1])
        return g.value, np.append(g.d_w, g.d_b)

    fit = scipy.optimize.minimize(objective, np.zeros(len(table.columns)), jac=True, method="L-BFGS-B")
    print(f"objective: {fit.fun:.4f} after {fit.nfev} gradients")
    print(f"intercept: {fit.x[-1]:.4f}")
    print("first weights: " + " ".join(f"{weight:.4f}" for weight in fit.x[:-1][:3]))


if __name__ == "__main__":
    main()
