// Reading ahead through a data matrix whose rows are short.
//
// The hardware's prefetcher follows rows that are long or far apart, each as its own stream, and software prefetches
// only slow it down. A tile of short consecutive rows is one stream read out of order, which it follows badly. There
// we fetch ahead ourselves, from four places at once, because memory serves several streams faster than one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shardgrad/simd/native.h"

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd {

// A tile's rows are read twice, for the value and for its adjoint. Each pass fetches half of a later tile, which
// keeps memory busy throughout.
enum class Pass { first, second };

class Prefetcher {
public:
  // Fetches nothing.
  Prefetcher() = default;

  // Runs ahead of `count` rows of length n, if they are short and consecutive.
  template <class T> SG_SIMD_INLINE Prefetcher(const T* const* rows, int count, std::ptrdiff_t n, Pass pass) {
    const auto first = reinterpret_cast<std::uintptr_t>(rows[0]);
    const auto last = reinterpret_cast<std::uintptr_t>(rows[count - 1]);
    const std::uintptr_t row_bytes = static_cast<std::uintptr_t>(n) * sizeof(T);
    const auto lanes = static_cast<std::uintptr_t>(count);
    const std::uintptr_t gaps = last - first - ((lanes - 1) * row_bytes);
    if (row_bytes >= long_row || gaps >= lanes * line) return;
    // While the tiles cross one block, the streams each cross their quarter of the next.
    const std::uintptr_t ahead = first + block + lead;
    next_ = (ahead / block * block) + (ahead % block / streams) + (pass == Pass::second ? 2 * stream : 0);
  }

  // To be called whenever the pass has read this many bytes.
  template <std::uintptr_t BytesRead> SG_SIMD_INLINE void advance() {
    if (next_ == 0) return;
    for (std::uintptr_t offset = 0; offset < BytesRead / streams; offset += line) {
      __builtin_prefetch(reinterpret_cast<const void*>(next_ + offset), 0, to_second_level);
      __builtin_prefetch(reinterpret_cast<const void*>(next_ + stream + offset), 0, to_second_level);
    }
    next_ += BytesRead / streams;
  }

private:
  static constexpr int to_second_level = 2;
  static constexpr std::uintptr_t line = 64;
  static constexpr std::uintptr_t long_row = 4096;
  static constexpr std::uintptr_t streams = 4;
  static constexpr std::uintptr_t stream = 65536;
  static constexpr std::uintptr_t block = streams * stream;
  static constexpr std::uintptr_t lead = 8192;

  std::uintptr_t next_ = 0;
};

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd
