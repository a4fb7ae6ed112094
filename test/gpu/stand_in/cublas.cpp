// A stand-in for cuBLAS. It is compiled against the real header, and so checks how the runtime declares the functions.
#include <cublas_v2.h>

#include "device_access.h"

#include <algorithm>

namespace {

template <class T>
cublasStatus_t gemm(cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k, const T* alpha, const T* a,
                    int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
  const auto fits = [](const T* x, cublasOperation_t operation, int rows, int columns, int leading) {
    if (operation == CUBLAS_OP_T) std::swap(rows, columns);
    const std::size_t reals = std::size_t(columns - 1) * leading + rows;
    return operation <= CUBLAS_OP_T && leading >= rows && stand_in::is_on_device(x, reals * sizeof(T));
  };
  if (!fits(a, on_a, m, k, lda) || !fits(b, on_b, k, n, ldb) || !fits(c, CUBLAS_OP_N, m, n, ldc))
    return CUBLAS_STATUS_INVALID_VALUE;
  const stand_in::DeviceAccess access;
  for (long j = 0; j < n; ++j) {
    for (long i = 0; i < m; ++i) {
      T sum = 0;
      for (long l = 0; l < k; ++l)
        sum += a[on_a == CUBLAS_OP_N ? i + l * lda : l + i * lda] * b[on_b == CUBLAS_OP_N ? l + j * ldb : j + l * ldb];
      c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  static char state;
  return *handle = reinterpret_cast<cublasHandle_t>(&state), CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemm(cublasHandle_t /*handle*/, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                           int k, const double* alpha, const double* a, int lda, const double* b, int ldb,
                           const double* beta, double* c, int ldc) {
  return gemm(on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

cublasStatus_t cublasSgemm(cublasHandle_t /*handle*/, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                           int k, const float* alpha, const float* a, int lda, const float* b, int ldb,
                           const float* beta, float* c, int ldc) {
  return gemm(on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
