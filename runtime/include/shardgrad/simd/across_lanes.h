// Operations that see a tile as a whole: numbering its lanes and reducing over them.
#pragma once

#include <shardgrad/simd/operators.h>

#include <cstddef>
#include <cstdint>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// Bit l is set if lane l is.
template <int N> SG_SIMD_INLINE std::uint64_t lane_bits(const Lanes<bool, N>& mask) {
  std::uint64_t bits = 0;
  unroll<Lanes<bool, N>::parts>(
      [&](int k) SG_SIMD_LAMBDA { bits |= mask_bits(mask.part[k]) << (k * Lanes<bool, N>::part_lanes); });
  return bits;
}

template <class T, int N> SG_SIMD_INLINE Part<T, N> sum_of_parts(const Lanes<T, N>& x) {
  return combine_parts(x, [](Part<T, N> a, Part<T, N> b) SG_SIMD_LAMBDA {
    SG_SIMD_ALLOW_FMA
    return reinterpret_cast<Part<T, N>>(wrapping(a) + wrapping(b));
  });
}

} // namespace simd

template <int N> SG_SIMD_INLINE bool any(const Lanes<bool, N>& mask) {
  return simd::mask_bits(simd::combine_parts(mask, [](auto a, auto b) SG_SIMD_LAMBDA { return a | b; })) != 0;
}

template <simd::Integer T, int N> SG_SIMD_INLINE T lane_max(const Lanes<T, N>& x) {
  const auto larger = [](auto a, auto b) SG_SIMD_LAMBDA { return a < b ? b : a; };
  const auto part = simd::combine_parts(x, larger);
  T largest = part[0];
  simd::unroll<Lanes<T, N>::part_lanes>([&](int l) SG_SIMD_LAMBDA { largest = larger(largest, part[l]); });
  return largest;
}

template <simd::Integer T, int N> SG_SIMD_INLINE T lane_sum(const Lanes<T, N>& x) {
  return static_cast<T>(simd::sum_of(simd::wrapping(simd::sum_of_parts(x))));
}

template <simd::Floating T, int N> SG_SIMD_INLINE double lane_sum(const Lanes<T, N>& x) {
  return simd::sum_of(simd::sum_of_parts(convert<double>(x)));
}

// A tile summed into one vector. The adjoint of a uniform value stays in this form until every tile is done.
template <simd::Floating T, int N> SG_SIMD_INLINE Lanes<double, native_lanes<double>> folded(const Lanes<T, N>& x) {
  SG_SIMD_ALLOW_FMA
  // A chain, unlike a tree, lets each part's last multiplication fuse with its addition.
  Lanes<T, Lanes<T, N>::part_lanes> sum;
  sum.part[0] = x.part[0];
  simd::unroll<Lanes<T, N>::parts - 1>([&](int k) SG_SIMD_LAMBDA { sum.part[0] += x.part[k + 1]; });
  Lanes<double, native_lanes<double>> wide;
  wide.part[0] = simd::sum_of_parts(convert<double>(sum));
  return wide;
}

template <class T, int N> SG_SIMD_INLINE Lanes<std::uint64_t, N> lane_numbers(const Lanes<T, N>& /*like*/) {
  return simd::from_lanes<std::uint64_t, N>([](int l) SG_SIMD_LAMBDA { return l; });
}

// Indexing by a variable forces a tile into memory. These copies keep that cost from the tile's other uses.
template <class T, int N> SG_SIMD_INLINE T extract(const Lanes<T, N>& x, std::size_t lane) {
  return simd::from_parts<T, N>([&](int k) SG_SIMD_LAMBDA { return x.part[k]; })[static_cast<int>(lane)];
}

template <class T, int N>
SG_SIMD_INLINE Lanes<T, N> insert(const Lanes<T, N>& x, std::size_t lane, std::type_identity_t<T> value) {
  if constexpr (std::is_pointer_v<T>) {
    auto copy = x;
    copy.part[lane] = value;
    return copy;
  } else {
    return select(lane_numbers(x) == Lanes<std::uint64_t, N>(lane), Lanes<T, N>(value), x);
  }
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
