// Forward-mode numbers, which share no code with the tool or its runtime. They nest, for second derivatives.
#pragma once

#include <cmath>

namespace dual {

/// Set when rounding could change the answer by much: at a near tie, or after a very large intermediate.
inline bool is_fragile = false;

inline double value_of(double x) { return x; }

template <class T> struct Dual {
  T value{}, slope{};

  Dual() = default;
  Dual(double constant) : value(constant) {}
  Dual(T value, T slope) : value(value), slope(slope) {
    for (const double part : {value_of(value), value_of(slope)})
      is_fragile |= std::isfinite(part) && std::abs(part) > 1e5;
  }
  explicit operator int() const { return static_cast<int>(value_of(value)); }
  friend double value_of(Dual x) { return value_of(x.value); }

  friend Dual operator+(Dual x, Dual y) { return {x.value + y.value, x.slope + y.slope}; }
  friend Dual operator-(Dual x, Dual y) { return {x.value - y.value, x.slope - y.slope}; }
  friend Dual operator*(Dual x, Dual y) { return {x.value * y.value, x.slope * y.value + x.value * y.slope}; }
  friend Dual operator/(Dual x, Dual y) {
    return {x.value / y.value, (x.slope - x.value / y.value * y.slope) / y.value};
  }
  Dual operator-() const { return {-value, -slope}; }
  Dual& operator+=(Dual y) { return *this = *this + y; }
  Dual& operator-=(Dual y) { return *this = *this - y; }
  Dual& operator*=(Dual y) { return *this = *this * y; }
  Dual& operator/=(Dual y) { return *this = *this / y; }
  Dual& operator++() { return *this += 1; }

  friend bool operator<(Dual x, Dual y) {
    const auto is_close = [](T a, T b) { return std::abs(value_of(a) - value_of(b)) < 1e-6; };
    // Between copies of one number, either choice gives the same answer.
    const bool is_copy = value_of(x) == value_of(y) && value_of(x.slope) == value_of(y.slope);
    is_fragile |= is_close(x.value, y.value) && !is_copy;
    return value_of(x) < value_of(y);
  }
  friend bool operator>(Dual x, Dual y) { return y < x; }
  friend bool operator<=(Dual x, Dual y) { return !(y < x); }
  friend bool operator>=(Dual x, Dual y) { return !(x < y); }

  Dual chain(T result, T derivative) const { return {result, derivative * slope}; }
};

using std::atan, std::atan2, std::cos, std::erf, std::exp, std::fabs, std::floor, std::fma, std::fmax, std::fmin,
    std::hypot, std::isfinite, std::log, std::log1p, std::pow, std::sin, std::sqrt, std::tanh;

template <class T> Dual<T> sin(Dual<T> x) { return x.chain(sin(x.value), cos(x.value)); }
template <class T> Dual<T> cos(Dual<T> x) { return x.chain(cos(x.value), -sin(x.value)); }
template <class T> Dual<T> exp(Dual<T> x) { return x.chain(exp(x.value), exp(x.value)); }
template <class T> Dual<T> log(Dual<T> x) { return x.chain(log(x.value), 1 / x.value); }
template <class T> Dual<T> log1p(Dual<T> x) { return x.chain(log1p(x.value), 1 / (1 + x.value)); }
template <class T> Dual<T> sqrt(Dual<T> x) { return x.chain(sqrt(x.value), 0.5 / sqrt(x.value)); }
template <class T> Dual<T> tanh(Dual<T> x) { return x.chain(tanh(x.value), 1 - tanh(x.value) * tanh(x.value)); }
template <class T> Dual<T> atan(Dual<T> x) { return x.chain(atan(x.value), 1 / (1 + x.value * x.value)); }
template <class T> Dual<T> erf(Dual<T> x) { return x.chain(erf(x.value), M_2_SQRTPI * exp(-x.value * x.value)); }
template <class T> Dual<T> floor(Dual<T> x) { return std::floor(value_of(x)); }
template <class T> Dual<T> fabs(Dual<T> x) { return x < 0 ? -x : x; }
template <class T> Dual<T> fmax(Dual<T> x, Dual<T> y) { return x < y ? y : x; }
template <class T> Dual<T> fmin(Dual<T> x, Dual<T> y) { return y < x ? y : x; }
template <class T> Dual<T> fma(Dual<T> x, Dual<T> y, Dual<T> z) { return x * y + z; }
template <class T> Dual<T> hypot(Dual<T> x, Dual<T> y) { return sqrt(x * x + y * y); }
template <class T> Dual<T> pow(Dual<T> x, Dual<T> y) { return exp(y * log(x)); }
template <class T> Dual<T> pow(Dual<T> x, int n) { return n == 0 ? 1 : x * pow(x, n - 1); }
template <class T> bool isfinite(Dual<T> x) { return std::isfinite(value_of(x)); }
template <class T> Dual<T> atan2(Dual<T> y, Dual<T> x) {
  return {atan2(y.value, x.value), (x.value * y.slope - y.value * x.slope) / (x.value * x.value + y.value * y.value)};
}

inline double narrow(double x) { return static_cast<float>(x); }
template <class T> Dual<T> narrow(Dual<T> x) { return {narrow(x.value), x.slope}; }

} // namespace dual
