#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>

/// Wall-clock seconds for one call, averaged over `calls` in a row.
template <class F> double seconds_per_call(int calls, F call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// Times a function that returns a value and its gradient, and prints the same line of JSON as peers.py.
template <class F> void report_median(F value_and_gradient) {
  auto result = value_and_gradient();
  std::array<double, 15> seconds{};
  for (double& each : seconds) each = seconds_per_call(1, [&] { result = value_and_gradient(); });
  std::ranges::sort(seconds);
  const auto& [value, gradient] = result;
  const double norm = std::sqrt(shardgrad::dot(gradient, gradient));
  if (shardgrad::rank() == 0)
    std::printf("{\"seconds\": %.6g, \"value\": %.15g, \"grad_norm\": %.15g}\n", seconds[seconds.size() / 2], value,
                norm);
}
