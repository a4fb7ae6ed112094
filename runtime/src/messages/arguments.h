#pragma once

#include <shardgrad/ad/memory.h>

#include <mpi.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace shardgrad::detail {

/// Of one call of MPI. Generated code knows nothing of MPI's types, so each comes as a word.
struct CallWords {
  std::vector<std::uint64_t> words;

  template <class T> T at(std::size_t position) const { return load<T>(&words[position]); }
  template <class T> void set(std::size_t position, T value) { store(&words[position], value); }

  template <class... Parameter> int pass_to(int (*routine)(Parameter...)) const {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return routine(at<Parameter>(K)...);
    }(std::index_sequence_for<Parameter...>());
  }
};

} // namespace shardgrad::detail
