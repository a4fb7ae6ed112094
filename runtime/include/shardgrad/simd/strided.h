// The operands of a contraction, and the product that it accumulates.
#pragma once

#include <shardgrad/simd/addresses.h>

#include <cstddef>
#include <type_traits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {

// A stride that is known to be zero.
struct Zero {
  SG_SIMD_INLINE constexpr operator std::ptrdiff_t() const { return 0; }
};

// The matrix x(i, j) = pointer[i * si + j * sj]. The pointer is one of:
//   T*            uniform: one matrix for the whole tile
//   Lanes<T, N>*  interleaved: a matrix for each lane, in a local array of tiles
//   Lanes<T*, N>  rows: a matrix for each lane, anywhere in memory
template <class Pointer, class SI, class SJ> struct Strided {
  Pointer pointer;
  SI si;
  SJ sj;
};

namespace simd {

template <class S>
concept IsZero = std::is_same_v<S, Zero>;
template <class S> using Stride = std::conditional_t<IsZero<S>, Zero, std::ptrdiff_t>;

} // namespace simd

template <class Pointer, class SI, class SJ>
Strided(Pointer, SI, SJ) -> Strided<Pointer, simd::Stride<SI>, simd::Stride<SJ>>;

namespace simd {

enum class Storage { uniform, interleaved, rows };

template <Storage Where, class T, int N> struct PointerKind {
  static constexpr Storage storage = Where;
  static constexpr int lanes = N;
  using Number = std::remove_const_t<T>;
};

template <class Pointer> struct KindOf;
template <class T> struct KindOf<T*> : PointerKind<Storage::uniform, T, 0> {};
template <class T, int N> struct KindOf<Lanes<T, N>*> : PointerKind<Storage::interleaved, T, N> {};
template <class T, int N> struct KindOf<const Lanes<T, N>*> : PointerKind<Storage::interleaved, T, N> {};
template <class T, int N> struct KindOf<Lanes<T*, N>> : PointerKind<Storage::rows, T, N> {};

template <class P>
concept Uniform = KindOf<P>::storage == Storage::uniform;
template <class P>
concept Interleaved = KindOf<P>::storage == Storage::interleaved;
template <class P>
concept Rows = KindOf<P>::storage == Storage::rows;
template <class P> using NumberOf = typename KindOf<P>::Number;

// The tile size of the operands, or 0 if all are uniform.
// NOLINTNEXTLINE(misc-redundant-expression): operands may have the same type.
template <class... P> inline constexpr int tile_lanes = (KindOf<P>::lanes | ...);

template <class P> SG_SIMD_INLINE P advance(const P& pointer, std::ptrdiff_t elements) {
  if constexpr (Rows<P>) {
    using Target = std::remove_pointer_t<typename P::Part>;
    return offset_by<Target>(pointer, elements * static_cast<std::ptrdiff_t>(sizeof(Target)));
  } else {
    return pointer + elements;
  }
}

// An interleaved array as plain numbers, N to an element.
template <class T, int N> SG_SIMD_INLINE T* numbers(Lanes<T, N>* array) { return reinterpret_cast<T*>(array); }

template <class T, int N> SG_SIMD_INLINE const T* numbers(const Lanes<T, N>* array) {
  return reinterpret_cast<const T*>(array);
}

// Which factor of a product, if any, cancels the other when it is zero. Guarded and unguarded products run through
// the same kernels in the same order, so redoing a tile with the guard leaves its finite lanes as they were.
// `where_nan` is for blocks of matrices: one that comes out NaN with no guard is made again with both.
enum class Guard { none, first, second, both, where_nan };

constexpr Guard swapped(Guard guard) {
  if (guard == Guard::none || guard == Guard::both) return guard;
  return guard == Guard::first ? Guard::second : Guard::first;
}

// sum + a * b, for numbers or vectors.
template <Guard G, class V> SG_SIMD_INLINE V add_product(V sum, V a, V b) {
  if constexpr (G == Guard::first) b = a == 0 ? V{} : b;
  if constexpr (G == Guard::second) a = b == 0 ? V{} : a;
  if constexpr (G == Guard::both) return add_product<Guard::first>(sum, b == 0 ? V{} : a, b);
  if constexpr (Floating<V>) {
    return (a * b) + sum;
  } else {
    return multiply_add(a, b, sum);
  }
}

template <Guard G, class T, int N>
SG_SIMD_INLINE Lanes<T, N> add_products(const Lanes<T, N>& sum, const Lanes<T, N>& a, const Lanes<T, N>& b) {
  return from_parts<T, N>([&](int k) SG_SIMD_LAMBDA { return add_product<G>(sum.part[k], a.part[k], b.part[k]); });
}

} // namespace simd
} // namespace shardgrad::detail::inline SG_SIMD_TARGET
