// Arithmetic, comparison, selection and conversion, lane by lane. Lanes that are masked off hold anything, so no
// value other than a zero integer divisor is undefined behaviour.
#pragma once

#include <shardgrad/simd/lanes.h>
#include <shardgrad/simd/slopes.h>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// Integers are added, multiplied and negated as unsigned, which wraps.
template <class V> SG_SIMD_INLINE auto wrapping(V x) {
  if constexpr (Integer<Element<V>>) {
    return bits_as<Unsigned<V>>(x);
  } else {
    return x;
  }
}

// Dividing the lowest integer by -1 traps, so such lanes divide by 1.
template <class V> SG_SIMD_INLINE V safe_divisor(V b) {
  if constexpr (std::is_signed_v<Element<V>>) {
    return b == -1 ? splat<V>(1) : b;
  } else {
    return b;
  }
}

template <class V> SG_SIMD_INLINE V divide(V a, V b) {
  if constexpr (Integer<Element<V>> && std::is_signed_v<Element<V>>) {
    return b == -1 ? bits_as<V>(-wrapping(a)) : a / safe_divisor(b);
  } else {
    return a / b;
  }
}

template <class V> SG_SIMD_INLINE V shift_count(V b) { return b & splat<V>((8 * sizeof(Element<V>)) - 1); }

template <class T, int N> SG_SIMD_INLINE Lanes<std::int64_t, N> addresses(const Lanes<T*, N>& p) {
  return from_lanes<std::int64_t, N>([&](int l) SG_SIMD_LAMBDA { return reinterpret_cast<std::intptr_t>(p[l]); });
}

// Applies a comparison of vectors to every part, and widens the result into a mask.
template <class T, int N, class F>
SG_SIMD_INLINE Lanes<bool, N> compare(const Lanes<T, N>& a, const Lanes<T, N>& b, const F& holds) {
  if constexpr (std::is_pointer_v<T>) {
    return compare(addresses(a), addresses(b), holds);
  } else if constexpr (std::is_same_v<T, bool>) {
    return from_parts<bool, N>([&](int k)
                                   SG_SIMD_LAMBDA { return bits_as<Part<T, N>>(holds(-a.part[k], -b.part[k])); });
  } else {
    using Flag = std::conditional_t<sizeof(T) == 8, bool, SignedOfSize<sizeof(T)>>;
    const auto flags =
        from_parts<Flag, N>([&](int k) SG_SIMD_LAMBDA { return bits_as<Part<Flag, N>>(holds(a.part[k], b.part[k])); });
    if constexpr (sizeof(T) == 8) {
      return flags;
    } else {
      return cast<bool>(flags);
    }
  }
}

// Makes every lane, NaN included, a value that the integer type U can hold after truncation.
template <class U, class T, int N> SG_SIMD_INLINE Lanes<T, N> representable_in(const Lanes<T, N>& x) {
  using V = Part<T, N>;
  constexpr T lowest = static_cast<T>(std::numeric_limits<U>::min());
  constexpr T past_highest = 2 * static_cast<T>(std::uint64_t{1} << (std::numeric_limits<U>::digits - 1));
  return from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {
    const V raised = x.part[k] < lowest ? splat<V>(lowest) : x.part[k];
    return raised < past_highest ? raised : V{};
  });
}

} // namespace simd

// Defines a binary operator from an expression in the parts x and y.
#define SG_SIMD_OPERATOR(op, condition, expression)                                                                    \
  template <class T, int N>                                                                                            \
    requires(condition)                                                                                                \
  SG_SIMD_INLINE Lanes<T, N> operator op(const Lanes<T, N>& a, const Lanes<T, N>& b) {                                 \
    return simd::from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {                                                          \
      SG_SIMD_ALLOW_FMA                                                                                                \
      const auto x = a.part[k];                                                                                        \
      const auto y = b.part[k];                                                                                        \
      return reinterpret_cast<simd::Part<T, N>>(expression);                                                           \
    });                                                                                                                \
  }

SG_SIMD_OPERATOR(+, simd::Number<T>, simd::wrapping(x) + simd::wrapping(y))
SG_SIMD_OPERATOR(-, simd::Number<T>, simd::wrapping(x) - simd::wrapping(y))
SG_SIMD_OPERATOR(*, simd::Number<T>, simd::wrapping(x) * simd::wrapping(y))
SG_SIMD_OPERATOR(/, simd::Number<T>, simd::divide(x, y))
SG_SIMD_OPERATOR(%, simd::Integer<T>, x % simd::safe_divisor(y))
SG_SIMD_OPERATOR(<<, simd::Integer<T>, simd::wrapping(x) << simd::wrapping(simd::shift_count(y)))
SG_SIMD_OPERATOR(>>, simd::Integer<T>, x >> simd::shift_count(y))
SG_SIMD_OPERATOR(&, std::is_integral_v<T>, (x & y))
SG_SIMD_OPERATOR(|, std::is_integral_v<T>, x | y)
SG_SIMD_OPERATOR(^, std::is_integral_v<T>, x ^ y)
#undef SG_SIMD_OPERATOR

#define SG_SIMD_COMPARISON(op)                                                                                         \
  template <class T, int N> SG_SIMD_INLINE Lanes<bool, N> operator op(const Lanes<T, N>& a, const Lanes<T, N>& b) {    \
    return simd::compare(a, b, [](auto x, auto y) SG_SIMD_LAMBDA { return x op y; });                                  \
  }

SG_SIMD_COMPARISON(==)
SG_SIMD_COMPARISON(!=)
SG_SIMD_COMPARISON(<)
SG_SIMD_COMPARISON(<=)
SG_SIMD_COMPARISON(>)
SG_SIMD_COMPARISON(>=)
#undef SG_SIMD_COMPARISON

template <simd::Number T, int N> SG_SIMD_INLINE Lanes<T, N> operator-(const Lanes<T, N>& x) {
  return simd::from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {
    SG_SIMD_ALLOW_FMA
    return reinterpret_cast<simd::Part<T, N>>(-simd::wrapping(x.part[k]));
  });
}

template <simd::Integer T, int N> SG_SIMD_INLINE Lanes<T, N> operator~(const Lanes<T, N>& x) {
  return simd::from_parts<T, N>([&](int k) SG_SIMD_LAMBDA { return ~x.part[k]; });
}

template <int N> SG_SIMD_INLINE Lanes<bool, N> operator!(const Lanes<bool, N>& x) {
  return simd::from_parts<bool, N>([&](int k) SG_SIMD_LAMBDA { return ~x.part[k]; });
}

template <class T, int N>
SG_SIMD_INLINE Lanes<T, N> select(const Lanes<bool, N>& mask, const Lanes<T, N>& a, const Lanes<T, N>& b) {
  if constexpr (std::is_pointer_v<T>) {
    const auto chosen = select(mask, simd::addresses(a), simd::addresses(b));
    // Choosing between the pointers themselves would branch on each lane.
    return simd::from_lanes<T, N>([&](int l) SG_SIMD_LAMBDA { return reinterpret_cast<T>(chosen[l]); });
  } else if constexpr (sizeof(T) == 8 || std::is_same_v<T, bool>) {
    return simd::from_parts<T, N>([&](int k)
                                      SG_SIMD_LAMBDA { return simd::blend(mask.part[k], a.part[k], b.part[k]); });
  } else {
    const auto narrow = simd::cast<simd::SignedOfSize<sizeof(T)>>(mask);
    return simd::from_parts<T, N>([&](int k)
                                      SG_SIMD_LAMBDA { return simd::blend(narrow.part[k], a.part[k], b.part[k]); });
  }
}

// static_cast<U> of every lane. A float that an integer U cannot hold gives an unspecified value, and a pointer
// gives its address.
template <class U, class T, int N> SG_SIMD_INLINE Lanes<U, N> convert(const Lanes<T, N>& x) {
  if constexpr (std::is_same_v<U, T>) {
    return x;
  } else if constexpr (std::is_pointer_v<T>) {
    return convert<U>(simd::addresses(x));
  } else if constexpr (std::is_same_v<U, bool>) {
    return x != Lanes<T, N>{};
  } else if constexpr (std::is_same_v<T, bool>) {
    return select(x, Lanes<U, N>(1), Lanes<U, N>{});
  } else if constexpr (simd::Floating<T> && simd::Integer<U>) {
    return simd::cast<U>(simd::representable_in<U>(x));
  } else {
    return simd::cast<U>(x);
  }
}

template <simd::Floating T, int N> SG_SIMD_INLINE Lanes<T, N> mul_or_zero(const Lanes<T, N>& d, const Lanes<T, N>& p) {
  using V = simd::Part<T, N>;
  using Bits = simd::Signed<V>;
  return simd::from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {
    const Bits kept = simd::bits_as<Bits>(d.part[k] != 0) & simd::bits_as<Bits>(p.part[k] != 0);
    return simd::bits_as<V>(kept & simd::bits_as<Bits>(d.part[k] * p.part[k]));
  });
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
