// The Bessel and Airy functions, by their order as well as their argument.
#pragma once

#include <shardgrad/special/gamma.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

/// The hypergeometric series 0F1(; b; z).
template <class T> T bessel_series(const T& b, const T& z) {
  return series<T>([&](double k) { return z / (k * (b + (k - 1))); }, -primal(b) + 1);
}

/// J and Y of one order, which are the parts of a Hankel function.
template <class T> struct Hankel {
  T j{}, y{};

  void operator+=(const Hankel& other) { j += other.j, y += other.y; }
  friend double magnitude(const Hankel& h) { return magnitude(h.j) + magnitude(h.y); }
};

/// For an order of at most 3 / 2. It integrates exp(x sinh t - order t) along the path on which order 0 does not
/// oscillate. That has no special case for whole orders, unlike the series for Y.
template <class T> Hankel<T> hankel_integral(const T& order, const T& x) {
  if (is_constant(order) && std::fabs(primal(order)) == 0.5) {
    const T scale = sqrt(2 / (pi * x)), sine = scale * sin(x), cosine = scale * cos(x);
    return primal(order) > 0 ? Hankel<T>{sine, -cosine} : Hankel<T>{cosine, sine};
  }
  const double step = 1 / std::sqrt(64 + 5 * primal(x));
  const Hankel<T> sum = sum_outwards(0, [&](double k) {
    const double u = k * step, rise = std::sinh(u), turn = 1 / std::hypot(1, rise);
    const T length = exp(-x * (rise * turn * rise) - order * u), angle = -order * (pi / 2 + std::atan(rise));
    const T sine = sin(angle), cosine = cos(angle);
    return Hankel<T>{length * (sine + turn * cosine), length * (turn * sine - cosine)};
  });
  const T sine = sin(x) * (step / pi), cosine = cos(x) * (step / pi);
  return {sum.j * cosine - sum.y * sine, sum.j * sine + sum.y * cosine};
}

/// For x > 0.
template <class T> Hankel<T> hankel(const T& order, const T& x) {
  if (!(std::fabs(primal(order)) < most_terms)) return {not_a_number, not_a_number};
  if (primal(order) < 0) {
    const Hankel<T> h = hankel(-order, x);
    return {cos_pi(order) * h.j + sin_pi(order) * h.y, cos_pi(order) * h.y - sin_pi(order) * h.j};
  }
  const int steps = static_cast<int>(std::round(primal(order)));
  const T lowest = order - steps;
  Hankel<T> h = hankel_integral(lowest, x), next = hankel_integral(lowest + 1, x);
  for (int k = 1; k <= steps; ++k) {
    const T factor = 2 * (lowest + k) / x;
    h = std::exchange(next, {factor * next.j - h.j, factor * next.y - h.y});
  }
  if (primal(x) > primal(order) + 1) return h;
  // The recurrence has lost J, which is the smaller here. The Wronskian gives it from the ratio to its successor.
  const T ratio =
      x * continued_fraction(2 * (order + 1), [&](double k) { return std::pair(-x * x, 2 * (order + (k + 1))); });
  return {2 / (pi * x * (ratio * h.y - next.y)), h.y};
}

/// Far faster, for an order that is whole and has no derivative.
inline double bessel_of_whole_order(bool is_j, int n, double x) { return is_j ? ::jn(n, x) : ::yn(n, x); }
template <class T> Dual<T> bessel_of_whole_order(bool is_j, int n, const Dual<T>& x) {
  const T slope = (bessel_of_whole_order(is_j, n - 1, x.value) - bessel_of_whole_order(is_j, n + 1, x.value)) / 2;
  return {bessel_of_whole_order(is_j, n, x.value), or_zero(x.slope, slope)};
}
template <class T> bool is_fixed_and_whole(const T& order) {
  return is_constant(order) && is_whole(primal(order)) && std::fabs(primal(order)) < most_terms;
}

template <class T> T cyl_bessel_j(T order, T x) {
  if (is_fixed_and_whole(order)) return bessel_of_whole_order(true, Whole(order), x);
  if (primal(order) < 0 || square(primal(x)) > 4 * (primal(order) + 4)) return hankel(order, x).j;
  return scaled_power(x / 2, order, -lgamma(order + 1)) * bessel_series(order + 1, -x * x / 4);
}
template <class T> T cyl_neumann(T order, T x) {
  return is_fixed_and_whole(order) ? bessel_of_whole_order(false, Whole(order), x) : hankel(order, x).y;
}

/// Half the integral of exp(order t - x cosh t), from its peak outwards.
template <class T> T cyl_bessel_k(T order, T x) {
  const double peak = std::asinh(primal(order) / primal(x));
  const double step = 1 / std::sqrt(20 + 2.5 * std::hypot(primal(order), primal(x)));
  return step / 2 * sum_outwards(0, [&](double k) {
           const double t = peak + k * step;
           return exp(order * t - x * std::cosh(t));
         });
}
template <class T> T cyl_bessel_i(T order, T x) {
  if (is_fixed_and_whole(order)) {
    if (primal(order) < 0) return cyl_bessel_i(-order, x);
    if (primal(x) < 0) return cos_pi(order) * cyl_bessel_i(order, -x);
  }
  if (primal(order) < 0) return cyl_bessel_i(-order, x) - 2 / pi * sin_pi(order) * cyl_bessel_k(order, x);
  return scaled_power(x / 2, order, -lgamma(order + 1)) * bessel_series(order + 1, x * x / 4);
}

template <class T> T sph_bessel(Whole n, T x) {
  if (square(primal(x)) > 4 * (n + 4.0)) return sqrt(pi / (2 * x)) * hankel(T(n + 0.5), x).j;
  return scaled_power(x / 2, T(n.count), T(-lgamma(n + 1.5))) / (2 * inv_sqrtpi) *
         bessel_series(T(n + 1.5), -x * x / 4);
}
template <class T> T sph_neumann(Whole n, T x) { return sqrt(pi / (2 * x)) * hankel(T(n + 0.5), x).y; }

/// The solution of Airy's equation that has this value and slope at zero.
template <class T> T airy_series(double value, double slope, const T& x) {
  const T z = x * x * x / 9;
  return value * bessel_series(T(2.0 / 3), z) + slope * x * bessel_series(T(4.0 / 3), z);
}
inline constexpr double airy_at_zero = 0.35502805388781723926, airy_slope_at_zero = -0.25881940379280679841;
template <class T> T airy_ai(T x) {
  if (primal(x) > 2) return sqrt(x / 3) / pi * cyl_bessel_k(T(1.0 / 3), 2 * x * sqrt(x) / 3);
  if (primal(x) > -2) return airy_series(airy_at_zero, airy_slope_at_zero, x);
  const Hankel<T> h = hankel_integral(T(1.0 / 3), -2 * x * sqrt(-x) / 3);
  return sqrt(-x) / 2 * (h.j - h.y / sqrt3);
}
template <class T> T airy_bi(T x) {
  if (primal(x) > -2) return sqrt3 * airy_series(airy_at_zero, -airy_slope_at_zero, x);
  const Hankel<T> h = hankel_integral(T(1.0 / 3), -2 * x * sqrt(-x) / 3);
  return -sqrt(-x) / 2 * (h.j / sqrt3 + h.y);
}

template <class T> T cyl_bessel_j_prime(T order, T x) {
  return slope_of([&](auto at) { return cyl_bessel_j(held(order), at); }, x);
}
template <class T> T cyl_neumann_prime(T order, T x) {
  return slope_of([&](auto at) { return cyl_neumann(held(order), at); }, x);
}
template <class T> T cyl_bessel_i_prime(T order, T x) {
  return slope_of([&](auto at) { return cyl_bessel_i(held(order), at); }, x);
}
template <class T> T cyl_bessel_k_prime(T order, T x) {
  return slope_of([&](auto at) { return cyl_bessel_k(held(order), at); }, x);
}
template <class T> T sph_bessel_prime(Whole n, T x) {
  return slope_of([&](auto at) { return sph_bessel(n, at); }, x);
}
template <class T> T sph_neumann_prime(Whole n, T x) {
  return slope_of([&](auto at) { return sph_neumann(n, at); }, x);
}
template <class T> T airy_ai_prime(T x) {
  return slope_of([](auto at) { return airy_ai(at); }, x);
}
template <class T> T airy_bi_prime(T x) {
  return slope_of([](auto at) { return airy_bi(at); }, x);
}

template <class T> T cyl_bessel_j_zero(Known root, T order, Whole /*index*/) {
  return root_of(root, [](auto x, auto nu) { return cyl_bessel_j(nu, x); }, order);
}
template <class T> T cyl_neumann_zero(Known root, T order, Whole /*index*/) {
  return root_of(root, [](auto x, auto nu) { return cyl_neumann(nu, x); }, order);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
