#pragma once

#include "../runtime/modes.h"

#include <cmath>
#include <span>

namespace sg = shardgrad;
using Reals = std::vector<double>;

/// Every test has two threads on each rank, and runs once in each of these modes.
inline auto threaded_modes() { return testing::Values(options_for(2), options_for(2, true, true)); }

inline std::string threaded_mode_name(const testing::TestParamInfo<sg::Options>& mode) {
  return mode.param.reproducible ? "reproducible_and_check" : "default";
}

/// Numbers in [-1, 1] with no pattern that a tile could line up with.
inline Reals wavy(std::size_t n, double phase = 0.3) {
  Reals values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = std::sin(phase + 0.7 * static_cast<double>(i * i));
  return values;
}

inline sg::Rows<double> rows_of(const Reals& values, std::size_t cols) {
  return sg::make_rows<double>(values.size() / cols, cols, [&](std::size_t i, std::span<double> row) {
    for (std::size_t j = 0; j < cols; ++j) row[j] = values[i * cols + j];
  });
}

inline testing::AssertionResult near(const Reals& actual, const Reals& expected) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " numbers, not " << expected.size();
  for (std::size_t i = 0; i < actual.size(); ++i)
    if (!(std::abs(actual[i] - expected[i]) <= 1e-11 * (1 + std::abs(expected[i]))))
      return testing::AssertionFailure() << "number " << i << " is " << actual[i] << ", not " << expected[i];
  return testing::AssertionSuccess();
}

inline testing::AssertionResult near(double actual, double expected) { return near(Reals{actual}, Reals{expected}); }

/// A least-squares problem, and its answer from serial loops.
struct Regression {
  static constexpr std::size_t cols = 11;
  Reals w = wavy(cols, 1), X, y;
  double value = 0;
  Reals d_w = Reals(cols);

  explicit Regression(std::size_t n, double phase = 2) : X(wavy(n * cols, phase)), y(wavy(n, phase + 1)) {
    for (std::size_t i = 0; i < n; ++i) {
      double residual = -y[i];
      for (std::size_t j = 0; j < cols; ++j) residual += w[j] * X[i * cols + j];
      value += residual * residual;
      for (std::size_t j = 0; j < cols; ++j) d_w[j] += 2 * residual * X[i * cols + j];
    }
  }

  sg::Rows<double> rows() const { return rows_of(X, cols); }
  sg::Sharded<double> targets() const { return sg::shard(y); }
};
