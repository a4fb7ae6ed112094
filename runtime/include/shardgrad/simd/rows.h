// A loop in which each lane walks along a row of its own. The entries move a block at a time, as whole vectors.
#pragma once

#include <shardgrad/simd/adjacent.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

/// As in lib/Target/Simd/JoinRows.cpp.
inline constexpr std::size_t row_block = 8;

/// Calls `move.operator()<length>(first)` for runs that make up a block of `count` entries.
SG_SIMD_INLINE void in_runs(std::size_t count, const auto& move) {
  if (count == row_block) return move.template operator()<row_block>(0);
  if ((count & 4) != 0) move.template operator()<4>(0);
  if ((count & 2) != 0) move.template operator()<2>(count & 4);
  if ((count & 1) != 0) move.template operator()<1>(count & 6);
}

template <class T, int N>
[[gnu::noinline]] void gather_block(const Lanes<T*, N>& rows, std::size_t first, std::size_t count,
                                    Lanes<T, N>* block) {
  in_runs(count, [&]<int length>(std::size_t k) SG_SIMD_LAMBDA {
    gather_from<0, length>(offset_by<T>(rows, static_cast<std::ptrdiff_t>((first + k) * sizeof(T))), block + k);
  });
}

template <bool adds, class T, int N>
[[gnu::noinline]] void scatter_block(const Lanes<T*, N>& rows, std::size_t first, std::size_t count,
                                     const Lanes<T, N>* block) {
  in_runs(count, [&]<int length>(std::size_t k) SG_SIMD_LAMBDA {
    scatter_from<adds, 0, length>(offset_by<T>(rows, static_cast<std::ptrdiff_t>((first + k) * sizeof(T))), block + k);
  });
}

/// Where entry `j` of `count` lies in its block.
struct InBlock {
  std::size_t first, length, position;

  SG_SIMD_INLINE InBlock(std::size_t j, std::size_t count)
      : first(j - j % row_block), length(count - first < row_block ? count - first : row_block), position(j - first) {}
  SG_SIMD_INLINE bool is_at_end(bool upper) const { return position == (upper ? length - 1 : 0); }
};

/// Lanes that are masked off have `spare` for the block that begins at entry `first`.
template <class T, int N>
SG_SIMD_INLINE Lanes<T*, N> or_spare(const Lanes<T*, N>& rows, std::size_t first, T* spare,
                                     const Lanes<bool, N>& mask) {
  return select(mask, rows, Lanes<T*, N>(displaced<T>(spare, -static_cast<std::ptrdiff_t>(first * sizeof(T)))));
}

} // namespace simd

/// Gives entry `j` of each row. The loop visits all `count` in turn, and leaves `block` alone.
template <bool goes_down, class T, int N>
SG_SIMD_INLINE Lanes<T, N> read_row(const Lanes<T*, N>& rows, Lanes<T, N>* block, std::size_t j, std::size_t count,
                                    const auto&... mask) {
  const simd::InBlock at(j, count);
  if (at.is_at_end(goes_down)) {
    [[maybe_unused]] T zeros[simd::row_block] = {};
    if (!(any(!mask) || ...)) simd::gather_block(rows, at.first, at.length, block);
    else (simd::gather_block(simd::or_spare(rows, at.first, zeros, mask), at.first, at.length, block), ...);
  }
  return block[at.position];
}

/// The same for storing or adding, which has happened when the loop ends.
template <bool goes_down, bool adds, class T, int N>
SG_SIMD_INLINE void write_row(const Lanes<T*, N>& rows, Lanes<T, N>* block, std::size_t j, std::size_t count,
                              const Lanes<T, N>& value, const auto&... mask) {
  const simd::InBlock at(j, count);
  simd::unroll<Lanes<T, N>::parts>([&](int k) SG_SIMD_LAMBDA { block[at.position].part[k] = value.part[k]; });
  if (!at.is_at_end(!goes_down)) return;
  [[maybe_unused]] T discarded[simd::row_block] = {};
  if (!(any(!mask) || ...)) simd::scatter_block<adds>(rows, at.first, at.length, block);
  else (simd::scatter_block<adds>(simd::or_spare(rows, at.first, discarded, mask), at.first, at.length, block), ...);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
