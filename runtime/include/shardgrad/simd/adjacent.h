// Gathers and scatter-adds of several adjacent numbers for each lane, such as the fields of a record. They move whole
// vectors and transpose them, where separate gathers and scatters would move one number at a time.
#pragma once

#include <shardgrad/simd/addresses.h>

#include <type_traits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// The longest run of at most `count` numbers that one vector of a part's width or less can hold.
constexpr int run_length(int count, int part_lanes) {
  int length = part_lanes;
  while (length > count) length /= 2;
  return length;
}

// The Length numbers from `offset` on of lanes 0, Length, 2 Length, ..., end to end in one vector.
template <class V, int Length, class T> SG_SIMD_INLINE V load_runs(T* const* p, int offset) {
  if constexpr (width<V> == Length) {
    return load<V>(p[0] + offset);
  } else {
    using Half = Vector<Element<V>, width<V> / 2>;
    return join(load_runs<Half, Length>(p, offset), load_runs<Half, Length>(p + width<Half>, offset));
  }
}

template <bool adds, int Length, class C, class V> SG_SIMD_INLINE void write_runs(C* const* p, int offset, V runs) {
  if constexpr (width<V> == Length) {
    if constexpr (adds) add_to(p[0] + offset, runs);
    else store(p[0] + offset, runs);
  } else {
    write_runs<adds, Length>(p, offset, low_half(runs));
    write_runs<adds, Length>(p + (width<V> / 2), offset, high_half(runs));
  }
}

template <int First, int Count, class T, int N>
SG_SIMD_INLINE void gather_from(const Lanes<T*, N>& p, Lanes<std::remove_const_t<T>, N>* values) {
  using V = Part<std::remove_const_t<T>, N>;
  constexpr int length = run_length(Count - First, width<V>);
  if constexpr (length == 1) {
    values[First] = gather(offset_by<T>(p, First * sizeof(T)));
  } else {
    unroll<N / width<V>>([&](int k) SG_SIMD_LAMBDA {
      V squares[length];
      unroll<length>([&](int r)
                         SG_SIMD_LAMBDA { squares[r] = load_runs<V, length>(p.part + (k * width<V>)+r, First); });
      transpose<length>(squares);
      unroll<length>([&](int r) SG_SIMD_LAMBDA { values[First + r].part[k] = squares[r]; });
    });
  }
  if constexpr (First + length < Count) gather_from<First + length, Count>(p, values);
}

template <bool adds, int First, int Count, class C, class T, int N>
SG_SIMD_INLINE void scatter_from(const Lanes<C*, N>& p, const Lanes<T, N>* values) {
  using V = Part<T, N>;
  constexpr int length = run_length(Count - First, width<V>);
  if constexpr (length == 1) {
    if constexpr (adds) scatter_add(offset_by<C>(p, First * sizeof(C)), values[First]);
    else scatter(offset_by<C>(p, First * sizeof(C)), values[First]);
  } else {
    unroll<N / width<V>>([&](int k) SG_SIMD_LAMBDA {
      V squares[length];
      unroll<length>([&](int r) SG_SIMD_LAMBDA { squares[r] = values[First + r].part[k]; });
      transpose<length>(squares);
      unroll<length>([&](int r)
                         SG_SIMD_LAMBDA { write_runs<adds, length>(p.part + (k * width<V>)+r, First, squares[r]); });
    });
  }
  if constexpr (First + length < Count) scatter_from<adds, First + length, Count>(p, values);
}

} // namespace simd

// values[k][l] = p[l][k].
template <class T, int N, int Count>
SG_SIMD_INLINE void gather_adjacent(const Lanes<T*, N>& p, Lanes<std::remove_const_t<T>, N> (&values)[Count]) {
  simd::gather_from<0, Count>(p, values);
}

// Lanes that are masked off are not read, and give 0.
template <class T, int N, int Count>
SG_SIMD_INLINE void gather_adjacent(const Lanes<T*, N>& p, Lanes<std::remove_const_t<T>, N> (&values)[Count],
                                    const Lanes<bool, N>& mask) {
  static constexpr T zeros[Count] = {};
  gather_adjacent(select(mask, offset_by<const T>(p, 0), Lanes<const T*, N>(zeros)), values);
}

// p[l][k] += values[k][l]. Lanes may overlap, and are added in a fixed order.
template <class C, class T, int N, int Count>
SG_SIMD_INLINE void scatter_add_adjacent(const Lanes<C*, N>& p, const Lanes<T, N> (&values)[Count]) {
  simd::scatter_from<true, 0, Count>(p, values);
}

// Lanes that are masked off add into a scratch array instead, so that nothing branches.
template <class C, class T, int N, int Count>
SG_SIMD_INLINE void scatter_add_adjacent(const Lanes<C*, N>& p, const Lanes<T, N> (&values)[Count],
                                         const Lanes<bool, N>& mask) {
  C discarded[Count] = {};
  scatter_add_adjacent(select(mask, p, Lanes<C*, N>(discarded)), values);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
