// A BLAS takes only whole matrices. So one with a band is halved until each block is all in or all out of it, or is
// small enough to copy.
#include <shardgrad/linalg/matrix.h>

#include "exec/session.h"
#include "exec/threads.h"
#include "linalg/blas.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <vector>

namespace shardgrad::detail {
namespace {

using Extent = std::ptrdiff_t;

constexpr Extent largest_copied_block = 64, panel_width = 256;
// In multiply-adds.
constexpr double least_work_for_blas = 400, least_work_for_threads = 4e6;

template <class T> bool is_empty(const Matrix<T>& x) {
  return x.rows == 0 || x.columns == 0 || x.above < 1 - x.rows || x.below < 1 - x.columns;
}

template <class T> bool is_whole(const Matrix<T>& x) { return x.above >= x.columns - 1 && x.below >= x.rows - 1; }

template <class T> Extent first_row(const Matrix<T>& x, Extent j) { return std::max<Extent>(0, j - x.above); }
template <class T> Extent end_row(const Matrix<T>& x, Extent j) { return std::min(x.rows, j + x.below + 1); }

template <class T, class Visit> void for_each_entry(const Matrix<T>& x, const Visit& visit) {
  for (Extent j = 0; j < x.columns; ++j)
    for (Extent i = first_row(x, j), end = end_row(x, j); i < end; ++i) visit(i, j);
}

template <class T> bool is_finite(const Matrix<T>& x) {
  if (x.column_step == 1 && x.row_step != 1) return is_finite(x.t());
  T zero = 0;
  for (Extent j = 0; j < x.columns; ++j) {
    const Extent first = first_row(x, j), end = end_row(x, j);
#pragma omp simd reduction(+ : zero)
    for (Extent i = first; i < end; ++i) zero += x(i, j) * 0;
  }
  return zero == 0;
}

struct Plain {
  static auto times(auto a, auto b) { return a * b; }
  static auto over(auto a, auto b) { return a / b; }
};
struct OrZero {
  static auto times(auto a, auto b) { return a == 0 || b == 0 ? 0 : a * b; }
  static auto over(auto a, auto b) { return a == 0 ? 0 : a / b; }
};

// The same entries, as a whole matrix that suits the library.
template <class T> class Packed {
public:
  explicit Packed(const Matrix<T>& x) : original_(x), packed_(x) {
    if (is_whole(x) && suits_blas(x)) return;
    entries_.resize(static_cast<std::size_t>(x.rows * x.columns));
    packed_ = {entries_.data(), x.rows, x.columns, 1, x.rows};
    for_each_entry(x, [&](Extent i, Extent j) { packed_(i, j) = x(i, j); });
  }

  const Matrix<T>& get() const { return packed_; }
  void write_back() const {
    if (!entries_.empty()) for_each_entry(original_, [&](Extent i, Extent j) { original_(i, j) = packed_(i, j); });
  }

private:
  Matrix<T> original_, packed_;
  std::vector<T> entries_;
};

template <class Rule, class T>
void multiply_by_loops(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b, T factor) {
  for_each_entry(b, [&](Extent k, Extent j) {
    const T weight = Rule::times(factor, b(k, j));
    const Extent first = std::max(first_row(c, j), first_row(a, k)), end = std::min(end_row(c, j), end_row(a, k));
    for (Extent i = first; i < end; ++i) c(i, j) += Rule::times(a(i, k), weight);
  });
}

template <class T> void multiply_by_blocks(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b, T factor) {
  if (is_empty(c) || is_empty(a) || is_empty(b)) return;
  const Extent m = c.rows, n = c.columns, k = a.columns;
  const Extent cut_m = is_whole(c) && is_whole(a) ? 0 : m, cut_n = is_whole(c) && is_whole(b) ? 0 : n,
               cut_k = is_whole(a) && is_whole(b) ? 0 : k, longest = std::max({cut_m, cut_n, cut_k});
  if (longest <= largest_copied_block) {
    const Packed<T> sum(c);
    blas_product(sum.get(), Packed(a).get(), Packed(b).get(), factor);
    return sum.write_back();
  }
  const Extent half = (longest / 2 + 15) / 16 * 16;
  for (const auto& [first, count] : {std::pair<Extent, Extent>(0, half), {half, longest - half}}) {
    if (longest == cut_m) multiply_by_blocks(c.block(first, 0, count, n), a.block(first, 0, count, k), b, factor);
    else if (longest == cut_n) multiply_by_blocks(c.block(0, first, m, count), a, b.block(0, first, k, count), factor);
    else multiply_by_blocks(c, a.block(0, first, m, count), b.block(first, 0, count, n), factor);
  }
}

template <class Rule, class T> void solve_by_loops(const Matrix<T>& x, const Matrix<T>& t) {
  const bool is_lower = t.above <= 0, is_unit = std::min(t.above, t.below) < 0;
  for (Extent j = 0; j < x.columns; ++j)
    for (Extent step = 0; step < x.rows; ++step) {
      const Extent k = is_lower ? step : x.rows - 1 - step;
      const T known = is_unit ? x(k, j) : x(k, j) = Rule::over(x(k, j), t(k, k));
      for (Extent i = is_lower ? k + 1 : 0, end = is_lower ? x.rows : k; i < end; ++i)
        x(i, j) -= Rule::times(t(i, k), known);
    }
}

template <class T> void solve_in_blas(const Matrix<T>& x, const Matrix<T>& t) {
  const Packed<T> solution(x);
  if (suits_blas(t)) {
    blas_solve(solution.get(), t);
  } else {
    const Packed<T> copy(t);
    blas_solve(solution.get(), {copy.get().data, t.rows, t.rows, 1, t.rows, t.below, t.above});
  }
  solution.write_back();
}

// The panels are the same for any number of threads, and so is each sum.
void for_each_panel(Extent columns, double work, FunctionRef<void(Extent first, Extent count)> run) {
  const SerialBlas serial;
  if (work < least_work_for_threads) return run(0, columns);
  const Extent panels = (columns + panel_width - 1) / panel_width;
  std::vector<std::exception_ptr> failures(static_cast<std::size_t>(panels));
  run_each(failures.size(), in_body() ? 1 : session().threads(), [&](std::size_t index) {
    const auto panel = static_cast<Extent>(index);
    const Extent first = columns * panel / panels;
    try {
      run(first, columns * (panel + 1) / panels - first);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

double work_of(Extent m, Extent n, Extent k) {
  return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

} // namespace

template <class T> void matrix_product(Matrix<T> target, Matrix<T> left, Matrix<T> right, T factor) {
  const double work = work_of(target.rows, target.columns, left.columns);
  if (work < least_work_for_blas || !has_blas()) return multiply_by_loops<Plain>(target, left, right, factor);
  if (target.rows > 2 * target.columns) return matrix_product(target.t(), right.t(), left.t(), factor);
  for_each_panel(target.columns, work, [&](Extent first, Extent count) {
    multiply_by_blocks(target.block(0, first, target.rows, count), left, right.block(0, first, right.rows, count),
                       factor);
  });
}

template <class T> void triangular_solve(Matrix<T> x, Matrix<T> triangle) {
  const double work = work_of(x.rows, x.rows, x.columns);
  if (work < 2 * least_work_for_blas || !has_blas()) return solve_by_loops<Plain>(x, triangle);
  for_each_panel(x.columns, work,
                 [&](Extent first, Extent count) { solve_in_blas(x.block(0, first, x.rows, count), triangle); });
}

template <class T> void matrix_product_or_zero(Matrix<T> target, Matrix<T> left, Matrix<T> right, T factor) {
  if (std::isfinite(factor) && is_finite(left) && is_finite(right)) matrix_product(target, left, right, factor);
  else multiply_by_loops<OrZero>(target, left, right, factor);
}

template <class T> void triangular_solve_or_zero(Matrix<T> x, Matrix<T> triangle) {
  bool is_regular = is_finite(x) && is_finite(triangle);
  for (Extent k = 0; k < x.rows && std::min(triangle.above, triangle.below) == 0; ++k)
    is_regular &= triangle(k, k) != 0;
  if (is_regular) triangular_solve(x, triangle);
  else solve_by_loops<OrZero>(x, triangle);
}

template void matrix_product(Matrix<float>, Matrix<float>, Matrix<float>, float);
template void matrix_product(Matrix<double>, Matrix<double>, Matrix<double>, double);
template void triangular_solve(Matrix<float>, Matrix<float>);
template void triangular_solve(Matrix<double>, Matrix<double>);
template void matrix_product_or_zero(Matrix<float>, Matrix<float>, Matrix<float>, float);
template void matrix_product_or_zero(Matrix<double>, Matrix<double>, Matrix<double>, double);
template void triangular_solve_or_zero(Matrix<float>, Matrix<float>);
template void triangular_solve_or_zero(Matrix<double>, Matrix<double>);

} // namespace shardgrad::detail
