"""Each function as SciPy has it, at ordinary and special points. An integer is a count, and has no derivative."""

import numpy as np
from scipy import special, stats

# The distribution from Stan's parameters, values of those, and outcomes on both sides of the centre.
CONTINUOUS = {
    "normal": (stats.norm, [0.3, 1.7], [-2.0, 0.3, 4.0]),
    "std_normal": (stats.norm, [], [-1.0, 0.0, 2.0]),
    "student_t": (stats.t, [4.0, 0.3, 1.7], [-6.0, 0.3, 1.0, 9.0]),
    "cauchy": (stats.cauchy, [0.3, 1.7], [-2.0, 0.3, 4.0]),
    "double_exponential": (stats.laplace, [0.3, 1.7], [-2.0, 4.0]),
    "logistic": (stats.logistic, [0.3, 1.7], [-2.0, 0.3, 4.0]),
    "gumbel": (stats.gumbel_r, [0.3, 1.7], [-2.0, 0.3, 9.0]),
    "lognormal": (lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)), [0.3, 0.7], [0.4, 3.0]),
    "exponential": (lambda beta: stats.expon(scale=1 / beta), [1.3], [0.2, 3.0]),
    "gamma": (lambda alpha, beta: stats.gamma(alpha, scale=1 / beta), [1.0, 1.3], [0.2, 3.0]),
    "chi_square": (stats.chi2, [4.0], [1.0, 9.0]),
    "inv_gamma": (lambda alpha, beta: stats.invgamma(alpha, scale=beta), [2.5, 1.3], [0.2, 3.0]),
    "inv_chi_square": (lambda nu: stats.invgamma(nu / 2, scale=0.5), [3.0], [0.15, 2.0]),
    "scaled_inv_chi_square": (lambda nu, s: stats.invgamma(nu / 2, scale=nu * s * s / 2), [3.0, 1.2], [0.4, 3.0]),
    "weibull": (lambda alpha, sigma: stats.weibull_min(alpha, scale=sigma), [1.0, 5.0], [0.2, 5.0, 9.0]),
    "frechet": (lambda alpha, sigma: stats.invweibull(alpha, scale=sigma), [2.5, 1.3], [0.9, 6.0]),
    "rayleigh": (lambda sigma: stats.rayleigh(scale=sigma), [1.3], [0.3, 3.0]),
    "loglogistic": (lambda alpha, beta: stats.fisk(beta, scale=alpha), [1.3, 2.5], [0.4, 1.3, 3.0]),
    "pareto": (lambda y_min, alpha: stats.pareto(alpha, scale=y_min), [1.3, 2.5], [1.6, 5.0]),
    "pareto_type_2": (lambda mu, scale, alpha: stats.lomax(alpha, mu, scale), [0.3, 1.3, 2.5], [0.6, 5.0]),
    "uniform": (lambda alpha, beta: stats.uniform(alpha, beta - alpha), [-1.0, 3.0], [-0.5, 1.0, 2.0]),
    "beta": (stats.beta, [1.0, 3.0], [0.2, 0.5, 0.7]),
    "beta_proportion": (lambda mu, kappa: stats.beta(mu * kappa, (1 - mu) * kappa), [0.7, 65.0], [0.6, 0.75]),
}
DISCRETE = {
    "bernoulli": (stats.bernoulli, [0.3], [0]),
    "binomial": (stats.binom, [40, 0.3], [0, 9, 15]),
    "poisson": (stats.poisson, [3.5], [0, 2, 7]),
    "neg_binomial": (lambda alpha, beta: stats.nbinom(alpha, beta / (1 + beta)), [1.0, 0.4], [0, 1, 9]),
    "neg_binomial_2": (lambda mu, phi: stats.nbinom(phi, phi / (mu + phi)), [30.0, 30.0], [0, 29, 45]),
}


def ordered(distribution):
    return lambda k, eta, cuts: np.log(np.diff(distribution.cdf(np.r_[-np.inf, cuts, np.inf] - eta))[k - 1])


def symmetric(matrix):
    return (matrix + matrix.T) / 2


def outer(factor):
    return np.tril(factor) @ np.tril(factor).T


def lkj_corr(omega, eta):
    """For three variables, whose partial correlations are independent, and each a scaled beta."""
    (_, r12, r13), (_, _, r23), _ = matrix = symmetric(omega)
    spread = np.sqrt((1 - r12**2) * (1 - r13**2))
    partial = (r23 - r12 * r13) / spread
    off_unit_diagonal = (eta - 1) * np.log(np.linalg.det(matrix) / (spread**2 * (1 - partial**2)))
    return log_partials([r12, r13, partial], eta) - np.log(spread) + off_unit_diagonal


def log_partials(partials, eta):
    shapes = [eta + 0.5, eta + 0.5, eta]
    return stats.beta.logpdf(partials, shapes, shapes, -1, 2).sum()


def transform(constrain, coordinates=np.ravel):
    """What functions.h makes of it. The Jacobian comes from complex steps."""

    def reference(u, *bounds):
        steps = np.eye(np.size(u)).reshape(-1, *np.shape(u)) * 1e-30j
        jacobian = [coordinates(constrain(u + step, *bounds)).imag * 1e30 for step in steps]
        x = np.ravel(constrain(u, *bounds))
        return np.linalg.slogdet(jacobian)[1] + x @ np.arange(1, x.size + 1)

    return reference


def simplex(u):
    shares = 1 / (1 + np.exp(-u) * np.arange(u.size, 0, -1))
    return np.r_[shares, 1] * np.r_[1, np.cumprod(1 - shares)]


def cholesky_corr(u):
    partial = np.eye(3, dtype=u.dtype)
    partial[np.tril_indices(3, -1)] = np.tanh(u)
    return np.array([row * np.r_[1, np.cumprod(np.sqrt(1 - row[:-1] ** 2))] for row in np.tril(partial)])


def unit(theta):
    return theta / theta.sum()


THETA, LOGITS, COUNTS, CUTS = [0.2, 0.5, 0.3], [0.4, 1.5, 1.5], [3, 0, 5], [-1.0, 0.5, 2.0]
Y, MU, FREE = [0.5, -1.0, 2.0], [0.5, 0.3, -0.2], [0.4, 0.0, -1.1]
FACTOR = [[1.5, 0.0, 0.0], [0.4, 0.8, 0.0], [-0.6, 0.3, 1.2]]
COVARIANCE, CORRELATION = outer(np.array(FACTOR)), outer(cholesky_corr(np.array(FREE)))

# The function, and its arguments at each point.
OTHERS = {
    "skew_normal_lpdf": (lambda y, xi, omega, a: stats.skewnorm.logpdf(y, a, xi, omega), [[-1.0, 0.3, 1.7, 2.0]]),
    "exp_mod_normal_lpdf": (
        lambda y, mu, sigma, rate: stats.exponnorm.logpdf(y, 1 / (sigma * rate), mu, sigma),
        [[1.0, 0.3, 1.7, 0.8], [1.0, 0.3, 1.7, 10.0]],
    ),
    "von_mises_lpdf": (lambda y, mu, kappa: stats.vonmises.logpdf(y, kappa, mu), [[1.0, 0.3, 2.0], [0.3, 0.3, 25.0]]),
    "bernoulli_lpmf": (stats.bernoulli.logpmf, [[1, 0.3]]),
    "bernoulli_logit_lpmf": (lambda n, a: stats.bernoulli.logpmf(n, special.expit(a)), [[0, 0.0], [1, 0.0], [1, 2.0]]),
    "binomial_logit_lpmf": (lambda n, m, a: stats.binom.logpmf(n, m, special.expit(a)), [[0, 7, 0.0], [7, 7, -1.0]]),
    "beta_binomial_lpmf": (stats.betabinom.logpmf, [[0, 9, 1.0, 2.5], [4, 9, 40.0, 2.5]]),
    "hypergeometric_lpmf": (lambda n, draws, a, b: stats.hypergeom.logpmf(n, a + b, a, draws), [[2, 5, 7, 40]]),
    "poisson_log_lpmf": (lambda n, alpha: stats.poisson.logpmf(n, np.exp(alpha)), [[0, 0.0], [4, 1.2]]),
    "neg_binomial_2_log_lpmf": (
        lambda n, eta, phi: stats.nbinom.logpmf(n, phi, phi / (np.exp(eta) + phi)),
        [[0, 0.0, 1.0], [4, 1.2, 2.5]],
    ),
    "categorical_lpmf": (lambda n, theta: np.log(theta[n - 1]), [[2, THETA]]),
    "categorical_logit_lpmf": (lambda n, beta: special.log_softmax(beta)[n - 1], [[n, LOGITS] for n in (1, 2, 3)]),
    "ordered_logistic_lpmf": (ordered(stats.logistic), [[k, 0.5, CUTS] for k in (1, 2, 3, 4)]),
    "ordered_probit_lpmf": (ordered(stats.norm), [[k, 0.5, CUTS] for k in (1, 2, 3, 4)]),
    # SciPy asks for a simplex, so the powers of its sum are put back.
    "multinomial_lpmf": (
        lambda ns, theta: stats.multinomial.logpmf(ns, ns.sum(), unit(theta)) + ns.sum() * np.log(theta.sum()),
        [[COUNTS, THETA]],
    ),
    "dirichlet_lpdf": (
        lambda theta, alpha: stats.dirichlet.logpdf(unit(theta), alpha) + (alpha - 1).sum() * np.log(theta.sum()),
        [[THETA, [1.0, 2.5, 0.7]]],
    ),
    "multinomial_logit_lpmf": (
        lambda ns, beta: stats.multinomial.logpmf(ns, ns.sum(), special.softmax(beta)),
        [[COUNTS, LOGITS]],
    ),
    "dirichlet_multinomial_lpmf": (
        lambda ns, a: sum(stats.betabinom.logpmf(ns[i], ns[i:].sum(), a[i], a[i + 1 :].sum()) for i in (0, 1)),
        [[COUNTS, [1.0, 2.5, 0.7]]],
    ),
    "multi_normal_cholesky_lpdf": (
        lambda y, mu, factor: stats.multivariate_normal.logpdf(y, mu, outer(factor)),
        [[Y, MU, FACTOR]],
    ),
    "multi_normal_lpdf": (
        lambda y, mu, sigma: stats.multivariate_normal.logpdf(y, mu, symmetric(sigma)),
        [[Y, MU, COVARIANCE]],
    ),
    "multi_student_t_cholesky_lpdf": (
        lambda y, nu, mu, factor: stats.multivariate_t.logpdf(y, mu, outer(factor), nu),
        [[Y, 3.0, MU, FACTOR]],
    ),
    "multi_student_t_lpdf": (
        lambda y, nu, mu, sigma: stats.multivariate_t.logpdf(y, mu, symmetric(sigma), nu),
        [[Y, 70.0, MU, COVARIANCE]],
    ),
    "lkj_corr_lpdf": (lkj_corr, [[CORRELATION, 1.0], [CORRELATION, 2.5]]),
    "lkj_corr_cholesky_of_free": (
        lambda u, eta: log_partials(np.tanh(u), eta) - 2 * np.log(np.cosh(u)).sum(),
        [[FREE, 1.0], [FREE, 2.5]],
    ),
    "positive": (transform(np.exp), [[0.4]]),
    "lower_bounded": (transform(lambda u, lower: lower + np.exp(u)), [[0.4, -2.0]]),
    "upper_bounded": (transform(lambda u, upper: upper - np.exp(u)), [[0.4, -2.0]]),
    "bounded": (transform(lambda u, a, b: a + (b - a) / (1 + np.exp(-u))), [[u, -2.0, 3.0] for u in FREE]),
    "correlation": (transform(np.tanh), [[u] for u in FREE]),
    "ordered": (transform(lambda u: np.cumsum(np.r_[u[0], np.exp(u[1:])])), [[FREE]]),
    "positive_ordered": (transform(lambda u: np.cumsum(np.exp(u))), [[FREE]]),
    "simplex": (transform(simplex, lambda x: x[:-1]), [[FREE], [[0.0, 0.0]]]),
    "cholesky_corr": (transform(cholesky_corr, lambda x: x[np.tril_indices(3, -1)]), [[FREE]]),
    "lbeta": (special.betaln, [[2.0, 2.0], [30.0, 30.0], [0.4, 55.0]]),
    "log_sum_exp": (np.logaddexp, [[0.4, 0.4], [0.4, -2.0], [-2.0, 0.4]]),
    "log_sum_exp_of_sequence": (special.logsumexp, [[LOGITS]]),
    "log_diff_exp": (lambda a, b: np.log(np.exp(a) - np.exp(b)), [[0.4, -2.0]]),
    "log_mix": (
        lambda theta, a, b: special.logsumexp([a, b], b=[theta, 1 - theta]),
        [[0.5, 0.4, 0.4], [0.0, 0.4, -1.0]],
    ),
    "log1p_exp": (lambda x: np.logaddexp(0, x), [[u] for u in FREE]),
    "log1m_exp": (lambda x: np.log1p(-np.exp(x)), [[-0.3], [-2.0]]),
    "inv_logit": (special.expit, [[u] for u in FREE]),
    "log_inv_logit": (special.log_expit, [[u] for u in FREE]),
    "normal_of_sequences": (lambda y, mu, sigma: stats.norm.logpdf(y, mu, sigma).sum(), [[Y, 0.3, THETA]]),
}


def method_of(distribution, method):
    return lambda y, *parameters: getattr(distribution(*parameters), method)(y)


def one_by_one(reference):
    return lambda *columns: np.array([reference(*arguments) for arguments in zip(*columns, strict=True)])


def cases():
    """Yields a name, its reference and its arguments. A reference takes many points, along the first axis."""
    for families, density in (CONTINUOUS, "pdf"), (DISCRETE, "pmf"):
        for family, (distribution, parameters, outcomes) in families.items():
            for suffix, method in (f"l{density}", f"log{density}"), ("lcdf", "logcdf"), ("lccdf", "logsf"):
                for y in outcomes:
                    yield f"{family}_{suffix}", method_of(distribution, method), [y, *parameters]
    for name, (reference, points) in OTHERS.items():
        for arguments in points:
            yield name, one_by_one(reference), arguments
