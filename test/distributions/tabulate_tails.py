"""Writes tails.txt: values and derivatives where SciPy's lose their digits or underflow. It needs mpmath.

A line has a name, the arguments, the value, the gradient and the Hessian's lower triangle. Derivatives are one-sided
differences in 150 digits, so they exist at the end of a domain too. A whole-number argument is a count.
"""

from functools import cache
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 150


def times_log(power, base):
    return power * mp.log(base) if power else 0


def log_tail(wanted, other):
    """Each is a function, since only the smaller tail has all its digits."""
    share = wanted()
    return mp.log(share) if share < 0.5 else mp.log1p(-other())


def normal_tails(z):
    return lambda: mp.ncdf(z), lambda: mp.ncdf(-z)


def gamma_tails(a, x):
    return lambda: mp.gammainc(a, 0, x, regularized=True), lambda: mp.gammainc(a, x, mp.inf, regularized=True)


def incomplete_beta(a, b, x):
    if x * (a + b + 2) > a + 1:
        return 1 - incomplete_beta(b, a, 1 - x)
    return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)


def beta_tails(a, b, x):
    return lambda: incomplete_beta(a, b, x), lambda: incomplete_beta(b, a, 1 - x)


def student_tails(t, nu):
    def lower(t):
        far = incomplete_beta(nu / 2, mpf(0.5), nu / (nu + t * t)) / 2
        return far if t < 0 else 1 - far

    return lambda: lower(t), lambda: lower(-t)


def hazard_tails(hazard):
    return lambda: -mp.expm1(-hazard), lambda: mp.exp(-hazard)


def logistic_tails(z):
    return lambda: mp.sigmoid(z), lambda: mp.sigmoid(-z)


def log_binomial(n, trials, theta):
    return mp.log(mp.binomial(trials, n)) + times_log(n, theta) + times_log(trials - n, 1 - theta)


def log_negative_binomial(n, mu, phi):
    return mp.log(mp.binomial(n + phi - 1, n)) + n * mp.log(mu / (mu + phi)) - phi * mp.log1p(mu / phi)


def log_student(y, nu, mu, sigma):
    return -mp.log(mp.beta(nu / 2, 0.5) * mp.sqrt(nu) * sigma) - (nu + 1) / 2 * mp.log1p(((y - mu) / sigma) ** 2 / nu)


def log_exp_mod_normal(y, mu, sigma, rate):
    return mp.log(rate * mp.ncdf((y - mu) / sigma - rate * sigma)) + rate * (mu - y + rate * sigma**2 / 2)


TAILS = {
    "normal": (lambda y, mu, s: normal_tails((y - mu) / s), [[y, 0.5, 2.0] for y in (-1e6, -80.0, -27.4, 30.0)]),
    "lognormal": (lambda y, mu, s: normal_tails((mp.log(y) - mu) / s), [[1e-30, 0.5, 2.0]]),
    "student_t": (
        lambda y, nu, mu, s: student_tails((y - mu) / s, nu),
        [[-1e40, 3.0, 0.5, 2.0], [60.0, 200.0, 0.5, 2.0], [-8.0, 1e5, 0.5, 2.0], [1.0, 1e9, 0.5, 2.0]]
        + [[0.5 + 2 * square**0.5, 1e7, 0.5, 2.0] for square in (1.9999, 2.0001, 2.9999)],
    ),
    "cauchy": (lambda y, mu, s: student_tails((y - mu) / s, mpf(1)), [[-1e40, 0.5, 2.0]]),
    "logistic": (lambda y, mu, s: logistic_tails((y - mu) / s), [[-2000.0, 0.5, 2.0], [100.0, 0.5, 2.0]]),
    "gumbel": (lambda y, mu, b: hazard_tails(mp.exp((mu - y) / b))[::-1], [[-20.0, 0.5, 2.0], [2000.0, 0.5, 2.0]]),
    "exponential": (lambda y, beta: hazard_tails(beta * y), [[1e-30, 2.0], [100.0, 2.0]]),
    "weibull": (lambda y, a, s: hazard_tails((y / s) ** a), [[1e-30, 20.0, 2.0], [20.0, 2.0, 2.0], [1e9, 3.0, 2.0]]),
    "pareto": (lambda y, m, a: hazard_tails(a * mp.log(y / m)), [[1e40, 2.0, 3.0]]),
    "gamma": (
        lambda y, a, b: gamma_tails(a, b * y),
        [
            [1e-30, 15.0, 2.0],
            [900.0, 3.0, 2.0],
            [40.0, 1.0, 2.0],
            [1.6, 2.0, 2.0],
            [0.3, 1e-20, 2.0],
            [0.9, 9e-4, 2.0],
            [510.0, 1e3, 2.0],
        ],
    ),
    "beta": (
        lambda y, a, b: beta_tails(a, b, y),
        [[1e-30, 15.0, 2.0], [1 - 1e-12, 1.0, 40.0], [0.41, 400.0, 600.0], [0.3, 0.01, 0.02]],
    ),
    "poisson": (lambda n, rate: gamma_tails(n + 1, rate)[::-1], [[0, 1e3], [300, 2.5], [0, 1e-20]]),
    "binomial": (lambda n, m, p: beta_tails(n + 1, m - n, p)[::-1], [[3, 5000, 0.4], [900, 1000, 0.1]]),
    "neg_binomial_2": (
        lambda n, mu, phi: beta_tails(phi, n + 1, phi / (mu + phi)),
        [[3000, 2.5, 1.0], [12, 2.5, 1e9], [0, 1e9, 3.0]],
    ),
}
FUNCTIONS = {
    "poisson_lcdf": (lambda n, rate: log_tail(*gamma_tails(n + 1, rate)[::-1]), [[n, 0.0] for n in (0, 1, 2)]),
    "binomial_lcdf": (lambda n, m, p: log_tail(*beta_tails(n + 1, m - n, p)[::-1]), [[0, 5, 0.0], [1, 5, 0.0]]),
    "binomial_lccdf": (lambda n, m, p: log_tail(*beta_tails(n + 1, m - n, p)), [[4, 5, 1.0], [3, 5, 1.0]]),
    "exponential_lccdf": (lambda y, beta: -beta * y, [[0.0, 2.0]]),
    "student_t_lpdf": (log_student, [[1e100, 3.0, 0.5, 2.0], [3.0, 1e12, 0.5, 2.0], [3.0, 1e-6, 0.5, 2.0]]),
    "cauchy_lpdf": (lambda y, mu, s: log_student(y, mpf(1), mu, s), [[1e100, 0.5, 2.0]]),
    "logistic_lpdf": (lambda y, mu, s: -mp.log(4 * s * mp.cosh((y - mu) / s / 2) ** 2), [[-2000.0, 0.5, 2.0]]),
    "skew_normal_lpdf": (
        lambda y, xi, omega, a: mp.log(2 * mp.npdf(y, xi, omega) * mp.ncdf(a * (y - xi) / omega)),
        [[-30.0, 0.5, 2.0, 8.0], [0.5, 0.5, 2.0, 0.0]],
    ),
    "exp_mod_normal_lpdf": (
        log_exp_mod_normal,
        [[3.0, 0.5, 2.0, 1e6], [-200.0, 0.5, 2.0, 1.0], [900.0, 0.5, 2.0, 1.0]],
    ),
    "von_mises_lpdf": (
        lambda y, mu, kappa: kappa * mp.cos(y - mu) - mp.log(2 * mp.pi * mp.besseli(0, kappa)),
        [[2.0, 0.5, 0.0], [2.0, 0.5, 24.9], [0.5001, 0.5, 1e8]],
    ),
    "beta_lpdf": (
        lambda y, a, b: times_log(a - 1, y) + times_log(b - 1, 1 - y) - mp.log(mp.beta(a, b)),
        [[1e-12, 2.0, 1e12], [1e-100, 0.001, 1.0]],
    ),
    "bernoulli_lpmf": (lambda n, p: log_binomial(n, 1, p), [[0, 0.0], [1, 1.0]]),
    "bernoulli_logit_lpmf": (lambda n, a: mp.log(mp.sigmoid((2 * n - 1) * a)), [[0, 900.0], [1, 40.0]]),
    "binomial_lpmf": (log_binomial, [[0, 5, 0.0], [5, 5, 1.0], [0, 0, 1.0], [3, 10**12, 1e-12]]),
    "binomial_logit_lpmf": (lambda n, m, a: log_binomial(n, m, mp.sigmoid(a)), [[3, 9, -900.0]]),
    "beta_binomial_lpmf": (
        lambda n, m, a, b: mp.log(mp.binomial(m, n) * mp.beta(n + a, m - n + b) / mp.beta(a, b)),
        [[3, 9, 1e12, 2e12], [0, 9, 1e-9, 1e-9]],
    ),
    "poisson_lpmf": (lambda n, rate: times_log(n, rate) - rate - mp.loggamma(n + 1), [[0, 0.0], [5, 1e-100]]),
    "neg_binomial_2_lpmf": (log_negative_binomial, [[4, 2.5, 1e12], [10**9, 1e9, 1.5], [0, 2.5, 1e-9]]),
    "neg_binomial_2_log_lpmf": (
        lambda n, eta, phi: log_negative_binomial(n, mp.exp(eta), phi),
        [[4, 900.0, 2.5], [4, -900.0, 2.5]],
    ),
    "bounded": (
        lambda u, a, b: a + (b - a) * mp.sigmoid(u) + mp.log((b - a) * mp.sigmoid(u) * mp.sigmoid(-u)),
        [[900.0, -2.0, 3.0]],
    ),
    "log_mix": (lambda p, a, b: mp.log(p * mp.exp(a) + (1 - p) * mp.exp(b)), [[0.3, -900.0, -903.0], [1.0, -9.0, 2.0]]),
    "correlation": (lambda u: mp.tanh(u) + 2 * mp.log(mp.sech(u)), [[-900.0]]),
}


def line(name, function, arguments):
    def step(x):
        return 0 if isinstance(x, int) else mpf("1e-35") * (-1 if x == 1 else abs(x) or 1)

    steps = [step(x) for x in arguments]

    @cache
    def at(*moved):
        return function(*(mpf(x) + moved.count(i) * steps[i] for i, x in enumerate(arguments)))

    def slope(i):
        return steps[i] and (at(i) - at()) / steps[i]

    def curvature(i, j):
        return steps[i] and steps[j] and (at(i, j) - at(i) - at(j) + at()) / (steps[i] * steps[j])

    size = len(arguments)
    expected = [at(), *map(slope, range(size)), *(curvature(i, j) for i in range(size) for j in range(i + 1))]
    return f"{name} {' '.join(map(str, arguments))} = {' '.join(f'{float(x):.15g}' for x in expected)}\n"


def lines():
    for family, (tails, points) in TAILS.items():
        for suffix, order in ("lcdf", 1), ("lccdf", -1):
            for arguments in points:
                yield line(f"{family}_{suffix}", lambda *x, t=tails, o=order: log_tail(*t(*x)[::o]), arguments)
    for name, (function, points) in FUNCTIONS.items():
        for arguments in points:
            yield line(name, function, arguments)


if __name__ == "__main__":
    Path(__file__).with_name("tails.txt").write_text("".join(lines()))
