#include "linalg/blas.h"

#include "support/libraries.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <mutex>
#include <type_traits>

namespace shardgrad::detail {
namespace {

// A library with 32-bit integers reads the low half.
using Count = std::int64_t;
static_assert(std::endian::native == std::endian::little);

template <class T>
using Gemm = void(const char*, const char*, const Count*, const Count*, const Count*, const T*, const T*, const Count*,
                  const T*, const Count*, const T*, T*, const Count*, std::size_t, std::size_t);
template <class T>
using Trsm = void(const char*, const char*, const char*, const char*, const Count*, const Count*, const T*, const T*,
                  const Count*, T*, const Count*, std::size_t, std::size_t, std::size_t, std::size_t);

// The program's own comes first.
template <class Function> Function* blas_function(const char* name) {
  static void* const library =
      function_in<void()>(nullptr, "dgemm_") ? nullptr : open_library({"libopenblas.so.0", "libblas.so.3"});
  return function_in<Function>(library, name);
}

template <class T> Gemm<T>* gemm() {
  static auto* const found = blas_function<Gemm<T>>(std::is_same_v<T, float> ? "sgemm_" : "dgemm_");
  return found;
}

template <class T> Trsm<T>* trsm() {
  static auto* const found = blas_function<Trsm<T>>(std::is_same_v<T, float> ? "strsm_" : "dtrsm_");
  return found;
}

struct BlasThreads {
  int (*get)() = blas_function<int()>("openblas_get_num_threads");
  void (*set)(int) = blas_function<void(int)>("openblas_set_num_threads");
  std::mutex mutex;
  int users = 0, before = 1;
};

BlasThreads& blas_threads() {
  static BlasThreads state;
  return state;
}

template <class T> bool is_column_major(const Matrix<T>& x) {
  return (x.row_step == 1 || x.rows == 1) && (x.column_step >= x.rows || x.columns == 1);
}

template <class T> Count leading_dimension(const Matrix<T>& x) {
  const Matrix<T> stored = is_column_major(x) ? x : x.t();
  return stored.columns == 1 ? stored.rows : stored.column_step;
}

template <class T> const char* transposition(const Matrix<T>& x) { return is_column_major(x) ? "N" : "T"; }

} // namespace

bool has_blas() { return gemm<double>() && gemm<float>() && trsm<double>() && trsm<float>(); }

SerialBlas::SerialBlas() {
  BlasThreads& state = blas_threads();
  const std::lock_guard lock(state.mutex);
  if (state.users++ > 0 || !state.get || !state.set) return;
  state.before = state.get();
  if (state.before != 1) state.set(1);
}

SerialBlas::~SerialBlas() {
  BlasThreads& state = blas_threads();
  const std::lock_guard lock(state.mutex);
  if (--state.users == 0 && state.before != 1) state.set(state.before);
}

template <class T> bool suits_blas(const Matrix<T>& x) {
  return (is_column_major(x) || is_column_major(x.t())) &&
         std::max({x.rows, x.columns, leading_dimension(x)}) <= std::numeric_limits<std::int32_t>::max();
}

template <class T> void blas_product(Matrix<T> target, Matrix<T> left, Matrix<T> right, T factor) {
  if (!is_column_major(target)) return blas_product(target.t(), right.t(), left.t(), factor);
  const Count m = target.rows, n = target.columns, k = left.columns;
  const Count lda = leading_dimension(left), ldb = leading_dimension(right), ldc = leading_dimension(target);
  const T one = 1;
  gemm<T>()(transposition(left), transposition(right), &m, &n, &k, &factor, left.data, &lda, right.data, &ldb, &one,
            target.data, &ldc, 1, 1);
}

template <class T> void blas_solve(Matrix<T> x, Matrix<T> triangle) {
  const bool is_on_left = is_column_major(x);
  if (!is_on_left) x = x.t(), triangle = triangle.t();
  const Count m = x.rows, n = x.columns, lda = leading_dimension(triangle), ldb = leading_dimension(x);
  const bool is_lower = triangle.above <= 0, is_unit = std::min(triangle.above, triangle.below) < 0;
  const T one = 1;
  trsm<T>()(is_on_left ? "L" : "R", is_lower == is_column_major(triangle) ? "L" : "U", transposition(triangle),
            is_unit ? "U" : "N", &m, &n, &one, triangle.data, &lda, x.data, &ldb, 1, 1, 1, 1);
}

template bool suits_blas(const Matrix<float>&);
template bool suits_blas(const Matrix<double>&);
template void blas_product(Matrix<float>, Matrix<float>, Matrix<float>, float);
template void blas_product(Matrix<double>, Matrix<double>, Matrix<double>, double);
template void blas_solve(Matrix<float>, Matrix<float>);
template void blas_solve(Matrix<double>, Matrix<double>);

} // namespace shardgrad::detail
