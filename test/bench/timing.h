#pragma once

#include <chrono>

/// Wall-clock seconds for one call, averaged over `calls` in a row.
template <class F> double seconds_per_call(int calls, F call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}
