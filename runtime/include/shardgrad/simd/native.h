// One machine vector: its width on this target, and the few operations on it that C++ operators do not give.
#pragma once

#include <shardgrad/simd/target.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// Clang fuses a multiply and an add from different expressions only where both carry this mark. GCC always may.
#if defined(__clang__)
#define SG_SIMD_ALLOW_FMA _Pragma("clang fp contract(fast)")
#else
#define SG_SIMD_ALLOW_FMA
#endif

namespace shardgrad::detail::inline SG_SIMD_TARGET {

template <class T> inline constexpr int native_lanes = SG_SIMD_BYTES / static_cast<int>(sizeof(T));

namespace simd {

template <class T, int Count> struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * Count)]] = T;
  using Unaligned [[gnu::vector_size(sizeof(T) * Count), gnu::aligned(sizeof(T))]] = T;
};

template <class T, int Count> using Vector = typename VectorOf<T, Count>::Type;
template <class T> using Native = Vector<T, native_lanes<T>>;
template <class V> using Element = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
template <class V> inline constexpr int width = static_cast<int>(sizeof(V) / sizeof(Element<V>));

template <std::size_t Bytes>
using SignedOfSize = std::conditional_t<
    Bytes == 8, std::int64_t,
    std::conditional_t<Bytes == 4, std::int32_t, std::conditional_t<Bytes == 2, std::int16_t, std::int8_t>>>;

// The integer vectors with the layout of V. A comparison gives Signed<V>, all ones where it holds.
template <class V> using Signed = Vector<SignedOfSize<sizeof(Element<V>)>, width<V>>;
template <class V> using Unsigned = Vector<std::make_unsigned_t<SignedOfSize<sizeof(Element<V>)>>, width<V>>;

template <int... I> using Indices = std::integer_sequence<int, I...>;
template <int Count> using IndicesBelow = std::make_integer_sequence<int, Count>;

template <class To, class From> SG_SIMD_INLINE To bits_as(From x) { return __builtin_bit_cast(To, x); }

template <class F, int... I> SG_SIMD_INLINE void unroll(const F& step, Indices<I...> /*indices*/) { (step(I), ...); }

// Calls step(0) to step(Count - 1). Unlike a loop, this leaves the optimiser nothing to analyse at each use.
template <int Count, class F> SG_SIMD_INLINE void unroll(const F& step) { unroll(step, IndicesBelow<Count>{}); }

template <class V, class F, int... I> SG_SIMD_INLINE V make_vector(const F& element, Indices<I...> /*indices*/) {
  return V{static_cast<Element<V>>(element(I))...};
}

// The vector {element(0), element(1), ...}.
template <class V, class F> SG_SIMD_INLINE V make_vector(const F& element) {
  return make_vector<V>(element, IndicesBelow<width<V>>{});
}

template <class V> SG_SIMD_INLINE V splat(Element<V> x) {
  return make_vector<V>([x](int) SG_SIMD_LAMBDA { return x; });
}

template <class V> SG_SIMD_INLINE V lane_numbers() {
  return make_vector<V>([](int l) SG_SIMD_LAMBDA { return l; });
}

template <class V> SG_SIMD_INLINE V load(const Element<V>* from) {
  return *reinterpret_cast<const typename VectorOf<Element<V>, width<V>>::Unaligned*>(from);
}

template <class V> SG_SIMD_INLINE void store(Element<V>* to, V x) {
  *reinterpret_cast<typename VectorOf<Element<V>, width<V>>::Unaligned*>(to) = x;
}

template <int First, class V, int... I> SG_SIMD_INLINE auto slice(V x, Indices<I...> /*indices*/) {
  return __builtin_shufflevector(x, x, (First + I)...);
}

template <int First, int Count, class V> SG_SIMD_INLINE Vector<Element<V>, Count> slice(V x) {
  return slice<First>(x, IndicesBelow<Count>{});
}

template <class V> SG_SIMD_INLINE auto low_half(V x) { return slice<0, width<V> / 2>(x); }
template <class V> SG_SIMD_INLINE auto high_half(V x) { return slice<width<V> / 2, width<V> / 2>(x); }

template <class V, int... I> SG_SIMD_INLINE auto join(V low, V high, Indices<I...> /*indices*/) {
  return __builtin_shufflevector(low, high, I...);
}

template <class V> SG_SIMD_INLINE Vector<Element<V>, 2 * width<V>> join(V low, V high) {
  return join(low, high, IndicesBelow<2 * width<V>>{});
}

// a where the mask is all ones, b where it is zero.
template <class V> SG_SIMD_INLINE V blend(Signed<V> mask, V a, V b) {
#if defined(__SSE2__) && !defined(__SSE4_2__)
  // Without a 64-bit comparison, GCC would test the mask one lane at a time.
  return bits_as<V>((mask & bits_as<Signed<V>>(a)) | (~mask & bits_as<Signed<V>>(b)));
#else
  return mask < 0 ? a : b;
#endif
}

// Bit l is set if lane l of a mask of 64-bit lanes is.
template <class V> SG_SIMD_INLINE std::uint64_t mask_bits(V mask) {
#if defined(__SSE2__)
  if constexpr (sizeof(V) == 16) {
    return static_cast<std::uint64_t>(__builtin_ia32_movmskpd(bits_as<Vector<double, width<V>>>(mask)));
#if defined(__AVX2__)
  } else if constexpr (sizeof(V) == 32) {
    return static_cast<std::uint64_t>(__builtin_ia32_movmskpd256(bits_as<Vector<double, width<V>>>(mask)));
#endif
#if defined(__AVX512F__)
  } else if constexpr (sizeof(V) == 64) {
    constexpr int less = 1;
    using Words = Vector<long long, width<V>>;
    unsigned char bits = __builtin_ia32_cmpq512_mask(bits_as<Words>(mask), Words{}, less, 0xff);
#ifndef __clang__
    asm("" : "+k"(bits)); // g++ 12 would spill one byte of the widened mask, and read back eight
#endif
    return bits;
#endif
  } else {
    return mask_bits(low_half(mask)) | (mask_bits(high_half(mask)) << (width<V> / 2));
  }
#else
  return static_cast<std::uint64_t>((mask[0] & 1) | (mask[1] & 2));
#endif
}

// a * b + c, fused wherever the target can. GCC's tuning would otherwise leave some accumulators unfused.
template <class V> SG_SIMD_INLINE V multiply_add(V a, V b, V c) {
#if defined(__FMA__) && !defined(__clang__)
  constexpr bool is_double = sizeof(Element<V>) == 8;
  if constexpr (sizeof(V) == 16 && is_double) return __builtin_ia32_vfmaddpd(a, b, c);
  if constexpr (sizeof(V) == 16 && !is_double) return __builtin_ia32_vfmaddps(a, b, c);
  if constexpr (sizeof(V) == 32 && is_double) return __builtin_ia32_vfmaddpd256(a, b, c);
  if constexpr (sizeof(V) == 32 && !is_double) return __builtin_ia32_vfmaddps256(a, b, c);
#endif
  return (a * b) + c;
}

template <class V> SG_SIMD_INLINE Element<V> sum_of(V x) {
  if constexpr (width<V> == 2) {
    return static_cast<Element<V>>(x[0] + x[1]);
  } else {
    return sum_of(low_half(x) + high_half(x));
  }
}

// Cuts a and b into blocks of Block lanes, and alternates their even (or odd) blocks: a0 b0 a2 b2 ...
template <int Block, bool Odd, class V, int... I> SG_SIMD_INLINE V interleave(V a, V b, Indices<I...> /*indices*/) {
  return __builtin_shufflevector(a, b, ((I & ~Block) + (Odd ? Block : 0) + ((I & Block) != 0 ? width<V> : 0))...);
}

template <int Block, bool Odd, class V> SG_SIMD_INLINE V interleave(V a, V b) {
  return interleave<Block, Odd>(a, b, IndicesBelow<width<V>>{});
}

// Transposes the squares that lie side by side in x[0] to x[Side - 1].
template <int Side, int Block = 1, class V> SG_SIMD_INLINE void transpose(V* x) {
  if constexpr (Block < Side) {
    unroll<Side / 2>([x](int pair) SG_SIMD_LAMBDA {
      const int row = (pair / Block * 2 * Block) + (pair % Block);
      const V upper = x[row];
      const V lower = x[row + Block];
      x[row] = interleave<Block, false>(upper, lower);
      x[row + Block] = interleave<Block, true>(upper, lower);
    });
    transpose<Side, 2 * Block>(x);
  }
}

// Lane l of the result is the sum of x[l], added in the same order for every l.
template <class V, int Count = width<V>> SG_SIMD_INLINE V sum_each(const V* x) {
  if constexpr (Count == 1) {
    return x[0];
  } else {
    const V a = sum_each<V, Count / 2>(x);
    const V b = sum_each<V, Count / 2>(x + (Count / 2));
    return interleave<Count / 2, false>(a, b) + interleave<Count / 2, true>(a, b);
  }
}

// to[l] += x[l] for every lane, where `to` may be double and x float.
template <class C, class V> SG_SIMD_INLINE void add_to(C* to, V x) {
  if constexpr (width<V> <= native_lanes<C>) {
    using Sum = Vector<C, width<V>>;
    store(to, load<Sum>(to) + __builtin_convertvector(x, Sum));
  } else {
    add_to(to, low_half(x));
    add_to(to + (width<V> / 2), high_half(x));
  }
}

} // namespace simd
} // namespace shardgrad::detail::inline SG_SIMD_TARGET
