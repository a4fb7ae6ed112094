// Each row is an expression in a, b, c and d, and the points at which to check it. Among them are those where the
// library takes a shortcut, and one in each branch of the formula.
#pragma once

// clang-format off
#define STANDARD_FUNCTIONS(ROW) \
  ROW(std::assoc_laguerre(4, 2, a), {1.3}, {0}) \
  ROW(std::laguerre(5, a), {0.7}, {0}) \
  ROW(std::hermite(5, a), {-0.7}, {0}) \
  ROW(std::legendre(4, a), {0.3}, {0}, {1}, {-1}) \
  ROW(std::assoc_legendre(5, 3, a), {0.3}, {0}) \
  ROW(std::assoc_legendre(4, 2, a), {-0.6}, {1}) \
  ROW(std::sph_legendre(5, 3, a) + std::sph_legendre(3, 0, a), {0.9}, {4.1}, {half_pi}) \
  ROW(std::beta(a, b), {1, 1}, {2.5, 0.7}) \
  ROW(std::comp_ellint_1(a), {0}, {-0.8}) \
  ROW(std::comp_ellint_2(a), {0}, {0.6}) \
  ROW(std::comp_ellint_3(a, b), {0, 0}, {0.5, 0.25}, {0.7, -3}) \
  ROW(std::ellint_1(a, b), {0, 0.4}, {0.5, 0}, {0.7, half_pi}, {0.7, -7.3}) \
  ROW(std::ellint_2(a, b), {0, 0.4}, {0.5, 0}, {0.7, half_pi}, {0.7, 4.1}) \
  ROW(std::ellint_3(a, b, c), {0, 0, 0.4}, {0.5, 0.3, 0}, {0.7, -0.6, half_pi}, {0.7, 0.5, 4.1}) \
  ROW(std::cyl_bessel_j(a, b), {1, 2.1}, {0, 0.5}, {2.5, 9}, {12, 10}, {3, 60}) \
  ROW(std::cyl_bessel_j(1, a) + std::cyl_bessel_j(0.0, a), {0}, {7.7}) \
  ROW(std::cyl_neumann(a, b), {1, 2.1}, {0.5, 0.3}, {4.2, 15}) \
  ROW(std::cyl_bessel_i(a, b), {1, 2.1}, {0.5, 30}) \
  ROW(std::cyl_bessel_i(1, a), {0}) \
  ROW(std::cyl_bessel_k(a, b), {1, 2.1}, {0.5, 0.1}, {0, 1}, {7.5, 30}) \
  ROW(std::sph_bessel(1, a) + std::sph_bessel(0, a), {0}, {0.4}, {11}) \
  ROW(std::sph_neumann(2, a), {0.8}, {11}) \
  ROW(std::expint(a), {1}, {-2.5}) \
  ROW(std::riemann_zeta(a), {2}, {0.5}, {-2}, {-3.3})

#define BOOST_FUNCTIONS(ROW) \
  ROW(bm::erf(a) + 2 * bm::erfc(b), {0, 0}, {-0.7, 2.5}) \
  ROW(bm::erf_inv(a), {0}, {0.5}, {-0.9}) \
  ROW(bm::erfc_inv(a), {1}, {0.2}) \
  ROW(bm::tgamma(a), {1}, {5}, {-1.5}) \
  ROW(bm::lgamma(a), {1}, {2}, {-2.5}, {300}) \
  ROW(signed_lgamma(a), {-0.5}, {2}) \
  ROW(bm::digamma(a), {1}, {-0.5}, {30}) \
  ROW(bm::trigamma(a) + bm::polygamma(3, a), {1}, {-1.4}, {30}) \
  ROW(bm::tgamma1pm1(a), {0}, {1}) \
  ROW(bm::tgamma_ratio(a, b), {3, 3}, {2.5, 6}) \
  ROW(bm::tgamma_delta_ratio(a, b), {3, 0}, {3, 2}, {500, 0.5}) \
  ROW(bm::rising_factorial(a, 3) + bm::rising_factorial(b, -2), {0, 4}, {-1, 0.5}) \
  ROW(bm::falling_factorial(a, 3), {0}, {2}, {5.5}) \
  ROW(bm::gamma_p(a, b), {1, 0.5}, {1, 4}, {3, 9}, {0.5, 2}, {2, 0}, {400, 390}) \
  ROW(bm::gamma_q(a, b), {2, 1}, {2, 60}) \
  ROW(bm::tgamma(a, b) + 2 * bm::tgamma_lower(a, b), {1, 1}, {3, 7}) \
  ROW(bm::gamma_p_derivative(a, b), {1, 1}, {3, 0}) \
  ROW(bm::gamma_p_inv(a, b) + 2 * bm::gamma_q_inv(a, b), {1, 0.5}, {4, 0.8}) \
  ROW(bm::gamma_p_inva(a, b) + 2 * bm::gamma_q_inva(a, b), {2, 0.5}) \
  ROW(bm::beta(a, b), {1, 1}, {1, 3}, {500, 0.5}) \
  ROW(bm::ibeta(a, b, c), {1, 1, 0.3}, {0.5, 0.5, 0.5}, {2, 3, 0.7}, {4, 1, 0.2}, {3, 3, 0}, {300, 200, 0.6}) \
  ROW(bm::ibetac(a, b, c) + 2 * bm::beta(a, b, c) + 4 * bm::betac(a, b, c), {1, 2, 0.3}) \
  ROW(bm::ibeta_derivative(a, b, c), {1, 1, 0.3}, {2, 3, 0.7}) \
  ROW(bm::ibeta_inv(a, b, c) + 2 * bm::ibetac_inv(a, b, c), {1, 1, 0.3}, {0.5, 0.5, 0.5}, {2, 3, 0.7}) \
  ROW(bm::ibeta_inva(a, b, c) + 2 * bm::ibetac_inva(a, b, c), {2, 0.4, 0.3}) \
  ROW(bm::ibeta_invb(a, b, c) + 2 * bm::ibetac_invb(a, b, c), {1, 0.4, 0.3}) \
  ROW(both_beta_inverses(a, b, c), {2, 3, 0.7}) \
  ROW(bm::cyl_bessel_j(a, b), {-1, 2.1}, {-2.5, 9}, {0, 1}) \
  ROW(bm::cyl_neumann(a, b), {0, 0.5}, {-2, 3}) \
  ROW(bm::cyl_bessel_i(a, b) + bm::cyl_bessel_k(a, b), {-1, 2.1}, {0, 0.5}) \
  ROW(bm::cyl_bessel_j(3, a) + bm::cyl_bessel_i(-3, a), {-2.5}, {0}) \
  ROW(bm::cyl_bessel_j_prime(a, b) + 2 * bm::cyl_neumann_prime(a, b), {1, 2.1}, {0.5, 8}) \
  ROW(bm::cyl_bessel_i_prime(a, b) + 2 * bm::cyl_bessel_k_prime(a, b), {1, 2.1}) \
  ROW(bm::sph_bessel_prime(2, a) + 2 * bm::sph_neumann_prime(1, a), {1.5}, {9}) \
  ROW(bm::cyl_bessel_j_zero(a, 2) + 2 * bm::cyl_neumann_zero(a, 1), {1}, {2.5}) \
  ROW(bm::airy_ai(a), {0}, {-1.5}, {-6}, {5}) \
  ROW(bm::airy_bi(a), {0}, {-6}, {5}) \
  ROW(bm::airy_ai_prime(a) + 2 * bm::airy_bi_prime(a), {0}, {-3}, {2.5}) \
  ROW(bm::ellint_1(a) + 2 * bm::ellint_2(a) + 4 * bm::ellint_d(a) + bm::ellint_3(a, b), {0, 0}, {0.6, 0.36}) \
  ROW(bm::ellint_d(a, b), {0, 1}, {0.6, 5}) \
  ROW(bm::ellint_rf(a, b, c), {1, 1, 1}, {0.3, 2, 2}, {0.3, 50, 4}) \
  ROW(bm::ellint_rd(a, b, c), {1, 1, 1}, {0.3, 50, 4}) \
  ROW(bm::ellint_rg(a, b, c), {1, 1, 1}, {0.3, 50, 4}) \
  ROW(bm::ellint_rj(a, b, c, d), {1, 1, 1, 1}, {0.3, 5, 4, 0.5}, {2, 4, 3, -1}) \
  ROW(bm::ellint_rc(a, b), {1, 1}, {2, -1}) \
  ROW(bm::jacobi_zeta(a, b) + 2 * bm::heuman_lambda(a, b), {0.6, 0}, {0.5, 1.1}) \
  ROW(bm::jacobi_sn(a, b) + 2 * bm::jacobi_cn(a, b) + 4 * bm::jacobi_dn(a, b), {0.5, 0}, {1, 0.7}, {0.6, 9}, {0, 2}) \
  ROW(bm::jacobi_sc(a, b) + 2 * bm::jacobi_nd(a, b) + 4 * bm::jacobi_ds(a, b), {0.5, 0.8}) \
  ROW(all_jacobi_functions(a, b), {0.5, 0.8}) \
  ROW(bm::zeta(a), {0}, {3}, {-1}, {40}) \
  ROW(bm::expint(a) + 2 * bm::expint(1, a) + 4 * bm::expint(3, a), {0.4}, {1}, {7}) \
  ROW(bm::lambert_w0(a) + 2 * bm::lambert_w0_prime(a), {0}, {-0.2}, {50}) \
  ROW(bm::lambert_wm1(a) + bm::lambert_wm1_prime(a), {-0.2}) \
  ROW(bm::owens_t(a, b), {0, 0.5}, {0.7, 0}, {0.7, 1}, {-1.5, -8}) \
  ROW(bm::hypergeometric_0F1(a, b), {1, 0}, {2.5, -30}, {-1.5, 2}) \
  ROW(bm::hypergeometric_1F0(a, b), {0, 0.3}, {1.5, 0}) \
  ROW(bm::hypergeometric_1F1(a, b, c), {1, 1, 0.5}, {0, 2, 1}, {-2, 1.5, 3}, {1.5, 2.5, 0}, {1, 2, -30}) \
  ROW(bm::legendre_p(3, a) + bm::legendre_p(4, 1, a) + bm::legendre_p(-4, -1, a), {0}, {0.4}) \
  ROW(bm::legendre_q(3, a) + bm::legendre_p_prime(4, a), {0}, {0.4}) \
  ROW(bm::laguerre(3, a) + bm::laguerre(3, 2, a) + bm::hermite(3, a), {0}, {1.4}) \
  ROW(bm::chebyshev_t(4, a) + bm::chebyshev_u(3, a) + bm::chebyshev_t_prime(3, a), {0}, {1}, {-1.7}) \
  ROW(bm::gegenbauer(4, a, b) + bm::jacobi(3, a, c, b), {1, 0, 0}, {0.5, 0.3, 2}) \
  ROW(bm::spherical_harmonic_r(3, 1, a, b) + 2 * bm::spherical_harmonic_i(4, -3, a, b), {0.7, 0}, {4, 1.1}) \
  ROW(bm::log1p(a) + 2 * bm::expm1(a) + 4 * bm::sqrt1pm1(a), {0}, {2}) \
  ROW(bm::log1pmx(a), {0}, {0.1}, {2}) \
  ROW(bm::powm1(a, b), {1, 2}, {2, 0}) \
  ROW(bm::cbrt(a) + bm::hypot(a, b), {-8, 0}, {1, 2}) \
  ROW(bm::asinh(a) + 2 * bm::atanh(a) + bm::acosh(b), {0, 2}) \
  ROW(bm::sin_pi(a) + 2 * bm::cos_pi(a), {0}, {0.5}, {1}, {-2.3}) \
  ROW(bm::sinc_pi(a) + 2 * bm::sinhc_pi(a), {0}, {3}) \
  ROW(bm::pow<5>(a) + bm::pow<-2>(a), {-1.3}) \
  ROW(a * bm::round(a) + bm::copysign(a, b) + a * bm::sign(b) * bm::factorial<double>(3), {2.3, -1}) \
  ROW(std::log(pdf(bm::non_central_chi_squared(a, b), c)), {4, 600, 8}) \
  ROW(bm::gamma_p(a, b, Lenient()), {2, 1})

// Here a and b are the argument of pdf and cdf, and a probability. The parameters are c, d and e.
#define DISTRIBUTIONS(ROW) \
  ROW(bm::normal(c, d), {0.3, 0.5, 0.3, 1}, {-4, 0.1, 1, 2}) \
  ROW(bm::lognormal(c, d), {1, 0.5, 0, 1}) \
  ROW(bm::skew_normal(c, d, e), {0.3, 0.5, 0.3, 1, 0}, {1, 0.2, 0.3, 2, 1}) \
  ROW(bm::inverse_gaussian(c, d), {1, 0.5, 1, 2}) \
  ROW(bm::cauchy(c, d), {0.3, 0.5, 0.3, 1}, {-4, 0.1, 1, 2}) \
  ROW(bm::logistic(c, d), {0.3, 0.5, 0.3, 1}, {-4, 0.1, 1, 2}) \
  ROW(bm::laplace(c, d), {2, 0.7, 0.3, 1}, {-4, 0.1, 1, 2}) \
  ROW(bm::extreme_value(c, d), {0.3, 0.5, 0.3, 2}) \
  ROW(bm::exponential(c), {0.3, 0.5, 1}) \
  ROW(bm::weibull(c, d), {2, 0.5, 1, 2}, {1, 0.2, 2, 3}) \
  ROW(bm::rayleigh(c), {1, 0.5, 2}) \
  ROW(bm::pareto(c, d), {3, 0.5, 1, 2}) \
  ROW(bm::uniform(c, d), {0.5, 0.5, 0, 2}, {3, 0.2, 0, 2}) \
  ROW(bm::triangular(c, d, e), {0.5, 0.1, 0, 1, 3}, {2, 0.7, 0, 1, 3}) \
  ROW(bm::arcsine(c, d), {1, 0.5, 0, 2}, {0.4, 0.8, 0, 2}) \
  ROW(bm::gamma_distribution<>(c, d), {1, 0.5, 1, 1}, {9, 0.2, 3, 2}) \
  ROW(bm::chi_squared(c), {1, 0.5, 2}) \
  ROW(bm::inverse_gamma(c, d), {1, 0.5, 2, 1}) \
  ROW(bm::inverse_chi_squared(c), {1, 0.5, 4}) \
  ROW(bm::beta_distribution<>(c, d), {0.5, 0.5, 1, 1}, {0.7, 0.2, 2, 3}) \
  ROW(bm::students_t(c), {0, 0.5, 1}, {-3, 0.1, 2}, {0.5, 0.8, 4}, {1, 0.3, 1000}) \
  ROW(bm::fisher_f(c, d), {1, 0.5, 2, 2}, {3, 0.2, 5, 8}) \
  ROW(bm::poisson(c), {0, 0.4, 2}, {3, 0.8, 2}) \
  ROW(RealPoisson(c), {2.5, 0.4, 2}) \
  ROW(bm::binomial(c, d), {0, 0.4, 10, 0.3}, {4, 0.8, 10, 0.5}) \
  ROW(bm::negative_binomial(c, d), {0, 0.4, 1, 0.3}, {4, 0.75, 3, 0.5}) \
  ROW(bm::geometric(c), {0, 0.6, 0.3}, {4, 0.8, 0.5}) \
  ROW(bm::non_central_chi_squared(c, d), {1, 0.5, 2, 0}, {30, 0.2, 3, 10}) \
  ROW(bm::non_central_beta(c, d, e), {0.5, 0.5, 1, 1, 0}, {0.8, 0.2, 2, 3, 4}) \
  ROW(bm::non_central_f(c, d, e), {1, 0.5, 2, 4, 3}) \
  ROW(bm::non_central_t(c, d), {0, 0.5, 3, 0}, {2.5, 0.2, 5, 1})
// clang-format on
