// Each routine runs with every choice of its flags. The plain function calls the real library, which checks the values.
#pragma once

#include "../../language/case_entries.h"

#include <cblas.h>
#include <lapacke.h>

// As programs declare them for themselves.
extern "C" {
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*, const int*,
            const double*, const int*, const double*, double*, const int*);
int dtrsv_(char*, char*, char*, int*, double*, int*, double*, int*);
double ddot_(int*, double*, int*, double*, int*);
int idamax_(int*, double*, int*);

double product_in_c(const double* a, const double* x);
}

constexpr int side = 11, leading = 12;

/// With a heavy diagonal, whichever way it is stored.
inline Vector entries(const Vector& x, int seed) {
  Vector a(std::size_t{side} * leading);
  for (int k = 0; k < side * leading; ++k)
    a[k] = 0.2 * std::sin(x[(k + seed) % 6] + k * k + seed) + (k % (leading + 1) == 0 ? 2 + 0.01 * k : 0);
  return a;
}

inline double checksum(const Vector& values) {
  double total = 0;
  for (std::size_t k = 0; k < values.size(); ++k) total += std::sin(0.3 * values[k] + static_cast<double>(k));
  return total;
}

struct Flags {
  CBLAS_ORDER order;
  CBLAS_UPLO part;
  CBLAS_TRANSPOSE transpose;
  CBLAS_DIAG diagonal;
  CBLAS_SIDE hand;

  explicit Flags(unsigned bits)
      : order((bits & 1U) != 0 ? CblasRowMajor : CblasColMajor), part((bits & 2U) != 0 ? CblasLower : CblasUpper),
        transpose((bits & 4U) != 0 ? CblasTrans : CblasNoTrans), diagonal((bits & 8U) != 0 ? CblasUnit : CblasNonUnit),
        hand((bits & 16U) != 0 ? CblasLeft : CblasRight) {}
};

inline double level_one(const Vector& x) {
  Vector a = entries(x, 0), b = entries(x, 1), h{-1, x[0], x[1], x[2], x[3]};
  cblas_daxpy(7, x[0], a.data(), 3, b.data(), -2);
  cblas_dscal(5, x[1], a.data(), 2);
  cblas_dswap(4, a.data(), 1, b.data(), 5);
  cblas_dcopy(3, b.data(), -1, a.data() + 20, 2);
  cblas_drotg(&a[30], &a[31], &b[30], &b[31]);
  cblas_drot(6, a.data(), 1, b.data(), 2, b[30], b[31]);
  for (; h[0] < 2; ++h[0]) cblas_drotm(3, a.data(), 2, b.data(), 1, h.data());
  std::vector<float> narrow{1, 2, 3};
  cblas_sscal(3, 0.5F, narrow.data(), 1);
  return checksum(a) + checksum(b) + cblas_ddot(9, a.data(), 2, b.data(), -1) + cblas_dnrm2(8, a.data(), 3) +
         cblas_dasum(6, b.data(), 1) + b[cblas_idamax(20, a.data(), 1)] * narrow[2];
}

inline double level_two(const Vector& x) {
  double total = 0;
  for (unsigned bits = 0; bits < 16; ++bits) {
    const Flags f(bits);
    Vector a = entries(x, 0), v = entries(x, 1), y = entries(x, 2), positive = a;
    for (double& each : positive) each += 2;
    cblas_dgemv(f.order, f.transpose, 5, 7, x[0], a.data(), leading, v.data(), 2, x[1], y.data(), -1);
    cblas_dgbmv(f.order, f.transpose, 5, 7, 1, 2, x[0], a.data(), 5, v.data(), 1, 0.5, y.data(), 1);
    cblas_dsymv(f.order, f.part, 6, 0.3, a.data(), leading, v.data(), 1, 1, y.data(), 2);
    cblas_dsbmv(f.order, f.part, 6, 2, 0.3, a.data(), 4, v.data(), 1, 1, y.data(), 1);
    cblas_dspmv(f.order, f.part, 5, 0.3, a.data(), v.data(), 1, 0, y.data() + 20, 1);
    cblas_dtrmv(f.order, f.part, f.transpose, f.diagonal, 5, a.data(), leading, y.data(), 1);
    cblas_dtbmv(f.order, f.part, f.transpose, f.diagonal, 5, 2, a.data(), 3, y.data() + 30, 1);
    cblas_dtpmv(f.order, f.part, f.transpose, f.diagonal, 4, a.data(), y.data() + 40, -2);
    cblas_dtrsv(f.order, f.part, f.transpose, f.diagonal, 6, a.data(), leading, y.data() + 50, -1);
    cblas_dtbsv(f.order, f.part, f.transpose, f.diagonal, 5, 1, positive.data(), 3, y.data() + 60, 1);
    cblas_dtpsv(f.order, f.part, f.transpose, f.diagonal, 4, positive.data(), y.data() + 70, 1);
    cblas_dger(f.order, 4, 6, x[2], v.data(), 1, y.data(), 2, a.data(), leading);
    cblas_dsyr(f.order, f.part, 5, x[3], v.data(), 1, a.data(), leading);
    cblas_dspr(f.order, f.part, 4, 0.7, v.data(), 2, a.data() + 80);
    cblas_dsyr2(f.order, f.part, 5, 0.2, v.data(), 1, y.data(), 1, a.data(), leading);
    cblas_dspr2(f.order, f.part, 4, 0.2, v.data(), 1, y.data(), 1, a.data() + 100);
    total += (checksum(a) + checksum(y)) * (1 + 0.1 * bits);
  }
  return total;
}

inline double level_three(const Vector& x) {
  double total = 0;
  for (unsigned bits = 0; bits < 32; ++bits) {
    const Flags f(bits);
    const Vector a = entries(x, 0), b = entries(x, 1);
    Vector c = entries(x, 2);
    cblas_dgemm(f.order, f.transpose, Flags(bits / 2).transpose, 9, 10, 11, 0.2 * x[0], a.data(), leading, b.data(),
                leading, x[1], c.data(), leading);
    cblas_dsymm(f.order, f.hand, f.part, 9, 10, 0.1, a.data(), leading, b.data(), leading, 0.5, c.data(), leading);
    cblas_dsyrk(f.order, f.part, f.transpose, 9, 7, 0.1 * x[2], a.data(), leading, 1, c.data(), leading);
    cblas_dsyr2k(f.order, f.part, f.transpose, 8, 10, 0.1, a.data(), leading, b.data(), leading, 0.9, c.data(),
                 leading);
    cblas_dtrmm(f.order, f.hand, f.part, f.transpose, f.diagonal, 10, 9, 0.4, a.data(), leading, c.data(), leading);
    cblas_dtrsm(f.order, f.hand, f.part, f.transpose, f.diagonal, 11, 10, x[3], b.data(), leading, c.data(), leading);
    total += checksum(c) * (1 + 0.1 * bits);
  }
  return total;
}

inline double from_fortran(const Vector& x) {
  Vector a = entries(x, 0), b = entries(x, 1), c(a.size(), NAN), values(side);
  int n = side, lda = leading, one = 1, two = 2, query = -1, info = 0;
  std::vector<int> pivots(side);
  char lower = 'l', plain = 'N';
  const double zero = 0;
  double size = 0;
  dgemm_("T", "n", &lda, &n, &two, x.data(), a.data(), &two, b.data(), &lda, &zero, c.data(), &lda);
  dtrsv_(&lower, &plain, &plain, &n, a.data(), &lda, b.data(), &one);
  double total = ddot_(&n, b.data(), &one, c.data(), &two) * a[idamax_(&n, b.data(), &two)];
  LAPACK_dgesv(&n, &two, a.data(), &lda, pivots.data(), c.data(), &lda, &info);
  a = entries(x, 2);
  LAPACK_dposv("U", &n, &two, a.data(), &lda, c.data(), &lda, &info);
  a = entries(x, 3);
  LAPACK_dsyev("V", "L", &n, a.data(), &lda, values.data(), &size, &query, &info);
  Vector work(static_cast<std::size_t>(size));
  const int length = static_cast<int>(size);
  LAPACK_dsyev("V", "L", &n, a.data(), &lda, values.data(), work.data(), &length, &info);
  for (double& each : a) each *= each;
  return total + checksum(a) + checksum(c) + checksum(values) + info;
}

inline double from_c(const Vector& x) { return product_in_c(x.data(), x.data() + 2); }

inline double from_lapacke(const Vector& x) {
  double total = 0;
  for (unsigned bits = 0; bits < 4; ++bits) {
    const int order = (bits & 1U) != 0 ? LAPACK_ROW_MAJOR : LAPACK_COL_MAJOR;
    const bool is_other = (bits & 2U) != 0;
    Vector a = entries(x, 0), b = entries(x, 1), c = entries(x, 2), values(side);
    std::vector<int> pivots(side);
    a[0] = 0.01 * x[0];
    total += LAPACKE_dgetrf(order, side, side, a.data(), leading, pivots.data());
    total += LAPACKE_dgetrs(order, is_other ? 'T' : 'N', side, 2, a.data(), leading, pivots.data(), b.data(), leading);
    total += LAPACKE_dpotrf(order, is_other ? 'L' : 'U', side, c.data(), leading);
    total += LAPACKE_dpotrs(order, is_other ? 'L' : 'U', side, 3, c.data(), leading, b.data(), leading);
    total += LAPACKE_dgetrf(order, is_other ? 4 : 7, 5, c.data(), leading, pivots.data());
    total += checksum(a) + checksum(b) + checksum(c);
    total += LAPACKE_dsyev(order, 'N', is_other ? 'L' : 'U', side, a.data(), leading, values.data());
    total += checksum(values);
  }
  return total;
}

DEFINE_ENTRY(Blas, level_one)
DEFINE_ENTRY(Blas, level_two)
DEFINE_ENTRY(Blas, from_fortran)
DEFINE_ENTRY(Blas, from_c)
DEFINE_SECOND_ORDER_ENTRY(Blas, level_three)
DEFINE_SECOND_ORDER_ENTRY(Blas, from_lapacke)

// It fails for `below` of 1 or more.
SG_DIFFERENTIABLE inline double cholesky_or(double below, bool checks) {
  double a[]{1, below, 0, 1};
  return LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2) != 0 && checks ? 3 * below : a[1];
}
