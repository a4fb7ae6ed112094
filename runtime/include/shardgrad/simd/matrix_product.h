// Register-blocked matrix products, in which the lanes of a tile are one of the three dimensions. A tile's operands
// fit in cache and a general library would pack the shared matrix again for every tile, so these read it in place.
#pragma once

#include <shardgrad/simd/strided.h>

#include <cstddef>

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd {

// c[i * c_row + j] += the sum over k < depth of a[i * a_row + k * a_column] * b[k * b_row + j].
template <class C, class T> struct Product {
  std::ptrdiff_t depth;
  C* c;
  std::ptrdiff_t c_row;
  const T* a;
  std::ptrdiff_t a_row;
  std::ptrdiff_t a_column;
  const T* b;
  std::ptrdiff_t b_row;
};

template <class V, class C, class T>
[[gnu::noinline, gnu::cold]] void multiply_guarding_both(Product<C, T> p, std::ptrdiff_t row, int height,
                                                         std::ptrdiff_t column, int vectors);

// One block of c, Height rows by Vectors vectors, held in registers.
template <Guard G, class V, int Height, int Vectors, class C, class T>
SG_SIMD_INLINE void multiply_block(const Product<C, T>& p, std::ptrdiff_t row, std::ptrdiff_t column) {
  V sums[Height * Vectors] = {};
  const T* a = p.a + (row * p.a_row);
  const T* b = p.b + column;
#pragma GCC unroll 2
  for (std::ptrdiff_t k = 0; k < p.depth; ++k) {
    V right[Vectors];
    unroll<Vectors>([&](int v) SG_SIMD_LAMBDA { right[v] = load<V>(b + (k * p.b_row) + (v * width<V>)); });
    unroll<Height>([&](int r) SG_SIMD_LAMBDA {
      const V left = splat<V>(a[(k * p.a_column) + (r * p.a_row)]);
      unroll<Vectors>([&](int v) SG_SIMD_LAMBDA {
        sums[(r * Vectors) + v] = add_product<G>(sums[(r * Vectors) + v], left, right[v]);
      });
    });
  }
  if constexpr (G == Guard::where_nan) {
    V totals[Vectors] = {};
    unroll<Height * Vectors>([&](int s) SG_SIMD_LAMBDA { totals[s % Vectors] += sums[s]; });
    unroll<Vectors - 1>([&](int v) SG_SIMD_LAMBDA { totals[0] += totals[v + 1]; });
    if (__builtin_isnan(sum_of(totals[0]))) return multiply_guarding_both<V>(p, row, Height, column, Vectors);
  }
  C* c = p.c + (row * p.c_row) + column;
  unroll<Height * Vectors>(
      [&](int s) SG_SIMD_LAMBDA { add_to(c + (s / Vectors * p.c_row) + (s % Vectors * width<V>), sums[s]); });
}

template <class V, class C, class T>
void multiply_guarding_both(Product<C, T> p, std::ptrdiff_t row, int height, std::ptrdiff_t column, int vectors) {
  for (int r = 0; r < height; ++r)
    for (int v = 0; v < vectors; ++v) multiply_block<Guard::both, V, 1, 1>(p, row + r, column + (v * width<V>));
}

template <Guard G, class V, int Height, class C, class T>
[[gnu::noinline]] void multiply_band(const Product<C, T>& product, std::ptrdiff_t row, std::ptrdiff_t columns) {
  const Product<C, T> p = product; // a copy that stores to c cannot be thought to change
  std::ptrdiff_t column = 0;
  if constexpr (sizeof(V) == 64) // there are then twice the registers
    for (; column + (4 * width<V>) <= columns; column += 4 * width<V>) multiply_block<G, V, Height, 4>(p, row, column);
  for (; column + (2 * width<V>) <= columns; column += 2 * width<V>) multiply_block<G, V, Height, 2>(p, row, column);
  if (column < columns) multiply_block<G, V, Height, 1>(p, row, column);
}

// `columns` is a multiple of the vector's width. Six rows by two vectors fill sixteen registers.
template <Guard G, int Width, class C, class T>
void multiply(const Product<C, T>& p, std::ptrdiff_t rows, std::ptrdiff_t columns) {
  using V = Vector<T, Width>;
  std::ptrdiff_t row = 0;
  // Eight rows go as four and four: a lower band has too few sums to hide their latency.
  for (; rows - row >= 6 && rows - row != 8; row += 6) multiply_band<G, V, 6>(p, row, columns);
  for (; rows - row >= 4; row += 4) multiply_band<G, V, 4>(p, row, columns);
  for (; row < rows; ++row) multiply_band<G, V, 1>(p, row, columns);
}

// How many elements of a tile's vector are multiplied at a time, so that they stay in the first-level cache.
template <class T, int N> inline constexpr std::ptrdiff_t panel_length = N * sizeof(T) <= 128 ? 128 : 64;

// panel[j][l] = rows[l][j * step], for j < n.
template <class T, int N>
void interleave_rows(std::ptrdiff_t n, Lanes<T, N>* panel, const T* const* rows, std::ptrdiff_t step) {
  using V = Part<T, N>;
  constexpr int side = width<V>;
  const std::ptrdiff_t squared = step == 1 ? n / side * side : 0;
  for (int k = 0; k < Lanes<T, N>::parts; ++k, rows += side) {
    for (std::ptrdiff_t j = 0; j < squared; j += side) {
      V square[side];
      unroll<side>([&](int r) SG_SIMD_LAMBDA { square[r] = load<V>(rows[r] + j); });
      transpose<side>(square);
      unroll<side>([&](int r) SG_SIMD_LAMBDA { panel[j + r].part[k] = square[r]; });
    }
    for (std::ptrdiff_t j = squared; j < n; ++j) {
      panel[j].part[k] = make_vector<V>([&](int l) SG_SIMD_LAMBDA { return rows[l][j * step]; });
    }
  }
}

// c(i) += the sum over j of a(i, j) * b(j), where a is uniform and each lane has its own b and c.
template <Guard G, class T, int N, class PB>
[[gnu::noinline]] void multiply_tile(std::ptrdiff_t m, std::ptrdiff_t n, Lanes<T, N>* c, std::ptrdiff_t c_step,
                                     const T* a, std::ptrdiff_t a_row, std::ptrdiff_t a_column, const PB& b,
                                     std::ptrdiff_t b_step) {
  constexpr std::ptrdiff_t length = panel_length<T, N>;
  [[maybe_unused]] Lanes<T, N> panel[Rows<PB> ? length : 1];
  for (std::ptrdiff_t j = 0; j < n; j += length) {
    const PB rest = advance(b, j * b_step);
    Product<T, T> p{
        n - j < length ? n - j : length, numbers(c), c_step * N, a + (j * a_column), a_row, a_column, nullptr, N};
    if constexpr (Rows<PB>) {
      interleave_rows(p.depth, panel, rest.part, b_step);
      p.b = numbers(panel);
    } else {
      p.b = numbers(rest);
      p.b_row = b_step * N;
    }
    multiply<G, Lanes<T, N>::part_lanes>(p, m, N);
  }
}

// panel[l * panel_row + j] = lane l of b(j), for j < n.
template <class T, class PB>
void separate_lanes(std::ptrdiff_t n, T* panel, std::ptrdiff_t panel_row, const PB& b, std::ptrdiff_t step) {
  constexpr int lanes = tile_lanes<PB>;
  using V = Part<T, lanes>;
  constexpr int side = width<V>;
  const std::ptrdiff_t squared = Interleaved<PB> || step == 1 ? n / side * side : 0;
  for (std::ptrdiff_t j = 0; j < squared; j += side) {
    for (int k = 0; k < lanes / side; ++k) {
      V square[side];
      if constexpr (Interleaved<PB>) {
        unroll<side>([&](int r) SG_SIMD_LAMBDA { square[r] = b[(j + r) * step].part[k]; });
        transpose<side>(square);
      } else {
        unroll<side>([&](int r) SG_SIMD_LAMBDA { square[r] = load<V>(b[(k * side) + r] + j); });
      }
      unroll<side>([&](int r) SG_SIMD_LAMBDA { store(panel + (((k * side) + r) * panel_row) + j, square[r]); });
    }
  }
  for (std::ptrdiff_t j = squared; j < n; ++j) {
    for (int l = 0; l < lanes; ++l) {
      if constexpr (Interleaved<PB>) panel[(l * panel_row) + j] = b[j * step][l];
      else panel[(l * panel_row) + j] = b[l][j * step];
    }
  }
}

// The last columns of a product, fewer than a vector, by way of a block that has room for a whole one.
template <Guard G, class C, class T>
void multiply_edge(const Product<C, T>& p, std::ptrdiff_t rows, std::ptrdiff_t first_column, std::ptrdiff_t columns) {
  constexpr int side = native_lanes<T>;
  constexpr std::ptrdiff_t band = 12;
  for (std::ptrdiff_t row = 0; row < rows; row += band) {
    const std::ptrdiff_t height = rows - row < band ? rows - row : band;
    C block[band * side] = {};
    const Product<C, T> edge{p.depth, block, side, p.a + (row * p.a_row), p.a_row, p.a_column, p.b + first_column,
                             p.b_row};
    multiply<G, side>(edge, height, side);
    for (std::ptrdiff_t j = 0; j < columns; ++j) {
      for (std::ptrdiff_t r = 0; r < height; ++r)
        p.c[((row + r) * p.c_row) + first_column + j] += block[(r * side) + j];
    }
  }
}

// c[i * c_row + j] += the sum over the lanes of a(i) * b(j).
template <Guard G, class C, class T, int N, class PB>
[[gnu::noinline]] void add_outer_products(std::ptrdiff_t m, std::ptrdiff_t n, C* c, std::ptrdiff_t c_row,
                                          const Lanes<T, N>* a, std::ptrdiff_t a_step, const PB& b,
                                          std::ptrdiff_t b_step) {
  constexpr int side = native_lanes<T>;
  constexpr std::ptrdiff_t length = panel_length<T, N>;
  // One more cache line keeps the panel's rows out of each other's cache sets.
  constexpr std::ptrdiff_t panel_row = length + (64 / sizeof(T));
  alignas(64) T panel[N * panel_row];
  for (std::ptrdiff_t j = 0; j < n; j += length) {
    const std::ptrdiff_t columns = n - j < length ? n - j : length;
    const std::ptrdiff_t whole = columns / side * side;
    if (whole < columns) {
      for (int l = 0; l < N; ++l) store(panel + (l * panel_row) + whole, Native<T>{});
    }
    separate_lanes(columns, panel, panel_row, advance(b, j * b_step), b_step);
    const Product<C, T> p{N, c + j, c_row, numbers(a), a_step * N, 1, panel, panel_row};
    multiply<G, side>(p, m, whole);
    if (whole < columns) multiply_edge<G>(p, m, whole, columns - whole);
  }
}

// The same where a is rows too.
template <Guard G, class C, Rows PA, class PB>
[[gnu::noinline]] void add_outer_products(std::ptrdiff_t m, std::ptrdiff_t n, C* c, std::ptrdiff_t c_row, const PA& a,
                                          std::ptrdiff_t a_step, const PB& b, std::ptrdiff_t b_step) {
  constexpr std::ptrdiff_t length = panel_length<NumberOf<PA>, tile_lanes<PA>>;
  Lanes<NumberOf<PA>, tile_lanes<PA>> panel[length];
  for (std::ptrdiff_t i = 0; i < m; i += length) {
    const std::ptrdiff_t height = m - i < length ? m - i : length;
    interleave_rows(height, panel, advance(a, i * a_step).part, a_step);
    add_outer_products<G>(height, n, c + (i * c_row), c_row, &panel[0], 1, b, b_step);
  }
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd
