// The real routines of BLAS. Each is written once, with the arguments of CBLAS, and takes Fortran's pointers too.
#pragma once

#include "matrices.h"

namespace shardgrad::prelude {
namespace blas {

using matrices::Dense, matrices::Index, matrices::View;

template <class T> struct Passed {
  T value;

  template <class U>
    requires std::is_arithmetic_v<U>
  Passed(U given) : value(given) {}
  template <class U> Passed(const U* given) : value(*given) {}
  operator T() const { return value; }
};
using Step = Passed<Index>;
template <class T> using Real = Passed<std::type_identity_t<T>>;

// A routine does nothing if one is negative.
struct Size : Step {
  template <class U> Size(U given) : Step(given) { value = value < 0 ? 0 : value; }
};

// A letter, or a constant of CBLAS.
struct Flag {
  int code;

  template <class U> Flag(U given) : code(given) {}
  template <class U> Flag(U* given) : code(*given) {}
  bool is(char letter, int constant) const { return code == constant || code == letter || code == letter - 'A' + 'a'; }
};
struct Order {
  bool is_by_rows;
  template <class U> Order(U given) : is_by_rows(static_cast<int>(given) == 101) {}
};
constexpr int by_columns = 102;

inline bool is_transposed(Flag flag) { return !flag.is('N', 111) && flag.code != 114; }
inline bool is_lower(Flag flag) { return flag.is('L', 122); }
inline bool is_unit(Flag flag) { return flag.is('U', 132); }
inline bool is_left(Flag flag) { return flag.is('L', 141); }

template <class T> View<T> vector(const T* x, Index n, Index step) {
  return {const_cast<T*>(x) + (step < 0 && n > 0 ? (1 - n) * step : 0), n, 1, step, 0};
}
template <class T> View<T> matrix(Order order, const T* a, Index m, Index n, Index leading) {
  return {const_cast<T*>(a), m, n, order.is_by_rows ? leading : 1, order.is_by_rows ? 1 : leading};
}
// The m by n matrix that is stored there, or whose transpose is.
template <class T> View<T> operand(Order order, Flag transpose, const T* a, Index m, Index n, Index leading) {
  order.is_by_rows = order.is_by_rows != is_transposed(transpose);
  return matrix(order, a, m, n, leading);
}
template <class T> View<T> banded(Order order, const T* a, Index m, Index n, Index below, Index above, Index leading) {
  return matrix(order, a + (order.is_by_rows ? below : above), m, n, leading - 1).band(below, above);
}
template <class T> View<T> transposed_if(bool condition, View<T> a) { return condition ? a.t() : a; }

// With a factor of zero, the entries need not have been set.
template <class T> void scale(View<T> x, T factor) {
  x.fill([&](Index i, Index j) { return factor * (factor == 0 && x(i, j) - x(i, j) != 0 ? 0 : x(i, j)); });
}

// Level 1.

template <class T> T dot(Size n, const T* x, Step x_step, const T* y, Step y_step) {
  const View<T> a = vector(x, n, x_step), b = vector(y, n, y_step);
  T sum = 0;
  for (Index i = 0; i < n; ++i) sum += a(i) * b(i);
  return sum;
}

template <class T> T asum(Size n, const T* x, Step step) {
  T sum = 0;
  for (Index i = 0; i < (step > 0 ? n.value : 0); ++i) sum += __builtin_fabs(x[i * step]);
  return sum;
}

template <class T> Index iamax(Size n, const T* x, Step step) {
  Index best = 0;
  for (Index i = 1; i < n && step > 0; ++i)
    if (__builtin_fabs(x[i * step]) > __builtin_fabs(x[best * step])) best = i;
  return best;
}

template <class T> T nrm2(Size n, const T* x, Step step) {
  if (n == 0 || step <= 0) return 0;
  const T largest = intrinsic::stop_gradient<T>(__builtin_fabs(x[iamax(n, x, step) * step]));
  const T unit = largest > 0 && largest - largest == 0 ? largest : 1;
  T sum = 0;
  for (Index i = 0; i < n; ++i) sum += x[i * step] / unit * (x[i * step] / unit);
  return unit * __builtin_sqrt(sum);
}

template <class T> void axpy(Size n, Real<T> factor, const T* x, Step x_step, T* y, Step y_step) {
  const View<T> from = vector(x, n, x_step), to = vector(y, n, y_step);
  for (Index i = 0; i < n; ++i) to(i) += factor * from(i);
}

template <class T> void copy(Size n, const T* x, Step x_step, T* y, Step y_step) {
  vector(y, n, y_step).fill(vector(x, n, x_step));
}

template <class T> void scal(Size n, Real<T> factor, T* x, Step step) {
  if (step > 0) scale<T>(vector(x, n, step), factor);
}

// (x, y) becomes (a x + b y, c x + d y).
template <class T> void mix(View<T> x, View<T> y, T a, T b, T c, T d) {
  for (Index i = 0; i < x.rows; ++i) {
    const T first = x(i), second = y(i);
    x(i) = a * first + b * second;
    y(i) = c * first + d * second;
  }
}

template <class T> void swap(Size n, T* x, Step x_step, T* y, Step y_step) {
  const View<T> a = vector(x, n, x_step), b = vector(y, n, y_step);
  for (Index i = 0; i < n; ++i) a(i) = std::exchange(b(i), a(i));
}

template <class T> void rot(Size n, T* x, Step x_step, T* y, Step y_step, Real<T> c, Real<T> s) {
  mix<T>(vector(x, n, x_step), vector(y, n, y_step), c, s, -s, c);
}

// The first of `h` says which of the rest are implied.
template <class T> void rotm(Size n, T* x, Step x_step, T* y, Step y_step, const T* h) {
  if (h[0] == -2) return;
  mix<T>(vector(x, n, x_step), vector(y, n, y_step), h[0] == 0 ? 1 : h[1], h[0] > 0 ? 1 : h[3], h[0] > 0 ? -1 : h[2],
         h[0] == 0 ? 1 : h[4]);
}

template <class T> void rotg(T* a, T* b, T* c, T* s) {
  const bool is_a_larger = __builtin_fabs(*a) > __builtin_fabs(*b);
  const T r = __builtin_copysign(__builtin_hypot(*a, *b), is_a_larger ? *a : *b);
  *c = r == 0 ? 1 : *a / r;
  *s = r == 0 ? 0 : *b / r;
  *a = r;
  *b = is_a_larger || r == 0 ? *s : *c == 0 ? 1 : 1 / *c;
}

// Level 3. Fortran's callers may add the lengths of the flags.

template <class T>
void gemm(Order order, Flag a_flag, Flag b_flag, Size m, Size n, Size k, Real<T> alpha, const T* a, Step lda,
          const T* b, Step ldb, Real<T> beta, T* c, Step ldc, auto...) {
  const View<T> target = matrix(order, c, m, n, ldc);
  scale<T>(target, beta);
  intrinsic::matrix_product<T>(target, operand(order, a_flag, a, m, k, lda), operand(order, b_flag, b, k, n, ldb),
                               alpha);
}

template <class T>
void symm(Order order, Flag side, Flag part, Size m, Size n, Real<T> alpha, const T* a, Step lda, const T* b, Step ldb,
          Real<T> beta, T* c, Step ldc, auto...) {
  const View<T> target = transposed_if(!is_left(side), matrix(order, c, m, n, ldc));
  scale<T>(target, beta);
  matrices::add_symmetric_product<T>(target, alpha, matrix(order, a, target.rows, target.rows, lda), is_lower(part),
                                     transposed_if(!is_left(side), matrix(order, b, m, n, ldb)));
}

template <class T>
void syr2k(Order order, Flag part, Flag flag, Size n, Size k, Real<T> alpha, const T* a, Step lda, const T* b, Step ldb,
           Real<T> beta, T* c, Step ldc, auto...) {
  const View<T> target = matrix(order, c, n, n, ldc).triangle(is_lower(part));
  const View<T> left = operand(order, flag, a, n, k, lda), right = operand(order, flag, b, n, k, ldb);
  scale<T>(target, beta);
  intrinsic::matrix_product<T>(target, left, right.t(), alpha);
  intrinsic::matrix_product<T>(target, right, left.t(), alpha);
}

template <class T>
void syrk(Order order, Flag part, Flag flag, Size n, Size k, Real<T> alpha, const T* a, Step lda, Real<T> beta, T* c,
          Step ldc, auto...) {
  const View<T> target = matrix(order, c, n, n, ldc).triangle(is_lower(part)),
                left = operand(order, flag, a, n, k, lda);
  scale<T>(target, beta);
  intrinsic::matrix_product<T>(target, left, left.t(), alpha);
}

// What trmm and trsm work on, turned so that the triangle is on the left.
template <class T> struct Triangular {
  View<T> x, a;
  bool is_lower;

  Triangular(Order order, Flag side, Flag part, Flag flag, Index m, Index n, const T* entries, Index lda, T* b,
             Index ldb)
      : x(transposed_if(!is_left(side), matrix(order, b, m, n, ldb))),
        a(transposed_if(is_transposed(flag) == is_left(side), matrix(order, entries, x.rows, x.rows, lda))),
        is_lower(blas::is_lower(part) != (is_transposed(flag) == is_left(side))) {}
};

template <class T>
void trmm(Order order, Flag side, Flag part, Flag flag, Flag diagonal, Size m, Size n, Real<T> alpha, const T* a,
          Step lda, T* b, Step ldb, auto...) {
  const Triangular<T> given(order, side, part, flag, m, n, a, lda, b, ldb);
  const Dense<T> product(given.x.rows, given.x.columns);
  matrices::add_triangular_product<T>(product, alpha, given.a, given.is_lower, is_unit(diagonal), given.x);
  given.x.fill(product);
}

template <class T>
void trsm(Order order, Flag side, Flag part, Flag flag, Flag diagonal, Size m, Size n, Real<T> alpha, const T* a,
          Step lda, T* b, Step ldb, auto...) {
  const Triangular<T> given(order, side, part, flag, m, n, a, lda, b, ldb);
  scale<T>(given.x, alpha);
  intrinsic::triangular_solve(given.x, given.a.triangle(given.is_lower, is_unit(diagonal)));
}

// Level 2.

template <class T>
void gemv(Order order, Flag flag, Size m, Size n, Real<T> alpha, const T* a, Step lda, const T* x, Step x_step,
          Real<T> beta, T* y, Step y_step, auto...) {
  if (m == 0 || n == 0) return;
  const View<T> left = transposed_if(is_transposed(flag), matrix(order, a, m, n, lda)),
                target = vector(y, left.rows, y_step);
  const Dense<T> product(left.rows, 1);
  matrices::add_applied(product, left, vector(x, left.columns, x_step));
  scale<T>(target, beta);
  for (Index i = 0; i < left.rows; ++i) target(i) += alpha * product(i);
}

template <class T>
void gbmv(Order order, Flag flag, Size m, Size n, Size below, Size above, Real<T> alpha, const T* a, Step lda,
          const T* x, Step x_step, Real<T> beta, T* y, Step y_step, auto...) {
  if (m == 0 || n == 0) return;
  const View<T> left = transposed_if(is_transposed(flag), banded(order, a, m, n, below, above, lda));
  const View<T> from = vector(x, left.columns, x_step), target = vector(y, left.rows, y_step);
  scale<T>(target, beta);
  left.for_each([&](Index i, Index j) { target(i) += alpha * left(i, j) * from(j); });
}

template <class T>
void ger(Order order, Size m, Size n, Real<T> alpha, const T* x, Step x_step, const T* y, Step y_step, T* a, Step lda) {
  intrinsic::matrix_product<T>(matrix(order, a, m, n, lda), vector(x, m, x_step), vector(y, n, y_step).t(), alpha);
}

// A square of which one triangle is stored, by its lower one: entry(i, j) for j <= i <= j + width.
template <class T> struct Half {
  T* data;
  Index n, width, row_step, column_step;
  Index curve; // of a packed one: 1 if each row is longer than the last, or -1 if each column is shorter

  T& entry(Index i, Index j) const {
    const Index line = curve > 0 ? i : j;
    return data[i * row_step + j * column_step + curve * (line * (line + 1) / 2)];
  }
  template <class Visit> void for_column(Index j, const Visit& visit) const {
    for (Index i = j + 1; i < (n - j > width ? j + width + 1 : n); ++i) visit(i, entry(i, j));
  }

  void multiply_symmetric(T alpha, View<T> x, T beta, View<T> y) const {
    scale(y, beta);
    for (Index j = 0; j < n; ++j) {
      y(j) += alpha * entry(j, j) * x(j);
      for_column(j, [&](Index i, T a) { y(i) += alpha * a * x(j), y(j) += alpha * a * x(i); });
    }
  }
  // Adds alpha (x y' + y x').
  void update(T alpha, View<T> x, View<T> y) const {
    for (Index j = 0; j < n; ++j) {
      entry(j, j) += 2 * alpha * x(j) * y(j);
      for_column(j, [&](Index i, T& a) { a += alpha * (x(i) * y(j) + y(i) * x(j)); });
    }
  }
  void multiply_triangular(bool is_upper, bool is_unit, View<T> x) const {
    for (Index step = 0; step < n; ++step) {
      const Index j = is_upper ? step : n - 1 - step;
      if (!is_upper) for_column(j, [&](Index i, T a) { x(i) += a * x(j); });
      if (!is_unit) x(j) *= entry(j, j);
      if (is_upper) for_column(j, [&](Index i, T a) { x(j) += a * x(i); });
    }
  }
  void solve(bool is_upper, bool is_unit, View<T> x) const {
    for (Index step = 0; step < n; ++step) {
      const Index j = is_upper ? n - 1 - step : step;
      if (is_upper) for_column(j, [&](Index i, T a) { x(j) -= a * x(i); });
      if (!is_unit) x(j) /= entry(j, j);
      if (!is_upper) for_column(j, [&](Index i, T a) { x(i) -= a * x(j); });
    }
  }
};

template <class T> Half<T> half(Flag part, View<T> a, Index width) {
  const View<T> lower = transposed_if(!is_lower(part), a);
  return {a.data, a.rows, width, lower.row_step, lower.column_step, 0};
}
template <class T> Half<T> full_half(Order order, Flag part, const T* a, Index n, Index lda) {
  return half(part, matrix(order, a, n, n, lda), n);
}
template <class T> Half<T> banded_half(Order order, Flag part, const T* a, Index n, Index k, Index lda) {
  return half(part, banded(order, a, n, n, is_lower(part) ? k : 0, is_lower(part) ? 0 : k, lda), k);
}
template <class T> Half<T> packed_half(Order order, Flag part, const T* a, Index n) {
  const bool grows = order.is_by_rows == is_lower(part);
  return {const_cast<T*>(a), n, n, grows ? 0 : 1, grows ? 1 : n, grows ? 1 : -1};
}
inline bool acts_as_upper(Flag part, Flag flag) { return is_lower(part) == is_transposed(flag); }

template <class T>
void symv(Order order, Flag part, Size n, Real<T> alpha, const T* a, Step lda, const T* x, Step x_step, Real<T> beta,
          T* y, Step y_step, auto...) {
  full_half(order, part, a, n, lda).multiply_symmetric(alpha, vector(x, n, x_step), beta, vector(y, n, y_step));
}
template <class T>
void sbmv(Order order, Flag part, Size n, Size k, Real<T> alpha, const T* a, Step lda, const T* x, Step x_step,
          Real<T> beta, T* y, Step y_step, auto...) {
  banded_half(order, part, a, n, k, lda).multiply_symmetric(alpha, vector(x, n, x_step), beta, vector(y, n, y_step));
}
template <class T>
void spmv(Order order, Flag part, Size n, Real<T> alpha, const T* a, const T* x, Step x_step, Real<T> beta, T* y,
          Step y_step, auto...) {
  packed_half(order, part, a, n).multiply_symmetric(alpha, vector(x, n, x_step), beta, vector(y, n, y_step));
}

template <class T>
void syr2(Order order, Flag part, Size n, Real<T> alpha, const T* x, Step x_step, const T* y, Step y_step, T* a,
          Step lda, auto...) {
  full_half(order, part, a, n, lda).update(alpha, vector(x, n, x_step), vector(y, n, y_step));
}
template <class T>
void spr2(Order order, Flag part, Size n, Real<T> alpha, const T* x, Step x_step, const T* y, Step y_step, T* a,
          auto...) {
  packed_half(order, part, a, n).update(alpha, vector(x, n, x_step), vector(y, n, y_step));
}
template <class T>
void syr(Order order, Flag part, Size n, Real<T> alpha, const T* x, Step step, T* a, Step lda, auto...) {
  syr2<T>(order, part, n, alpha / 2, x, step, x, step, a, lda);
}
template <class T> void spr(Order order, Flag part, Size n, Real<T> alpha, const T* x, Step step, T* a, auto...) {
  spr2<T>(order, part, n, alpha / 2, x, step, x, step, a);
}

template <class T>
void trmv(Order order, Flag part, Flag flag, Flag diagonal, Size n, const T* a, Step lda, T* x, Step step, auto...) {
  full_half(order, part, a, n, lda)
      .multiply_triangular(acts_as_upper(part, flag), is_unit(diagonal), vector(x, n, step));
}
template <class T>
void tbmv(Order order, Flag part, Flag flag, Flag diagonal, Size n, Size k, const T* a, Step lda, T* x, Step step,
          auto...) {
  banded_half(order, part, a, n, k, lda)
      .multiply_triangular(acts_as_upper(part, flag), is_unit(diagonal), vector(x, n, step));
}
template <class T>
void tpmv(Order order, Flag part, Flag flag, Flag diagonal, Size n, const T* a, T* x, Step step, auto...) {
  packed_half(order, part, a, n).multiply_triangular(acts_as_upper(part, flag), is_unit(diagonal), vector(x, n, step));
}

template <class T>
void trsv(Order order, Flag part, Flag flag, Flag diagonal, Size n, const T* a, Step lda, T* x, Step step, auto...) {
  intrinsic::triangular_solve(
      vector(x, n, step), operand(order, flag, a, n, n, lda).triangle(!acts_as_upper(part, flag), is_unit(diagonal)));
}
template <class T>
void tbsv(Order order, Flag part, Flag flag, Flag diagonal, Size n, Size k, const T* a, Step lda, T* x, Step step,
          auto...) {
  banded_half(order, part, a, n, k, lda).solve(acts_as_upper(part, flag), is_unit(diagonal), vector(x, n, step));
}
template <class T>
void tpsv(Order order, Flag part, Flag flag, Flag diagonal, Size n, const T* a, T* x, Step step, auto...) {
  packed_half(order, part, a, n).solve(acts_as_upper(part, flag), is_unit(diagonal), vector(x, n, step));
}

} // namespace blas

namespace fortran {

using blas::asum, blas::axpy, blas::copy, blas::dot, blas::nrm2, blas::rot, blas::rotg, blas::rotm, blas::scal,
    blas::swap;

template <class T> blas::Index iamax(blas::Size n, const T* x, blas::Step step) {
  return n > 0 && step > 0 ? blas::iamax(n, x, step) + 1 : 0;
}

#define SG_BY_COLUMNS(name)                                                                                            \
  auto name(auto... arguments) -> decltype(blas::name(blas::by_columns, arguments...)) {                               \
    blas::name(blas::by_columns, arguments...);                                                                        \
  }
// clang-format off
SG_BY_COLUMNS(gemm) SG_BY_COLUMNS(symm) SG_BY_COLUMNS(syrk) SG_BY_COLUMNS(syr2k) SG_BY_COLUMNS(trmm) SG_BY_COLUMNS(trsm)
SG_BY_COLUMNS(gemv) SG_BY_COLUMNS(gbmv) SG_BY_COLUMNS(ger) SG_BY_COLUMNS(symv) SG_BY_COLUMNS(sbmv) SG_BY_COLUMNS(spmv)
SG_BY_COLUMNS(syr) SG_BY_COLUMNS(spr) SG_BY_COLUMNS(syr2) SG_BY_COLUMNS(spr2)
SG_BY_COLUMNS(trmv) SG_BY_COLUMNS(tbmv) SG_BY_COLUMNS(tpmv) SG_BY_COLUMNS(trsv) SG_BY_COLUMNS(tbsv) SG_BY_COLUMNS(tpsv)
// clang-format on
#undef SG_BY_COLUMNS

} // namespace fortran
} // namespace shardgrad::prelude
