#include "functions.h"

#include <atomic>
#include <stdexcept>

template <class T> T cube(T x) { return x * x * x; }
template double cube(double);
template float cube(float);

template <int N> double power(double x) { return std::pow(x, N); }
template double power<2>(double);
template double power<5>(double);

double squares(std::span<const double> v) { return std::inner_product(v.begin(), v.end(), v.begin(), 0.0); }
double squares(const std::array<double, 2>& v) { return squares(std::span<const double>(v)); }
double length(const std::array<double, 2>& v) { return std::hypot(v[0], v[1]); }

void drift(Vector& x, double dt) {
  for (double& each : x) each += dt * std::sin(each);
}

template <class T> T rescale(std::span<T> v) {
  const T sum = squares(v);
  for (T& each : v) each /= sum;
  return sum;
}
template double rescale(std::span<double>);

void powers(double x, int& count, Vector& out, std::string& log, Vector& seen) {
  out.resize(++count);
  for (int k = 0; k < count; ++k) out[k] = std::pow(x, k + 1);
  log += std::to_string(count);
  seen.push_back(x);
}

static std::atomic<long> sines;
long sines_so_far() { return sines; }
double counted_sine(double x) {
  ++sines;
  if (x > 100) throw std::domain_error("above 100");
  return std::sin(x);
}
