// Elliptic integrals, from the symmetric ones of Carlson, and the elliptic functions of Jacobi.
#pragma once

#include <algorithm>
#include <array>
#include <shardgrad/special/expansions.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

/// RC(1, 1 + x).
template <class T> T atan_of_root_over_root(const T& x) {
  if (std::fabs(primal(x)) < 0.1) return series<T>([&](double k) { return -x * ((2 * k - 1) / (2 * k + 1)); });
  return primal(x) > 0 ? atan(sqrt(x)) / sqrt(x) : atanh(sqrt(-x)) / sqrt(-x);
}

template <class T> struct Carlson {
  T rf, rj;
};

/// RF and RJ by duplication, given the square roots of their arguments. A root may then be a cosine, which is smooth
/// where the root of its square is not. The steps do not stop when the arguments agree, since their slopes may not.
template <class T> Carlson<T> carlson(T a, T b, T c, T p) {
  T sum = 0;
  double weight = 1;
  for (int steps_left = 14; steps_left > 0 && weight > 0; weight /= 4) {
    const T product = (p + a) * (p + b) * (p + c);
    sum += 6 * weight / product * atan_of_root_over_root((p - a) * (p - b) * (p - c) / product);
    const T ab = a + b, ac = a + c, bc = b + c;
    p = sqrt(p * p + a * b + ab * c) / 2, a = sqrt(ab * ac) / 2, b = sqrt(ab * bc) / 2, c = sqrt(ac * bc) / 2;
    const auto [least, most] = std::minmax({primal(a), primal(b), primal(c), primal(p)});
    if (!(most > 2 * least)) --steps_left;
  }
  const T mean = (a + b + c + 2 * p) / 5;
  return {3 / (a + b + c), sum + weight / (mean * mean * mean)};
}

template <class T> T ellint_rf(T x, T y, T z) { return carlson(sqrt(x), sqrt(y), sqrt(z), sqrt(x + y + z)).rf; }
template <class T> T ellint_rd(T x, T y, T z) { return carlson(sqrt(x), sqrt(y), sqrt(z), sqrt(z)).rj; }
template <class T> T ellint_rc(T x, T y) {
  return primal(y) > 0 ? ellint_rf(x, y, y) : sqrt(x / (x - y)) * ellint_rf(x - y, -y, -y);
}
template <class T> T ellint_rj(T x, T y, T z, T p) {
  if (!(primal(p) < 0)) return carlson(sqrt(x), sqrt(y), sqrt(z), sqrt(p)).rj;
  // The principal value, by way of a positive p, with z the largest.
  if (primal(x) > primal(z)) std::swap(x, z);
  if (primal(y) > primal(z)) std::swap(y, z);
  const T positive = (z * (x + y - p) - x * y) / (z - p), both = x * y - positive * p;
  const Carlson<T> r = carlson(sqrt(x), sqrt(y), sqrt(z), sqrt(positive));
  return ((positive - z) * r.rj - 3 * r.rf + 3 * sqrt(x * y * z / both) * ellint_rc(both, -positive * p)) / (z - p);
}
template <class T> T ellint_rg(T x, T y, T z) {
  if (primal(x) > primal(z)) std::swap(x, z);
  if (primal(y) > primal(z)) std::swap(y, z);
  const Carlson<T> r = carlson(sqrt(x), sqrt(y), sqrt(z), sqrt(z));
  return (z * r.rf - (x - z) * (y - z) * r.rj / 3 + sqrt(x) * sqrt(y) / sqrt(z)) / 2;
}

/// The integrals over t of 1 / sqrt(1 - m sin^2 t), and of that times sin^2 t / (1 - n sin^2 t).
template <class T> struct Legendre {
  T f, d;
};

/// The parameter m is given as 1 - m.
template <class T> Legendre<T> legendre_integrals(const T& complement, const T& n, const T& sine, const T& cosine) {
  const T s2 = sine * sine;
  const Carlson<T> r = carlson(cosine, sqrt(cosine * cosine + complement * s2), T(1), sqrt(1 - n * s2));
  return {sine * r.rf, sine * s2 * r.rj / 3};
}
template <class T> Legendre<T> complete_integrals(const T& complement, const T& n = 0) {
  return legendre_integrals(complement, n, T(1), T(0));
}
template <class T> Legendre<T> incomplete_integrals(const T& complement, const T& angle, const T& n = 0) {
  const double turns = std::round(primal(angle) / pi), sign = cos_pi(turns);
  const Legendre<T> part = legendre_integrals(complement, n, sign * sin(angle), sign * cos(angle));
  if (turns == 0) return part;
  const Legendre<T> whole = complete_integrals(complement, n);
  return {part.f + 2 * turns * whole.f, part.d + 2 * turns * whole.d};
}
template <class T> T complement_of(const T& k) { return (1 - k) * (1 + k); }
template <class T> T combined(const Legendre<T>& integrals, const T& factor) {
  return integrals.f + factor * integrals.d;
}

template <class T> T ellint_1(T k) { return complete_integrals(complement_of(k)).f; }
template <class T> T ellint_2(T k) { return combined(complete_integrals(complement_of(k)), -k * k); }
template <class T> T ellint_3(T k, T n) { return combined(complete_integrals(complement_of(k), n), n); }
template <class T> T ellint_d(T k) { return complete_integrals(complement_of(k)).d; }
template <class T> T ellint_1(T k, T angle) { return incomplete_integrals(complement_of(k), angle).f; }
template <class T> T ellint_2(T k, T angle) { return combined(incomplete_integrals(complement_of(k), angle), -k * k); }
template <class T> T ellint_3(T k, T n, T angle) {
  return combined(incomplete_integrals(complement_of(k), angle, n), n);
}
template <class T> T ellint_d(T k, T angle) { return incomplete_integrals(complement_of(k), angle).d; }
template <class T> T comp_ellint_1(T k) { return ellint_1(k); }
template <class T> T comp_ellint_2(T k) { return ellint_2(k); }
template <class T> T comp_ellint_3(T k, T n) { return ellint_3(k, n); }

template <class T> T jacobi_zeta(T k, T angle) {
  const Legendre<T> whole = complete_integrals(complement_of(k)), part = incomplete_integrals(complement_of(k), angle);
  return k * k * (whole.d / whole.f * part.f - part.d);
}
template <class T> T heuman_lambda(T k, T angle) {
  const Legendre<T> whole = complete_integrals(complement_of(k)), part = incomplete_integrals(k * k, angle);
  return 2 / pi * (whole.f * combined(part, -complement_of(k)) - k * k * whole.d * part.f);
}

/// sn, cn and dn: a Taylor series for a fraction of u, and then doublings. Unlike the arithmetic-geometric mean, both
/// are rational in k, so 0 and 1 are no special cases.
template <class T> std::array<T, 3> jacobi_functions(const T& k, const T& u) {
  const double reach = std::fabs(primal(u)) * std::fmax(1, std::fabs(primal(k)));
  if (!(reach < 1e6)) return {not_a_number, not_a_number, not_a_number};
  const int doublings = reach > 0.25 ? std::ilogb(reach) + 3 : 0;
  const T m = k * k, step = u * std::ldexp(1, -doublings);
  constexpr std::size_t terms = 22;
  std::array<T, terms> s{}, c{1}, d{1};
  T sn = 0, cn = 1, dn = 1;
  for (std::size_t n = 1; n < terms; ++n) {
    const T factor = step / static_cast<double>(n);
    for (std::size_t i = 0; i < n; ++i) {
      if (n % 2 == 1 && i % 2 == 0) s[n] += factor * c[i] * d[n - 1 - i];
      if (n % 2 == 0 && i % 2 == 1) c[n] += -factor * s[i] * d[n - 1 - i], d[n] += -factor * m * s[i] * c[n - 1 - i];
    }
    sn += s[n], cn += c[n], dn += d[n];
  }
  for (int n = 0; n < doublings; ++n) {
    const T sd = sn * dn, sc = sn * cn, scale = 1 / (cn * cn + sd * sd);
    sn = 2 * sc * dn * scale, cn = (cn * cn - sd * sd) * scale, dn = (dn * dn - m * sc * sc) * scale;
  }
  return {sn, cn, dn};
}

#define SG_JACOBI(top, bottom)                                                                                         \
  template <class T> T jacobi_##top##bottom(T k, T u) {                                                                \
    [[maybe_unused]] const T n = 1;                                                                                    \
    [[maybe_unused]] const auto [s, c, d] = jacobi_functions(k, u);                                                    \
    return top / bottom;                                                                                               \
  }
SG_JACOBI(s, n)
SG_JACOBI(c, n)
SG_JACOBI(d, n)
SG_JACOBI(n, s)
SG_JACOBI(c, s)
SG_JACOBI(d, s)
SG_JACOBI(s, c)
SG_JACOBI(n, c)
SG_JACOBI(d, c)
SG_JACOBI(s, d)
SG_JACOBI(c, d)
SG_JACOBI(n, d)
#undef SG_JACOBI
template <class T> T jacobi_elliptic(T k, T u) { return jacobi_sn(k, u); }
template <class T> T jacobi_elliptic_output_1(T k, T u) { return jacobi_cn(k, u); }
template <class T> T jacobi_elliptic_output_2(T k, T u) { return jacobi_dn(k, u); }

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
