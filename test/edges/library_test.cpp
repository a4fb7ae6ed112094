// Values against the library's, and slopes against closed forms in long double, on the edges of each type's range.
#include "library.sg.h"

#include <gtest/gtest.h>

#include <span>

namespace library {
namespace {

using Wide = long double;
template <class T> using Range = numeric_limits<T>;
template <class T> class Library : public testing::Test {};
using Precisions = testing::Types<double, float>;
TYPED_TEST_SUITE(Library, Precisions);

template <class T> vector<T> with_signs(initializer_list<T> sizes) {
  vector<T> values{Range<T>::quiet_NaN()};
  for (const T size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

template <class T> vector<T> edge_values() {
  const T near_overflow = log(Range<T>::max()) + T(0.5);
  return with_signs<T>({0, Range<T>::denorm_min(), Range<T>::min(), T(1e-10), T(0.3), T(0.5), 1, 2, T(5.3), 15, 243,
                        near_overflow, 1000, T(1e18), Range<T>::max() / T(1.25), Range<T>::infinity()});
}

template <class T> bool is_ordinary(T x) { return x == 0 || isnormal(x); }

/// Zeros and infinities must have the same sign.
template <class T> bool is_close(T actual, T expected, T tolerance) {
  if (isnan(expected)) return isnan(actual);
  if (actual == expected) return signbit(actual) == signbit(expected);
  return isfinite(expected) && fabs(actual - expected) <= tolerance;
}

/// A slope within the range must be accurate. One beyond it must not look moderate.
template <class T> bool is_slope(Wide actual, Wide expected, Wide size, Wide relative) {
  if (isnan(size)) return true;
  if (size > Range<T>::max() / 4) return !(fabs(actual - expected) > size / 2) || !(fabs(actual) < Range<T>::max() / 8);
  return fabs(actual - expected) <= relative * size + 4 * Range<T>::min();
}

Wide digamma_by_differences(Wide x) {
  if (x < 0 && (x == floor(x) || x < -100)) return NAN;
  const Wide step = x < -1 ? 1e-7L : 1e-7L * fabs(x);
  return (lgamma(x + step) - lgamma(x - step)) / (2 * step);
}

template <class T> array<Wide, 2> slopes(RealFunction function, Wide x, Wide y) {
#define AS_CASE(name, expression, by_x, by_y)                                                                          \
  case RealFunction::name: return {static_cast<Wide>(by_x), static_cast<Wide>(by_y)};
  switch (function) { REAL_FUNCTIONS(AS_CASE) EXACT_FUNCTIONS(AS_CASE) }
#undef AS_CASE
  return {};
}

#define AS_TEXT(name, ...) #name,

template <class T> void expect_real_functions(size_t stride, size_t at_once) {
  size_t seen = 0;
  Triples<T> points;
  for (const T x : edge_values<T>())
    for (const T y : edge_values<T>())
      if (seen++ % stride == 0) points.push_back({x, y, -x * y});
  int number = 0;
  for (const string name : {REAL_FUNCTIONS(AS_TEXT) EXACT_FUNCTIONS(AS_TEXT)}) {
    const auto function = static_cast<RealFunction>(number++);
    vector<T> values;
    Triples<T> gradients;
    while (values.size() < points.size()) {
      const auto some = span(points).subspan(values.size(), min(at_once, points.size() - values.size()));
      const auto recorded = at_each_vjp(function, Triples<T>(some.begin(), some.end()));
      ranges::copy(recorded.value, back_inserter(values));
      ranges::copy(recorded.pullback(vector<T>(some.size(), 1)).d_points, back_inserter(gradients));
    }
    const Wide relative = max<Wide>(2000 * Range<T>::epsilon(), name.ends_with("gamma") ? 1e-9 : 0);
    for (size_t i = 0; i < points.size(); ++i) {
      const auto [x, y, z] = points[i];
      const T value = real_function(function, x, y, z);
      const T ulp = function < RealFunction::fabs ? max(Range<T>::epsilon() * fabs(value), Range<T>::denorm_min()) : 0;
      bool is_right = is_close(values[i], value, 10 * ulp);
      const array<Wide, 2> expected = slopes<T>(function, x, y);
      // A power's slope may underflow with it, and has no sign once every exponent is even.
      const bool is_lost = function == RealFunction::pow && (!isnormal(value) || (x < 0 && y - 1 == y));
      if (is_ordinary(x) && is_ordinary(y) && isfinite(value) && !is_lost)
        for (const int k : {0, 1}) is_right &= is_slope<T>(gradients[i][k], expected[k], fabs(expected[k]), relative);
      if (is_right) continue;
      ADD_FAILURE() << name << " at " << x << ", " << y << " is " << values[i] << " for " << value << ", with slopes "
                    << gradients[i][0] << ", " << gradients[i][1] << " for " << expected[0] << ", " << expected[1];
      break;
    }
  }
}

TYPED_TEST(Library, RealFunctionsInTiles) { expect_real_functions<TypeParam>(1, numeric_limits<size_t>::max()); }

// Three elements do not fill a tile. Each call takes time, so this has fewer points.
TYPED_TEST(Library, RealFunctionsInThePlainBody) { expect_real_functions<TypeParam>(7, 3); }

using WideComplex = complex<Wide>;

WideComplex asin_slope(WideComplex z) { return 1.0L / (sqrt(WideComplex(1 - z.real(), -z.imag())) * sqrt(1.0L + z)); }

WideComplex derivative(ComplexFunction function, WideComplex z, WideComplex w) {
  const WideComplex r = complex_function(function, z, w);
#define AS_CASE(name, expression, by_z)                                                                                \
  case ComplexFunction::name: return by_z;
  switch (function) { COMPLEX_FUNCTIONS(AS_CASE) }
#undef AS_CASE
  return {};
}

template <class T> testing::AssertionResult is_right_at(ComplexFunction function, complex<T> z, complex<T> w) {
  const auto recorded = complex_function_vjp(function, z, w);
  const complex<T> value = complex_function(function, z, w);
  const bool is_power = function == ComplexFunction::pow || function == ComplexFunction::real_pow;
  const T relative = (is_power ? 4000 : 16) * Range<T>::epsilon();
  const auto finite_size = [](T part) { return isfinite(part) ? fabs(part) : 0; };
  const T tolerance = relative * max(finite_size(value.real()), finite_size(value.imag())) + 4 * Range<T>::denorm_min();
  // An infinite or NaN argument leaves the sign of some results open.
  const bool is_finite = isfinite(z.real()) && isfinite(z.imag());
  const auto agree = [&](T actual, T expected) {
    return is_finite ? is_close(actual, expected, tolerance) : is_close(fabs(actual), fabs(expected), tolerance);
  };
  if (!agree(recorded.value.real(), value.real()) || !agree(recorded.value.imag(), value.imag()))
    return testing::AssertionFailure() << "the value is " << recorded.value << ", not " << value;
  if (!is_finite || !isnormal(abs(value)) || (z != T(0) && !isnormal(abs(z)))) return testing::AssertionSuccess();

  const WideComplex expected = derivative(function, z, w);
  const complex<T> of_real = recorded.pullback({1, 0}).d_z, of_imaginary = recorded.pullback({0, 1}).d_z;
  if (abs(expected) > 1e15 && !isfinite(abs(of_real) + abs(of_imaginary)) && abs(value) < 10)
    return testing::AssertionSuccess(); // a branch point
  const array<Wide, 4> actual{of_real.real(), -of_real.imag(), of_imaginary.imag(), of_imaginary.real()};
  for (size_t k = 0; k < actual.size(); ++k)
    if (!is_slope<T>(actual[k], k % 2 == 0 ? expected.real() : expected.imag(), abs(expected), 16 * relative))
      return testing::AssertionFailure() << "the slopes are " << of_real << of_imaginary << ", not " << expected;
  return testing::AssertionSuccess();
}

TYPED_TEST(Library, ComplexFunctions) {
  using T = TypeParam;
  const T huge = Range<T>::max() / T(1.25);
  int number = 0;
  for (const string name : {COMPLEX_FUNCTIONS(AS_TEXT)}) {
    const auto function = static_cast<ComplexFunction>(number++);
    vector<complex<T>> others{{T(0.7), T(-1.3)}};
    if (name == "divide") others.insert(others.end(), {{huge, huge}, {0, 0}, {-2, 0}, {Range<T>::infinity(), 1}});
    if (name == "pow") others.insert(others.end(), {{2, 0}});
    [&] {
      for (const complex<T>& w : others)
        for (const T x : edge_values<T>())
          for (const T y : edge_values<T>())
            ASSERT_TRUE(is_right_at(function, complex<T>(x, y), w)) << name << " of " << complex<T>(x, y) << ", " << w;
    }();
  }
}

TYPED_TEST(Library, ComplexPowersOfZero) {
  using Complex = complex<TypeParam>;
  for (const ComplexFunction function : {ComplexFunction::pow, ComplexFunction::real_pow}) {
    const auto slope = [&](TypeParam power) {
      return complex_function_vjp(function, Complex(), Complex(power)).pullback({1, 0}).d_z;
    };
    EXPECT_EQ(slope(1), Complex(1));
    for (const TypeParam power : {1.5F, 2.0F, 3.0F}) EXPECT_EQ(slope(power), Complex());
    EXPECT_FALSE(isfinite(abs(slope(0.5))));
  }
}

} // namespace
} // namespace library
