// Loads and stores through one pointer for each lane.
#pragma once

#include <shardgrad/simd/across_lanes.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// A tile's neighbouring lanes are in this many distant runs of elements, which memory serves faster than one.
inline constexpr int tile_streams = 4;

// Integer arithmetic, because a lane that is masked off may point anywhere.
template <class U, class V> SG_SIMD_INLINE U* displaced(V* p, std::ptrdiff_t bytes) {
  return reinterpret_cast<U*>(reinterpret_cast<std::uintptr_t>(p) + static_cast<std::uintptr_t>(bytes));
}

// Calls update(p[l], value[l]) for every lane in order.
template <class T, class U, int N, class F>
SG_SIMD_INLINE void update_lanes(const F& update, const Lanes<T*, N>& p, const Lanes<U, N>& value) {
  unroll<N>([&](int l) SG_SIMD_LAMBDA { update(p[l], value[l]); });
}

template <class T, class U, int N, class F>
SG_SIMD_INLINE void update_lanes(const F& update, const Lanes<T*, N>& p, const Lanes<U, N>& value,
                                 const Lanes<bool, N>& mask) {
  if (!any(!mask)) return update_lanes(update, p, value);
  // Indexing by a variable forces a tile into memory: these copies keep that cost on this path.
  const auto targets = from_parts<T*, N>([&](int k) SG_SIMD_LAMBDA { return p.part[k]; });
  const auto values = from_parts<U, N>([&](int k) SG_SIMD_LAMBDA { return value.part[k]; });
  for (std::uint64_t pending = lane_bits(mask); pending != 0; pending &= pending - 1) {
    const int l = __builtin_ctzll(pending);
    update(targets[l], values[l]);
  }
}

} // namespace simd

template <class U, class V, int N> SG_SIMD_INLINE Lanes<U*, N> offset_by(const Lanes<V*, N>& p, std::ptrdiff_t bytes) {
  return simd::from_lanes<U*, N>([&](int l) SG_SIMD_LAMBDA { return simd::displaced<U>(p[l], bytes); });
}

template <class U, class V, int N>
SG_SIMD_INLINE Lanes<U*, N> offset_by(const Lanes<V*, N>& p, const Lanes<std::int64_t, N>& bytes) {
  return simd::from_lanes<U*, N>([&](int l) SG_SIMD_LAMBDA { return simd::displaced<U>(p[l], bytes[l]); });
}

template <class T, int N> SG_SIMD_INLINE Lanes<std::remove_const_t<T>, N> gather(const Lanes<T*, N>& p) {
  return simd::from_lanes<std::remove_const_t<T>, N>([&](int l) SG_SIMD_LAMBDA { return *p[l]; });
}

// Lanes that are masked off read a zero of ours instead of their own address, so that nothing branches.
template <class T, int N>
SG_SIMD_INLINE Lanes<std::remove_const_t<T>, N> gather(const Lanes<T*, N>& p, const Lanes<bool, N>& mask) {
  static constexpr T zero{};
  return gather(select(mask, offset_by<const T>(p, 0), Lanes<const T*, N>(&zero)));
}

// These two may be given a mask.
template <class T, int N>
SG_SIMD_INLINE void scatter(const Lanes<T*, N>& p, const Lanes<T, N>& value, const auto&... mask) {
  simd::update_lanes([](T* to, T x) SG_SIMD_LAMBDA { *to = x; }, p, value, mask...);
}

// Lanes may share an address: they are added in lane order.
template <class T, class U, int N>
SG_SIMD_INLINE void scatter_add(const Lanes<T*, N>& p, const Lanes<U, N>& value, const auto&... mask) {
  const auto add = [](T* to, U x) SG_SIMD_LAMBDA {
    if constexpr (simd::Integer<T>) __builtin_add_overflow(*to, x, to);
    else *to += static_cast<T>(x);
  };
  simd::update_lanes(add, p, value, mask...);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
