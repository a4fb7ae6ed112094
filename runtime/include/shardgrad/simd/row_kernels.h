// Dot products and scaled additions of contiguous rows, vectorised along the row. Each needs rows of at least one
// native vector, and covers the end of a row with one more vector that overlaps the one before.
#pragma once

#include <shardgrad/simd/strided.h>
#include <shardgrad/support/prefetch.h>

#include <cstddef>

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd {

// x in the last `count` lanes, and `otherwise` before them.
template <class V> SG_SIMD_INLINE V in_last_lanes(std::ptrdiff_t count, V x, V otherwise) {
  return lane_numbers<V>() >= static_cast<Element<V>>(width<V> - count) ? x : otherwise;
}

// Asks for the starts of rows that may lie anywhere, so that their misses overlap. The hardware follows the rest.
template <int N, class T> SG_SIMD_INLINE void prefetch_rows(T* const* rows, std::ptrdiff_t n) {
  constexpr std::ptrdiff_t line = 64 / sizeof(T), most = 4 * line;
  for (std::ptrdiff_t j = 0; j < n && j < most; j += line)
    for (int l = 0; l < N; ++l) prefetch(rows[l] + j);
}

// With rows as short as this, a tile does too much else between them for the hardware to keep fetching.
template <class T> inline constexpr std::ptrdiff_t short_row = 512 / sizeof(T);

// In bytes: how far ahead to fetch such rows, in a tile's first pass over them and in its second.
inline constexpr std::ptrdiff_t ahead_of_dots = 3072, ahead_of_additions = 4096;

template <int N, class T> SG_SIMD_INLINE bool follow_in_streams(const T* const* rows, std::ptrdiff_t n) {
  if constexpr (N > tile_streams) return rows[tile_streams] == rows[0] + n;
  else return false;
}

// Loads row[j], and asks for what is `ahead` bytes further on. Requests that came in bursts would leave memory idle.
template <class V, class T, class Ahead> SG_SIMD_INLINE V load_and_fetch(const T* row, std::ptrdiff_t j, Ahead ahead) {
  if constexpr (!IsZero<Ahead>) prefetch(row + j, ahead);
  return load<V>(row + j);
}

// The sum of a[j] * b[j].
template <Guard G, class T> T dot(std::ptrdiff_t n, const T* a, const T* b) {
  using V = Native<T>;
  constexpr std::ptrdiff_t step = width<V>;
  constexpr int chains = 4;
  V sums[chains] = {};
  std::ptrdiff_t j = 0;
  for (; j + (chains * step) <= n; j += chains * step) {
    unroll<chains>([&](int k) SG_SIMD_LAMBDA {
      sums[k] = add_product<G>(sums[k], load<V>(a + j + (k * step)), load<V>(b + j + (k * step)));
    });
  }
  V sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (; j + step <= n; j += step) sum = add_product<G>(sum, load<V>(a + j), load<V>(b + j));
  if (j < n) sum = in_last_lanes(n - j, add_product<G>(sum, load<V>(a + n - step), load<V>(b + n - step)), sum);
  return sum_of(sum);
}

template <class P> SG_SIMD_INLINE const NumberOf<P>* row_of_lane(const P& pointer, int lane) {
  if constexpr (Rows<P>) return pointer[lane];
  else return pointer;
}

// sums[r] = the dot product of rows[r] with the row of lane `first + r` of x, added in the same order for every r.
template <Guard G, int Count, class T, class P, class Ahead = Zero>
SG_SIMD_INLINE void dot_rows(std::ptrdiff_t n, T* sums, const T* const* rows, const P& x, int first = 0,
                             Ahead ahead = {}) {
  using V = Native<T>;
  constexpr std::ptrdiff_t step = width<V>;
  V partial[Count] = {};
  const auto add = [&](std::ptrdiff_t j, auto keep) SG_SIMD_LAMBDA {
    unroll<Count>([&](int r) SG_SIMD_LAMBDA {
      partial[r] = add_product<G>(partial[r], keep(load_and_fetch<V>(rows[r], j, ahead)),
                                  keep(load<V>(row_of_lane(x, first + r) + j)));
    });
  };
  for (std::ptrdiff_t j = 0; j + step <= n; j += step) add(j, [](V v) SG_SIMD_LAMBDA { return v; });
  if (n % step != 0) add(n - step, [&](V v) SG_SIMD_LAMBDA { return in_last_lanes(n % step, v, V{}); });
  if constexpr (Count % step == 0) {
    unroll<Count / step>([&](int k) SG_SIMD_LAMBDA { store(sums + (k * step), sum_each(partial + (k * step))); });
  } else {
    unroll<Count>([&](int r) SG_SIMD_LAMBDA { sums[r] = sum_of(partial[r]); });
  }
}

// c[j] += the sum over r of scales[r] * rows[r][j].
template <Guard G, int Count, class C, class T, class Ahead = Zero>
SG_SIMD_INLINE void add_scaled_rows(std::ptrdiff_t n, C* c, const T* scales, const T* const* rows, Ahead ahead = {}) {
  using V = Native<T>;
  constexpr std::ptrdiff_t step = width<V>;
  V scale[Count];
  const T* row[Count];
  unroll<Count>([&](int r) SG_SIMD_LAMBDA {
    scale[r] = splat<V>(scales[r]);
    row[r] = rows[r];
  });
  const auto combination = [&](std::ptrdiff_t j) SG_SIMD_LAMBDA {
    constexpr int chains = (Count + 7) / 8;
    V sums[chains] = {};
    unroll<Count>([&](int r) SG_SIMD_LAMBDA {
      sums[r % chains] = add_product<G>(sums[r % chains], scale[r], load_and_fetch<V>(row[r], j, ahead));
    });
    unroll<chains - 1>([&](int k) SG_SIMD_LAMBDA { sums[0] += sums[k + 1]; });
    return sums[0];
  };
  // The overlapping vector goes first: a load that straddles two recent stores would stall.
  if (n % step != 0) add_to(c + n - step, in_last_lanes(n % step, combination(n - step), V{}));
  for (std::ptrdiff_t j = 0; j + step <= n; j += step) add_to(c + j, combination(j));
}

// c[j] += scale * row[j].
template <Guard G, class C, class T> void add_scaled(std::ptrdiff_t n, C* c, T scale, const T* row) {
  if constexpr (G != Guard::first) add_scaled_rows<G, 1>(n, c, &scale, &row);
  else if (scale != 0) add_scaled_rows<Guard::none, 1>(n, c, &scale, &row);
}

// Enough rows at once to hide the latency of a multiply-add, and few enough to keep their pointers in registers.
inline constexpr int rows_at_once = 8;

// c[i * c_step] += the dot product of row i of a with x, for i < m.
template <Guard G, class C, class T>
[[gnu::noinline]] void dot_matrix_rows(std::ptrdiff_t m, std::ptrdiff_t n, C* c, std::ptrdiff_t c_step, const T* a,
                                       std::ptrdiff_t a_step, const T* x) {
  std::ptrdiff_t i = 0;
  for (; i + rows_at_once <= m; i += rows_at_once) {
    const T* rows[rows_at_once];
    T sums[rows_at_once];
    unroll<rows_at_once>([&](int r) SG_SIMD_LAMBDA { rows[r] = a + ((i + r) * a_step); });
    dot_rows<G, rows_at_once>(n, sums, rows, x);
    unroll<rows_at_once>([&](int r) SG_SIMD_LAMBDA { c[(i + r) * c_step] += sums[r]; });
  }
  for (i = m - m % rows_at_once; i < m; ++i) c[i * c_step] += dot<G>(n, a + (i * a_step), x);
}

// c[j] += the sum over i < m of x[i * x_step] * a[i * a_step + j].
template <Guard G, class C, class T>
[[gnu::noinline]] void add_scaled_matrix_rows(std::ptrdiff_t m, std::ptrdiff_t n, C* c, const T* x,
                                              std::ptrdiff_t x_step, const T* a, std::ptrdiff_t a_step) {
  std::ptrdiff_t i = 0;
  for (; i + rows_at_once <= m; i += rows_at_once) {
    const T* rows[rows_at_once];
    T scales[rows_at_once];
    bool has_zero = false;
    unroll<rows_at_once>([&](int r) SG_SIMD_LAMBDA {
      rows[r] = a + ((i + r) * a_step);
      scales[r] = x[(i + r) * x_step];
      has_zero |= scales[r] == 0;
    });
    // Scales are seldom zero, and then they need no guard.
    if (G == Guard::first && !has_zero) add_scaled_rows<Guard::none, rows_at_once>(n, c, scales, rows);
    else add_scaled_rows<G, rows_at_once>(n, c, scales, rows);
  }
  for (i = m - m % rows_at_once; i < m; ++i) add_scaled<G>(n, c, x[i * x_step], a + (i * a_step));
}

// c[i * c_step + j] += x[i * x_step] * y[j], for i < m.
template <Guard G, class C, class T>
[[gnu::noinline]] void add_outer_product(std::ptrdiff_t m, std::ptrdiff_t n, C* c, std::ptrdiff_t c_step, const T* x,
                                         std::ptrdiff_t x_step, const T* y) {
  using V = Native<T>;
  constexpr std::ptrdiff_t step = width<V>;
  constexpr int held = 8;
  // A run of y stays in registers while it meets every row.
  std::ptrdiff_t j = 0;
  for (; j + (held * step) <= n; j += held * step) {
    V run[held];
    unroll<held>([&](int k) SG_SIMD_LAMBDA { run[k] = load<V>(y + j + (k * step)); });
    for (std::ptrdiff_t i = 0; i < m; ++i) {
      if (G == Guard::first && x[i * x_step] == 0) continue;
      const V scale = splat<V>(x[i * x_step]);
      C* const row = c + (i * c_step) + j;
      constexpr Guard rest = G == Guard::first ? Guard::none : G;
      unroll<held>([&](int k) SG_SIMD_LAMBDA { add_to(row + (k * step), add_product<rest>(V{}, scale, run[k])); });
    }
  }
  if (j == n) return;
  for (std::ptrdiff_t i = 0; i < m; ++i) {
    C* const row = c + (i * c_step);
    if (n - j >= step) add_scaled<G>(n - j, row + j, x[i * x_step], y + j);
    else
      for (std::ptrdiff_t k = j; k < n; ++k) row[k] += add_product<G>(T{}, x[i * x_step], y[k]);
  }
}

// sums[l] = the dot product of rows[l] with x, or with x[l] if that is rows too, for the N lanes of a tile.
template <Guard G, int N, class T, class P>
SG_SIMD_INLINE void dot_tile_rows(std::ptrdiff_t n, T* sums, const T* const* rows, const P& x) {
  constexpr int most = Rows<P> ? native_lanes<T> : rows_at_once, count = N < most ? N : most;
  const auto run = [&](auto ahead) SG_SIMD_LAMBDA {
    for (int first = 0; first < N; first += count) dot_rows<G, count>(n, sums + first, rows + first, x, first, ahead);
  };
  if constexpr (Rows<P>) {
    prefetch_rows<N>(rows, n);
    prefetch_rows<N>(x.part, n);
  } else if (n <= short_row<T> && follow_in_streams<N>(rows, n)) {
    return run(ahead_of_dots);
  }
  run(Zero{});
}

// c[j] += the sum over the N lanes of a tile of scales[l] * rows[l][j].
template <Guard G, int N, class C, class T>
SG_SIMD_INLINE void add_scaled_tile_rows(std::ptrdiff_t n, C* c, const T* scales, const T* const* rows) {
  constexpr int count = N < rows_at_once ? N : rows_at_once;
  // A second pass over a short row would wait for the stores of the first.
  if (n <= short_row<T>)
    return add_scaled_rows<G, N>(n, c, scales, rows, follow_in_streams<N>(rows, n) ? ahead_of_additions : 0);
  for (int first = 0; first < N; first += count) add_scaled_rows<G, count>(n, c, scales + first, rows + first);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd
