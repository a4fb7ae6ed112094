#include <cblas.h>

double product_in_c(const double* a, const double* x) {
  double y[2] = {0, 0};
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 3, 1, a, 3, x, 1, 0, y, 1);
  return cblas_dnrm2(2, y, 1);
}
