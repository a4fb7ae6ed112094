#pragma once

#include "transport/communicator.h"

#include <cstddef>
#include <exception>
#include <limits>

namespace shardgrad::detail {

/// The exception of the lowest chunk that has thrown, if any has.
struct Failure {
  /// Stands for the chunk when merging results throws, which any body's exception takes precedence over.
  static constexpr std::size_t while_merging = std::numeric_limits<std::size_t>::max();

  std::exception_ptr error;
  std::size_t chunk = 0;

  explicit operator bool() const { return error != nullptr; }

  void keep_lowest(const Failure& other) {
    if (other && (!*this || other.chunk < chunk)) *this = other;
  }

  template <class F> void guard(std::size_t guarded_chunk, F action) {
    try {
      action();
    } catch (...) {
      keep_lowest({std::current_exception(), guarded_chunk});
    }
  }
};

/// Collective, once all ranks know that some rank has failed. Even that rank throws the rebuilt exception and not its
/// own, so that every rank enters the same handler.
[[noreturn]] void throw_on_all_ranks(Communicator& comm, const Failure& mine);

} // namespace shardgrad::detail
