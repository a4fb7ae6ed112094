#pragma once

#include <shardgrad/shardgrad.h>

#include <gtest/gtest.h>

#include <string>
#include <vector>

inline shardgrad::Options options_for(int threads, bool reproducible = false, bool check = true) {
  return {.threads = threads, .reproducible = reproducible, .check = check, .stats = false};
}

/// Runs each test under each way of cutting work into chunks.
class InEachMode : public testing::TestWithParam<shardgrad::Options> {
  shardgrad::Context context_{0, nullptr, GetParam()};
};

inline auto all_modes() { return testing::Values(options_for(1), options_for(3, false, false), options_for(2, true)); }

inline std::string mode_name(const testing::TestParamInfo<shardgrad::Options>& mode) {
  return mode.param.reproducible ? "reproducible" : mode.param.check ? "serial" : "threads_unchecked";
}

/// The message of the `Error` that `call` throws.
template <class Error> std::string message_of(shardgrad::detail::FunctionRef<void()> call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// 0, 1, ..., n - 1.
template <class T = double> std::vector<T> counting(std::size_t n) {
  std::vector<T> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = static_cast<T>(i);
  return values;
}

/// `values` on a layout that is neither even nor cut at block boundaries: rank 0 has one, the last rank the rest.
template <class T> shardgrad::Sharded<T> lopsided(const std::vector<T>& values) {
  const auto second = values.begin() + !values.empty();
  return shardgrad::from_local(std::vector<T>(shardgrad::rank() == 0 ? values.begin() : second,
                                              shardgrad::rank() + 1 == shardgrad::ranks() ? values.end() : second));
}
