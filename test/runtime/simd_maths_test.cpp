// The maths on lanes against <cmath> in long double. Each test records its largest errors as properties, and
// SG_ULP_SAMPLES sets how many arguments it draws from each range.
#include "shardgrad/simd/maths.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

namespace shardgrad::detail {
namespace {

constexpr int lanes = native_lanes<double>;
template <class T> using Tile = Lanes<T, lanes>;
template <class T> using OfTiles = Tile<T> (*)(const Tile<T>&, const Tile<T>&);
using Reference = long double (*)(long double, long double);

template <class T> struct Arguments {
  std::vector<T> x;
  std::vector<T> y;
};

// Every pair of special values, then uniform draws from three ranges, then random bit patterns.
template <class T> Arguments<T> make_arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special = {
      0, 0.5, 1, 1.5, 2, 2.5, 3, 20, 88, 104, 709.5, 710, 745, 746, T(0.5) - (Limits::epsilon() / 4)};
  special.insert(special.end(), {Limits::denorm_min(), Limits::min(), Limits::epsilon(), 1 - Limits::epsilon(),
                                 Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  Arguments<T> arguments;
  const auto add = [&](T x, T y) {
    arguments.x.push_back(x);
    arguments.y.push_back(y);
  };
  for (const T x : special) {
    for (const T y : special) add(x, y), add(-x, y), add(x, -y), add(-x, -y);
  }

  const char* setting = std::getenv("SG_ULP_SAMPLES");
  const long samples = setting != nullptr ? std::atol(setting) : 2000;
  std::mt19937_64 random(1);
  const auto uniform = [&](double limit) {
    return static_cast<T>(limit * (static_cast<double>(random()) * 0x1p-63 - 1));
  };
  const auto any_number = [&] {
    const auto x = std::bit_cast<T>(static_cast<simd::SignedOfSize<sizeof(T)>>(random()));
    return std::isnan(x) ? 1 : x;
  };
  for (long i = 0; i < samples; ++i) {
    for (const double limit : {1.0, 10.0, 750.0}) {
      const T x = uniform(limit);
      add(x, uniform(10));
    }
    const T x = any_number();
    add(x, any_number());
  }
  return arguments;
}

// The function at every argument. The stride decides its lane, and which arguments share its tile.
template <class T> std::vector<T> evaluate(OfTiles<T> function, const Arguments<T>& arguments, std::size_t stride) {
  const std::size_t count = arguments.x.size();
  std::vector<T> results(count);
  for (std::size_t first = 0; first < count; ++first) {
    const std::size_t lane = (first + stride) % lanes;
    const auto tile = [&](const std::vector<T>& values) {
      return simd::from_lanes<T, lanes>([&](std::size_t l) { return values[(first + ((l ^ lane) * stride)) % count]; });
    };
    results[first] = function(tile(arguments.x), tile(arguments.y))[static_cast<int>(lane)];
  }
  return results;
}

// Infinite if NaN, an infinity or the sign of a zero is wrong.
template <class T> double error_in_ulp(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(actual)) return std::isnan(rounded) == std::isnan(actual) ? 0 : wrong;
  if (std::isinf(rounded) || exact == 0)
    return actual == rounded && std::signbit(actual) == std::signbit(rounded) ? 0 : wrong;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::fabs(actual - exact), Limits::digits - 1 - exponent));
}

template <class T> void expect_accuracy(OfTiles<T> function, Reference reference, double tolerance) {
  static const Arguments<T> arguments = make_arguments<T>();
  const std::vector<T> results = evaluate(function, arguments, 1);
  const std::vector<T> in_other_company = evaluate(function, arguments, 102);
  double worst = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double error = error_in_ulp(results[i], reference(arguments.x[i], arguments.y[i]));
    ASSERT_LE(error, tolerance) << sizeof(T) << "-byte arguments " << arguments.x[i] << ", " << arguments.y[i]
                                << " gave " << results[i];
    ASSERT_EQ(error_in_ulp(in_other_company[i], results[i]), 0) << "other lanes matter at " << arguments.x[i];
    worst = std::max(worst, error);
  }
  testing::Test::RecordProperty(sizeof(T) == 8 ? "double_ulp" : "float_ulp", std::to_string(worst));
}

// Where long double is only a double, the reference has an error of its own.
constexpr double reference_error = std::numeric_limits<long double>::digits > 53 ? 0.001 : 1;

#define TEST_ACCURACY(name, tolerance, ...)                                                                            \
  TEST(Maths, name) {                                                                                                  \
    const auto function = [](const auto& x, [[maybe_unused]] const auto& y) { return name(__VA_ARGS__); };             \
    const Reference reference = [](long double x, [[maybe_unused]] long double y) { return std::name(__VA_ARGS__); };  \
    expect_accuracy<double>(function, reference, (tolerance) + reference_error);                                       \
    expect_accuracy<float>(function, reference, (tolerance) + reference_error);                                        \
  }

// What glibc aims for in libmvec.
constexpr double library = 4;

TEST_ACCURACY(exp, library, x)
TEST_ACCURACY(exp2, library, x)
TEST_ACCURACY(expm1, library, x)
TEST_ACCURACY(log, library, x)
TEST_ACCURACY(log2, library, x)
TEST_ACCURACY(log10, library, x)
TEST_ACCURACY(log1p, library, x)
TEST_ACCURACY(cbrt, library, x)
TEST_ACCURACY(sin, library, x)
TEST_ACCURACY(cos, library, x)
TEST_ACCURACY(tan, library, x)
TEST_ACCURACY(asin, library, x)
TEST_ACCURACY(acos, library, x)
TEST_ACCURACY(atan, library, x)
TEST_ACCURACY(sinh, library, x)
TEST_ACCURACY(cosh, library, x)
TEST_ACCURACY(tanh, library, x)
TEST_ACCURACY(asinh, library, x)
TEST_ACCURACY(acosh, library, x)
TEST_ACCURACY(atanh, library, x)
TEST_ACCURACY(erf, library, x)
TEST_ACCURACY(erfc, library, x)
TEST_ACCURACY(pow, library, x, y)
TEST_ACCURACY(atan2, library, x, y)
TEST_ACCURACY(hypot, library, x, y)
TEST_ACCURACY(lgamma, 10, x)
TEST_ACCURACY(tgamma, 10, x)
TEST_ACCURACY(sqrt, 0.5, x)
TEST_ACCURACY(fdim, 0.5, x, y)
TEST_ACCURACY(fabs, 0, x)
TEST_ACCURACY(floor, 0, x)
TEST_ACCURACY(ceil, 0, x)
TEST_ACCURACY(trunc, 0, x)
TEST_ACCURACY(round, 0, x)
TEST_ACCURACY(nearbyint, 0, x)
TEST_ACCURACY(logb, 0, x)
TEST_ACCURACY(fmod, 0, x, y)
TEST_ACCURACY(remainder, 0, x, y)
TEST_ACCURACY(copysign, 0, x, y)

TEST(Maths, FminAndFmaxIgnoreNaN) {
  const Tile<double> missing(std::numeric_limits<double>::quiet_NaN());
  const Tile<double> one(1);
  const Tile<double> two(2);
  EXPECT_EQ(fmin(two, one)[0], 1);
  EXPECT_EQ(fmax(one, two)[0], 2);
  EXPECT_EQ(fmin(missing, two)[0], 2);
  EXPECT_EQ(fmin(two, missing)[0], 2);
  EXPECT_EQ(fmax(missing, one)[0], 1);
  EXPECT_EQ(fmax(one, missing)[0], 1);
}

TEST(Maths, NextafterStepsInTheLanesOwnType) {
  EXPECT_EQ(nextafter(Tile<float>(1), Tile<float>(2))[1], 1 + std::numeric_limits<float>::epsilon());
  EXPECT_EQ(nextafter(Tile<double>(1), Tile<double>(2))[1], 1 + std::numeric_limits<double>::epsilon());
}

TEST(Maths, DigammaMatchesClosedForms) {
  using namespace std::numbers;
  constexpr double at_half = -egamma - (2 * ln2);
  constexpr double at_quarter = -egamma - (pi / 2) - (3 * ln2);
  EXPECT_NEAR(digamma(1.0), -egamma, 2e-15);
  EXPECT_NEAR(digamma(0.5), at_half, 2e-15);
  EXPECT_NEAR(digamma(-0.5), at_half + 2, 2e-15);
  EXPECT_NEAR(digamma(-0.75), at_quarter + (4.0 / 3), 2e-15);
  EXPECT_NEAR(digamma(13.0), (86021.0 / 27720) - egamma, 2e-15);
  EXPECT_FLOAT_EQ(digamma(Tile<float>(0.25F))[1], static_cast<float>(at_quarter));
}

TEST(Maths, PolygammaMatchesClosedForms) {
  constexpr double pi_squared = std::numbers::pi * std::numbers::pi, apery = 1.2020569031595942854;
  EXPECT_NEAR(polygamma(1.0, 1.0), pi_squared / 6, 1e-15);
  EXPECT_NEAR(polygamma(-0.5, 1.0), (pi_squared / 2) + 4, 1e-14);
  EXPECT_NEAR(polygamma(1.0, 2.0), -2 * apery, 1e-15);
  EXPECT_NEAR(polygamma(-0.5, 2.0), 16 - (14 * apery), 1e-14);
  EXPECT_NEAR(polygamma(0.5, 3.0), pi_squared * pi_squared, 1e-13);
  EXPECT_FLOAT_EQ(polygamma(Tile<float>(0.5F), Tile<float>(1))[1], static_cast<float>(pi_squared / 2));
}

TEST(Maths, DigammaAtItsPolesAndLimits) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(digamma(0.0), -infinity);
  EXPECT_EQ(digamma(-0.0), infinity);
  EXPECT_EQ(digamma(infinity), infinity);
  EXPECT_TRUE(std::isnan(digamma(-3.0)));
  EXPECT_TRUE(std::isnan(digamma(-infinity)));
}

} // namespace
} // namespace shardgrad::detail
