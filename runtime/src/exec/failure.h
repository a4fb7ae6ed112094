#pragma once

#include <cstddef>
#include <exception>
#include <limits>

namespace shardgrad::detail {

/// The exception of the lowest chunk that has thrown, if any has.
struct Failure {
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
  /// Stands for the chunk when merging results throws, which any body's exception takes precedence over.
  static constexpr std::size_t while_merging = none - 1;

  std::exception_ptr error;
  std::size_t chunk = none;

  explicit operator bool() const { return error != nullptr; }

  void keep_lowest(const Failure& other) {
    if (other.chunk < chunk) *this = other;
  }

  template <class F> void guard(std::size_t guarded_chunk, F action) {
    try {
      action();
    } catch (...) {
      keep_lowest({std::current_exception(), guarded_chunk});
    }
  }
};

} // namespace shardgrad::detail
