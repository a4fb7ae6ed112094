// Contractions over two indices: recognises matrix products, and runs anything else one line at a time.
#pragma once

#include <shardgrad/simd/contract_line.h>
#include <shardgrad/simd/matrix_product.h>

#include <cstddef>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// The indices on which an operand depends.
enum class Varies { never, with_i, with_j, with_both };

template <class X> inline constexpr Varies varies = Varies::with_both;
template <class P> inline constexpr Varies varies<Strided<P, Zero, Zero>> = Varies::never;
template <class P> inline constexpr Varies varies<Strided<P, std::ptrdiff_t, Zero>> = Varies::with_i;
template <class P> inline constexpr Varies varies<Strided<P, Zero, std::ptrdiff_t>> = Varies::with_j;

template <class X> using PointerOf = decltype(X::pointer);

template <class P, class SI, class SJ> SG_SIMD_INLINE Strided<P, SJ, SI> transposed(const Strided<P, SI, SJ>& x) {
  return {x.pointer, x.sj, x.si};
}

template <class P, class SI, class SJ>
SG_SIMD_INLINE Line<P, SJ> line_at(const Strided<P, SI, SJ>& x, std::ptrdiff_t i) {
  return {advance(x.pointer, i * x.si), x.sj};
}

template <Guard G, class C, class A, class B>
SG_SIMD_INLINE void contract_lines(std::ptrdiff_t m, std::ptrdiff_t n, const C& c, const A& a, const B& b) {
  for (std::ptrdiff_t i = 0; i < m; ++i) contract_line<G>(n, line_at(c, i), line_at(a, i), line_at(b, i));
}

// c(i) += a(i, j) * b(j).
template <Guard G, class C, class A, class B>
SG_SIMD_INLINE void contract_matrix_vector(std::ptrdiff_t m, std::ptrdiff_t n, const C& c, const A& a, const B& b) {
  using PC = PointerOf<C>;
  using PA = PointerOf<A>;
  using PB = PointerOf<B>;
  if constexpr (Interleaved<PC> && Uniform<PA> && !Uniform<PB>) {
    multiply_tile<G>(m, n, c.pointer, c.si, a.pointer, a.si, a.sj, b.pointer, b.sj);
  } else if constexpr (tile_lanes<PC, PA, PB> == 0) {
    constexpr int vector = native_lanes<NumberOf<PA>>;
    if (n >= vector && a.sj == 1 && b.sj == 1) {
      dot_matrix_rows<G>(m, n, c.pointer, c.si, a.pointer, a.si, b.pointer);
    } else if (m >= vector && a.si == 1 && c.si == 1) {
      add_scaled_matrix_rows<swapped(G)>(n, m, c.pointer, b.pointer, b.sj, a.pointer, a.sj);
    } else {
      contract_lines<G>(m, n, c, a, b);
    }
  } else {
    contract_lines<G>(m, n, c, a, b);
  }
}

// c(i, j) += a(i) * b(j), along whichever index c is contiguous in.
template <Guard G, class C, class A, class B>
SG_SIMD_INLINE void contract_outer(std::ptrdiff_t m, std::ptrdiff_t n, const C& c, const A& a, const B& b) {
  if constexpr (Uniform<PointerOf<C>> && !Uniform<PointerOf<A>> && !Uniform<PointerOf<B>>) {
    if (c.sj == 1) return add_outer_products<G>(m, n, c.pointer, c.si, a.pointer, a.si, b.pointer, b.sj);
    if (c.si == 1) return add_outer_products<swapped(G)>(n, m, c.pointer, c.sj, b.pointer, b.sj, a.pointer, a.si);
  } else if constexpr (tile_lanes<PointerOf<C>, PointerOf<A>, PointerOf<B>> == 0) {
    constexpr int vector = native_lanes<NumberOf<PointerOf<A>>>;
    if (n >= vector && c.sj == 1 && b.sj == 1)
      return add_outer_product<G>(m, n, c.pointer, c.si, a.pointer, a.si, b.pointer);
    if (m >= vector && c.si == 1 && a.si == 1)
      return add_outer_product<swapped(G)>(n, m, c.pointer, c.sj, b.pointer, b.sj, a.pointer);
  } else if constexpr (!Interleaved<PointerOf<C>>) {
    if (c.si == 1 && c.sj != 1) return contract_lines<G>(n, m, transposed(c), transposed(a), transposed(b));
  }
  contract_lines<G>(m, n, c, a, b);
}

// Swaps indices and factors until the contraction is in the form that a kernel expects. m and n are positive.
template <Guard G, class C, class A, class B>
SG_SIMD_INLINE void contract_matrices(std::ptrdiff_t m, std::ptrdiff_t n, const C& c, const A& a, const B& b) {
  using enum Varies;
  constexpr auto is = [](Varies of_c, Varies of_a, Varies of_b) {
    return varies<C> == of_c && varies<A> == of_a && varies<B> == of_b;
  };
  constexpr bool uses_i = !IsZero<decltype(c.si)> || !IsZero<decltype(a.si)> || !IsZero<decltype(b.si)>;
  constexpr bool uses_j = !IsZero<decltype(c.sj)> || !IsZero<decltype(a.sj)> || !IsZero<decltype(b.sj)>;
  if constexpr (is(with_i, with_both, with_j)) {
    contract_matrix_vector<G>(m, n, c, a, b);
  } else if constexpr (is(with_both, with_i, with_j)) {
    contract_outer<G>(m, n, c, a, b);
  } else if constexpr (is(with_i, with_j, with_both) || is(with_both, with_j, with_i)) {
    contract_matrices<swapped(G)>(m, n, c, b, a);
  } else if constexpr (is(with_j, with_both, with_i) || is(with_j, with_i, with_both) || (uses_i && !uses_j)) {
    contract_matrices<G>(n, m, transposed(c), transposed(a), transposed(b));
  } else {
    contract_lines<G>(m, n, c, a, b);
  }
}

// Zero times a finite number is zero, and times any other NaN, which lasts through a sum.
template <class P, class S> SG_SIMD_INLINE bool is_finite(std::ptrdiff_t n, const Line<P, S>& x) {
  using T = NumberOf<P>;
  if constexpr (IsZero<S>) n = 1;
  if constexpr (Uniform<P>) {
    Native<T> wide{};
    T zero = 0;
    const std::ptrdiff_t whole = x.step == 1 ? n - n % native_lanes<T> : 0;
    const auto at = [&](std::ptrdiff_t j, int k)
                        SG_SIMD_LAMBDA { return load<Native<T>>(x.pointer + j + (k * native_lanes<T>)) * 0; };
    std::ptrdiff_t next = 0;
    for (; next + (4 * native_lanes<T>) <= whole; next += 4 * native_lanes<T>)
      wide += (at(next, 0) + at(next, 1)) + (at(next, 2) + at(next, 3));
    for (; next < whole; next += native_lanes<T>) wide += at(next, 0);
    for (std::ptrdiff_t j = whole; j < n; ++j) zero += x.pointer[j * x.step] * 0;
    return zero + sum_of(wide) == 0;
  } else if constexpr (Rows<P>) {
    for (int l = 0; l < tile_lanes<P>; ++l)
      if (!is_finite(n, Line<const T*, S>{x.pointer[l], x.step})) return false;
    return true;
  } else {
    Lanes<T, tile_lanes<P>> zeros{};
    for (std::ptrdiff_t j = 0; j < n; ++j) zeros = add_products<Guard::none>(zeros, x.pointer[j * x.step], {});
    return lane_sum(zeros) == 0;
  }
}

template <class P, class SI, class SJ>
[[gnu::noinline]] bool is_finite(std::ptrdiff_t m, std::ptrdiff_t n, const Strided<P, SI, SJ>& x) {
  if constexpr (IsZero<SJ>) return is_finite(m, Line{x.pointer, x.si});
  for (std::ptrdiff_t i = 0; i < (IsZero<SI> ? 1 : m); ++i)
    if (!is_finite(n, line_at(x, i))) return false;
  return true;
}

// A zero in b has something to cancel only if a is not finite. That is rare, so it needs no fast kernel.
template <class C, class A, class B>
[[gnu::noinline, gnu::cold]] void contract_guarding_both(std::ptrdiff_t m, std::ptrdiff_t n, const C& c, const A& a,
                                                         const B& b) {
  for (std::ptrdiff_t i = 0; i < m; ++i) contract_any_line<Guard::both>(n, line_at(c, i), line_at(a, i), line_at(b, i));
}

} // namespace simd

// c(i, j) += a(i, j) * b(i, j) for i < m and j < n, in an order that is the same for every lane. c overlaps neither
// a nor b, and receives the sum over the lanes if it is uniform. If Guarded, the product is mul_or_zero.
template <bool Guarded = false, class C, class A, class B>
SG_SIMD_INLINE void contract(std::size_t m, std::size_t n, const C& c, const A& a, const B& b) {
  if (m == 0 || n == 0) return;
  const auto rows = static_cast<std::ptrdiff_t>(m), columns = static_cast<std::ptrdiff_t>(n);
  if constexpr (Guarded) // the copies keep the usual path's operands in registers
    if (!simd::is_finite(rows, columns, a)) return simd::contract_guarding_both(rows, columns, C(c), A(a), B(b));
  simd::contract_matrices<Guarded ? simd::Guard::first : simd::Guard::none>(rows, columns, c, a, b);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
