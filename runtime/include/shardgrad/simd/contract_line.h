// Contractions over one index: c(j) += a(j) * b(j).
#pragma once

#include <shardgrad/simd/row_kernels.h>

#include <cstddef>

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd {

// The vector x(j) = pointer[j * step].
template <class P, class S> struct Line {
  P pointer;
  S step;
};

template <class P, class S> Line(P, S) -> Line<P, S>;

template <int N, class P> SG_SIMD_INLINE Lanes<NumberOf<P>, N> read_tile(const P& pointer, std::ptrdiff_t at) {
  if constexpr (Uniform<P>) {
    return Lanes<NumberOf<P>, N>(pointer[at]);
  } else if constexpr (Interleaved<P>) {
    return from_parts<NumberOf<P>, N>([&](int k) SG_SIMD_LAMBDA { return pointer[at].part[k]; });
  } else {
    return gather(advance(pointer, at));
  }
}

template <class P, class T, int N>
SG_SIMD_INLINE void add_tile(const P& pointer, std::ptrdiff_t at, const Lanes<T, N>& x) {
  if constexpr (Uniform<P>) {
    pointer[at] += static_cast<NumberOf<P>>(lane_sum(x));
  } else if constexpr (Interleaved<P>) {
    pointer[at] = pointer[at] + x;
  } else {
    scatter_add(advance(pointer, at), x);
  }
}

// The function j -> x(j). An operand that does not move is read once: the compiler cannot know that c spares it.
template <int N, class P, class S> SG_SIMD_INLINE auto tile_reader(const Line<P, S>& x) {
  if constexpr (IsZero<S>) {
    return [value = read_tile<N>(x.pointer, 0)](std::ptrdiff_t) SG_SIMD_LAMBDA { return value; };
  } else {
    return [&x](std::ptrdiff_t j) SG_SIMD_LAMBDA { return read_tile<N>(x.pointer, j * x.step); };
  }
}

// c[j * step] += the sum over the lanes of a(j) * b(j). Summing several j together saves most of the shuffles.
template <Guard G, class C, class A, class B>
SG_SIMD_INLINE void add_lane_sums(std::ptrdiff_t n, C* c, std::ptrdiff_t step, const A& a, const B& b) {
  using Tile = decltype(a(0));
  using V = typename Tile::Part;
  const auto folded = [&](std::ptrdiff_t j) SG_SIMD_LAMBDA {
    const Tile left = a(j);
    const Tile right = b(j);
    V sum{};
    unroll<Tile::parts>([&](int k) SG_SIMD_LAMBDA { sum = add_product<G>(sum, left.part[k], right.part[k]); });
    return sum;
  };
  const std::ptrdiff_t grouped = step == 1 ? n / width<V> * width<V> : 0;
  for (std::ptrdiff_t j = 0; j < grouped; j += width<V>) {
    V sums[width<V>];
    for (int r = 0; r < width<V>; ++r) sums[r] = folded(j + r);
    add_to(c + j, sum_each(sums));
  }
  for (std::ptrdiff_t j = grouped; j < n; ++j) c[j * step] += sum_of(folded(j));
}

// Any operands and strides, vectorised across the tile if there is one.
template <Guard G, class PC, class SC, class PA, class SA, class PB, class SB>
SG_SIMD_INLINE void contract_any_line(std::ptrdiff_t n, const Line<PC, SC>& c, const Line<PA, SA>& a,
                                      const Line<PB, SB>& b) {
  using T = NumberOf<PA>;
  constexpr int lanes = tile_lanes<PC, PA, PB>;
  if constexpr (lanes == 0 && IsZero<SC>) {
    T sum = 0;
    for (std::ptrdiff_t j = 0; j < n; ++j) sum = add_product<G>(sum, a.pointer[j * a.step], b.pointer[j * b.step]);
    *c.pointer += sum;
  } else if constexpr (lanes == 0) {
    for (std::ptrdiff_t j = 0; j < n; ++j) {
      auto& target = c.pointer[j * c.step];
      target = add_product<G, NumberOf<PC>>(target, a.pointer[j * a.step], b.pointer[j * b.step]);
    }
  } else {
    const auto left = tile_reader<lanes>(a);
    const auto right = tile_reader<lanes>(b);
    if constexpr (IsZero<SC>) {
      Lanes<T, lanes> sum{};
      for (std::ptrdiff_t j = 0; j < n; ++j) sum = add_products<G>(sum, left(j), right(j));
      add_tile(c.pointer, 0, sum);
    } else if constexpr (Uniform<PC>) {
      add_lane_sums<G>(n, c.pointer, c.step, left, right);
    } else if constexpr (Interleaved<PC>) {
      for (std::ptrdiff_t j = 0; j < n; ++j) {
        c.pointer[j * c.step] = add_products<G>(c.pointer[j * c.step], left(j), right(j));
      }
    } else {
      for (std::ptrdiff_t j = 0; j < n; ++j) {
        add_tile(c.pointer, j * c.step, add_products<G>(Lanes<T, lanes>{}, left(j), right(j)));
      }
    }
  }
}

// c += a . b, where a and b are contiguous, and b is uniform if either is.
template <Guard G, class PC, class PA, class PB>
SG_SIMD_INLINE void contract_dot(std::ptrdiff_t n, const PC& c, const PA& a, const PB& b) {
  using T = NumberOf<PA>;
  constexpr int lanes = tile_lanes<PC, PA, PB>;
  if constexpr (lanes == 0) {
    *c += dot<G>(n, a, b);
  } else if constexpr (Uniform<PA>) {
    add_tile(c, 0, Lanes<T, lanes>(dot<G>(n, a, b)));
  } else {
    Lanes<T, lanes> sums;
    dot_tile_rows<G, lanes, T>(n, numbers(&sums), a.part, b);
    add_tile(c, 0, sums);
  }
}

// c(j) += a * b(j), where b and c are contiguous.
template <Guard G, class PC, class PA, class PB>
SG_SIMD_INLINE void contract_scaled(std::ptrdiff_t n, const PC& c, const PA& a, const PB& b) {
  using T = NumberOf<PA>;
  constexpr int lanes = tile_lanes<PC, PA, PB>;
  if constexpr (lanes == 0) {
    add_scaled<G>(n, c, *a, b);
  } else {
    const Lanes<T, lanes> scales = read_tile<lanes>(a, 0);
    if constexpr (Uniform<PC> && Rows<PB>) {
      add_scaled_tile_rows<G, lanes>(n, c, numbers(&scales), b.part);
    } else {
      if constexpr (Rows<PC>) prefetch_rows<lanes>(c.part, n);
      for (int l = 0; l < lanes; ++l) {
        if constexpr (Rows<PC>) add_scaled<G>(n, c[l], scales[l], row_of_lane(b, l));
        else add_scaled<G>(n, c, scales[l], b);
      }
    }
  }
}

// Picks a kernel that runs along the rows where the operands allow it. n is positive.
template <Guard G, class PC, class SC, class PA, class SA, class PB, class SB>
SG_SIMD_INLINE void contract_line(std::ptrdiff_t n, const Line<PC, SC>& c, const Line<PA, SA>& a,
                                  const Line<PB, SB>& b) {
  constexpr bool is_dot = IsZero<SC> && !IsZero<SA> && !IsZero<SB> && !Interleaved<PA> && !Interleaved<PB>;
  if constexpr ((IsZero<SB> && !IsZero<SA>) || (is_dot && Uniform<PA> && Rows<PB>)) {
    contract_line<swapped(G)>(n, c, b, a);
  } else {
    [[maybe_unused]] const bool fills_vector = n >= native_lanes<NumberOf<PA>>;
    if constexpr (is_dot) {
      if (fills_vector && a.step == 1 && b.step == 1) return contract_dot<G>(n, c.pointer, a.pointer, b.pointer);
    } else if constexpr (!IsZero<SC> && IsZero<SA> && !IsZero<SB> && !Interleaved<PC> && !Interleaved<PB>) {
      if (fills_vector && c.step == 1 && b.step == 1) return contract_scaled<G>(n, c.pointer, a.pointer, b.pointer);
    }
    contract_any_line<G>(n, c, a, b);
  }
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd
