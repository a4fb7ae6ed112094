// The BLAS library that large products run in. It is loaded when first needed, so no program has to link one.
#pragma once

#include <shardgrad/linalg/matrix.h>

namespace shardgrad::detail {

/// Whether the program has one, or one is installed.
bool has_blas();

/// While one exists, the library starts no threads of its own. Those would compete with the ranks and threads that
/// the job has, and make the bits depend on their number.
class SerialBlas {
public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

/// Whether the library can take it: its rows or its columns are contiguous.
template <class T> bool suits_blas(const Matrix<T>& x);

/// As in <shardgrad/linalg/matrix.h>, for matrices that suit it. Only `triangle` may have a band.
template <class T> void blas_product(Matrix<T> target, Matrix<T> left, Matrix<T> right, T factor);
template <class T> void blas_solve(Matrix<T> x, Matrix<T> triangle);

} // namespace shardgrad::detail
