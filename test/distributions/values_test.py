"""Checks values and derivatives against SciPy and against tails.txt, and the edges and errors of each domain."""

import re
import unittest
from pathlib import Path

import from_scipy
import numpy as np
from numpy.testing import assert_allclose
from program import answers, flat, numbers_in, results
from scipy import stats

HERE = Path(__file__).resolve().parent
CASES = list(from_scipy.cases())

# Eighth-order differences.
OFFSETS = np.arange(-4, 5)
SLOPE = np.array([3, -32, 168, -672, 0, 672, -168, 32, -3]) / 840
CURVATURE = np.array([-9, 128, -1008, 8064, -14350, 8064, -1008, 128, -9]) / 5040
STEP = 0.004


def is_count(argument):
    return np.asarray(argument).dtype.kind == "i"


def along(reference, arguments, random):
    """A random direction, and the reference's value and two derivatives along it."""
    direction = [
        np.zeros_like(x) if is_count(x) else np.where(x, x, 1) * random.uniform(0.3, 1, np.shape(x)) for x in arguments
    ]
    direction = [d * random.choice([-1, 1], np.shape(d)) for d in direction]
    lines = zip(arguments, direction, strict=True)
    values = reference(*(x + np.multiply.outer(OFFSETS * (1 if is_count(x) else STEP), d) for x, d in lines))
    return flat(direction), values[4], values @ SLOPE / STEP, values @ CURVATURE / STEP**2


class AgainstScipy(unittest.TestCase):
    def test_values_and_two_derivatives(self):
        random = np.random.default_rng(1)
        for (name, reference, arguments), got in zip(CASES, results([(n, x) for n, _, x in CASES]), strict=True):
            with self.subTest(name, arguments=arguments):
                direction, value, slope, curvature = along(reference, arguments, random)
                assert_allclose([got.plain, got.value], value, rtol=1e-12, atol=1e-14)
                assert_allclose(got.gradients @ direction, slope, rtol=1e-9, atol=1e-10)
                assert_allclose(direction @ got.hessian @ direction, curvature, rtol=1e-7, atol=1e-7)
                assert_allclose(got.hessian, got.hessian.T, rtol=1e-9, atol=1e-11)

    def test_every_density_has_a_case_and_is_in_the_manual(self):
        headers = "".join(path.read_text() for path in HERE.parents[1].glob("runtime/include/*/distributions/*.h"))
        densities = set(re.findall(r"double (\w+_lp[dm]f)\(", headers))
        self.assertEqual(densities - {name for name, _, _ in CASES}, {"lkj_corr_cholesky_lpdf"})
        described = re.findall(r"`(\w+)\(", (HERE.parents[1] / "docs" / "distributions.md").read_text())
        self.assertEqual(densities - set(described), set())

    def test_a_batched_body(self):
        def reference(x):
            n = np.arange(41)
            return np.sum(
                stats.gamma.logsf(n / 4, x[0], scale=1 / x[1]) + stats.nbinom.logpmf(n, x[3], x[3] / sum(x[2:]))
            )

        x = [2.0, 1.3, 6.0, 2.5]
        direction, value, slope, _ = along(from_scipy.one_by_one(reference), [x], np.random.default_rng(1))
        got = numbers_in(*answers([("in_tiles", [x])]))
        assert_allclose([got[0], got[1:] @ direction], [value, slope], rtol=1e-10)

    def test_other_types_of_argument(self):
        normal = stats.multivariate_normal.logpdf([1, -2], [0, 1], from_scipy.outer([[2, 0], [0.5, 0.75]]))
        expected = [normal, normal, normal, stats.poisson.logsf([0, 1], 2).sum(), np.log(float(np.float32(0.6)))]
        assert_allclose(numbers_in(*answers([("other_types", [])])), expected, rtol=1e-14)


class Tails(unittest.TestCase):
    def test_against_many_digits(self):
        """Derivatives are taken by the arguments' logs, and each is held to the largest of them."""
        rows = [line.split(" = ") for line in (HERE / "tails.txt").read_text().splitlines()]
        calls = [(call.split()[0], numbers_in(call.partition(" ")[2])) for call, _ in rows]
        for (name, x), (_, expected), got in zip(calls, rows, results(calls), strict=True):
            with self.subTest(name, arguments=x):
                (value,), gradient, hessian = np.split(numbers_in(expected), [1, 1 + x.size])
                scale, lower = np.where(x, abs(x), 1), np.tril_indices(x.size)
                scales = np.outer(scale, scale)[lower]
                # A log CDF is also accurate where it is close to 0.
                least = min(abs(value), 1) if "cdf" in name and value else 1
                assert_allclose([got.plain, got.value], value, rtol=1e-12, atol=1e-12 * least)
                least = max(least, *abs(gradient * scale))
                self.assertLess(np.max(abs(got.gradients - gradient) * scale), 1e-12 * least)
                least = max(least, *abs(hessian * scales))
                self.assertLess(np.max(abs(got.hessian[lower] - hessian) * scales), 1e-12 * least)


class Domains(unittest.TestCase):
    def test_log_cdfs_are_flat_beyond_the_support(self):
        calls, expected = [], []
        for family, (distribution, parameters, _) in (from_scipy.CONTINUOUS | from_scipy.DISCRETE).items():
            lowest, highest = distribution(*parameters).support()
            for y, values in (lowest - 1, [-np.inf, 0]), (highest, [0, -np.inf]), (highest + 1, [0, -np.inf]):
                calls += [(f"{family}_{suffix}", [y, *parameters]) for suffix in ("lcdf", "lccdf")]
                expected += values
        for call, value, got in zip(calls, expected, results(calls), strict=True):
            with self.subTest(call):
                self.assertEqual([got.plain, got.value], [value, value])
                assert_allclose(flat([got.gradients, got.hessian]), 0, atol=1e-250)

    def test_outcomes_at_the_edge_of_the_support(self):
        # The value, and two derivatives by the last argument.
        expected = [
            ("gamma_lpdf", [0, 1, 2], [np.log(2), 0.5, -0.25]),
            ("weibull_lpdf", [0, 1, 2], [-np.log(2), -0.5, 0.25]),
            ("weibull_lccdf", [0, 0.5, 2], [0, 0, 0]),
            ("gamma_lccdf", [0, 0.5, 2], [0, 0, 0]),
            ("lognormal_lccdf", [0, 0.5, 2], [0, 0, 0]),
            ("beta_lpdf", [0, 1, 2], [np.log(2), 0.5, -0.25]),
            ("lognormal_lpdf", [0, 0.5, 2], [-np.inf, 0, 0]),
            ("inv_gamma_lpdf", [0, 0.5, 2], [-np.inf, 0, 0]),
            ("uniform_lpdf", [3, 0.5, 2], [-np.inf, 0, 0]),
            ("pareto_lpdf", [0, 0.5, 2], [-np.inf, 0, 0]),
            ("poisson_log_lpmf", [0, -np.inf], [0, 0, 0]),
            ("multinomial_lpmf", [[2, 0], [1, 0]], [0, 0, 0]),
            ("categorical_logit_lpmf", [1, [2, -np.inf]], [0, 0, 0]),
            ("log_sum_exp", [2, -np.inf], [2, 0, 0]),
        ]
        for (name, x, numbers), got in zip(expected, results([row[:2] for row in expected]), strict=True):
            with self.subTest(name, arguments=x):
                assert_allclose([got.value, got.gradients[0, -1], got.hessian[-1, -1]], numbers, atol=1e-14)

    def test_nan_is_in_no_domain(self):
        first_points = {name: x for name, _, x in CASES if re.search(r"_l\w+f$", name)}
        calls = [
            (name, [np.multiply(each, np.nan) if k == spoilt else each for k, each in enumerate(x)])
            for name, x in first_points.items()
            for spoilt in range(len(x))
        ]
        for call, answer in zip(calls, answers(calls), strict=True):
            self.assertRegex(answer, "^domain_error .* is -?nan, but must be", call)

    def test_errors_name_the_argument(self):
        expected = [
            ("normal_lpdf", [0, 0, -1.5], "domain_error normal: the scale is -1.5, but must be positive and finite"),
            ("gamma_lccdf", [1, 0, 1], "domain_error gamma: alpha is 0"),
            ("gamma_lpdf", [-1, 1, 1], "domain_error gamma: y is -1"),
            ("gamma_lcdf", [1e12, 1e12, 1], "domain_error a log CDF: the number of terms"),
            ("poisson_lpmf", [1.5, 1], "domain_error poisson: n is 1.5, but must be a whole number"),
            ("bernoulli_lpmf", [2, 0.5], "domain_error bernoulli: n is 2"),
            ("binomial_lpmf", [4, 3, 0.5], "domain_error binomial: n is 4"),
            ("binomial_lpmf", [1, 3, 1.5], "domain_error binomial: theta is 1.5"),
            ("categorical_lpmf", [0, [0.5, 0.5]], "domain_error categorical: the category is 0"),
            ("categorical_logit_lpmf", [3, [0, 0]], "domain_error categorical_logit: the category is 3"),
            ("dirichlet_lpdf", [[0.5, 0.6], [1, 1]], "domain_error dirichlet: the sum of the probabilities is 1.1"),
            ("ordered_logistic_lpmf", [1, 0, [1, 1]], "domain_error ordered_logistic: a cut point is 1"),
            ("multi_normal_cholesky_lpdf", [[0, 0], [0, 0], [1, 2, 0, 1]], "domain_error multi_normal: an entry above"),
            ("multi_normal_lpdf", [[0, 0], [0, 0], [1, 2, 2, 1]], "domain_error multi_normal: a pivot is -3"),
            ("multi_normal_lpdf", [[0, 0], [0, 0], [1, 0.5, 0, 1]], "domain_error multi_normal: the difference"),
            ("bounded", [0, 2, 1], "domain_error bounded: the distance"),
            ("multi_normal_cholesky_lpdf", [[0], [0], [1, 0, 1]], "invalid_argument multi_normal: L must be square"),
            ("multi_normal_cholesky_lpdf", [[0, 0], [0], [1, 0, 0, 1]], "invalid_argument multi_normal: y, mu"),
            ("multinomial_lpmf", [[1], [0.5, 0.5]], "invalid_argument multinomial: there must be one count"),
            ("cholesky_corr", [[0, 0]], "invalid_argument cholesky_corr"),
            ("normal_of_sequences", [[0, 0], 0, [1]], "invalid_argument normal_lpdf: the sequences"),
        ]
        for (_, _, start), answer in zip(expected, answers([row[:2] for row in expected]), strict=True):
            self.assertEqual(answer[: len(start)], start)


if __name__ == "__main__":
    unittest.main()
