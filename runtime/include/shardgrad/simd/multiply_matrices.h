// The product of two matrices outside a tile. A panel of the right one is packed, and meets every row of the left.
#pragma once

#include <shardgrad/simd/contract.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET {

template <class T> using PlainMatrix = Strided<T*, std::ptrdiff_t, std::ptrdiff_t>;

namespace simd {

// c has contiguous rows.
template <Guard G, class T>
void multiply_by_panels(std::ptrdiff_t m, std::ptrdiff_t n, std::ptrdiff_t depth, const PlainMatrix<T>& c,
                        const PlainMatrix<const T>& a, const PlainMatrix<const T>& b) {
  constexpr int side = native_lanes<T>, panel_width = 4 * side;
  constexpr std::ptrdiff_t panel_depth = 128;
  Lanes<T, panel_width> panel[panel_depth];
  for (std::ptrdiff_t k = 0; k < depth; k += panel_depth) {
    const std::ptrdiff_t rows = depth - k < panel_depth ? depth - k : panel_depth;
    for (std::ptrdiff_t j = 0; j < n; j += panel_width) {
      const std::ptrdiff_t columns = n - j < panel_width ? n - j : panel_width, whole = columns / side * side;
      const T* const corner = b.pointer + (k * b.si) + (j * b.sj);
      if (b.sj == 1 && columns == whole) {
        for (std::ptrdiff_t r = 0; r < rows; ++r)
          unroll<4>([&](int v) SG_SIMD_LAMBDA {
            if (v * side < columns) panel[r].part[v] = load<Native<T>>(corner + (r * b.si) + (v * side));
          });
      } else {
        const T* starts[panel_width];
        for (int l = 0; l < panel_width; ++l) starts[l] = corner + ((l < columns ? l : 0) * b.sj);
        interleave_rows(rows, panel, starts, b.si);
      }
      const Product<T, T> p{rows, c.pointer + j, c.si, a.pointer + (k * a.sj), a.si, a.sj, numbers(panel), panel_width};
      multiply<G, side>(p, m, whole);
      if (whole < columns) multiply_edge<G>(p, m, whole, columns - whole);
    }
  }
}

} // namespace simd

// c += a b, for an m by n matrix c that overlaps neither, and has a step of 1 along its rows or its columns. If
// Guarded, each product is mul_or_zero.
template <class T, bool Guarded = false>
[[gnu::noinline]] void multiply_matrices(std::size_t rows, std::size_t columns, std::size_t terms, PlainMatrix<T> c,
                                         PlainMatrix<const T> a, PlainMatrix<const T> b) {
  const auto m = static_cast<std::ptrdiff_t>(rows), n = static_cast<std::ptrdiff_t>(columns);
  const auto depth = static_cast<std::ptrdiff_t>(terms);
  constexpr simd::Guard guard = Guarded ? simd::Guard::where_nan : simd::Guard::none;
  if (c.sj == 1) simd::multiply_by_panels<guard>(m, n, depth, c, a, b);
  else simd::multiply_by_panels<guard>(n, m, depth, simd::transposed(c), simd::transposed(b), simd::transposed(a));
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
