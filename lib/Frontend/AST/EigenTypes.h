// The classes of Eigen that the runtime takes apart, as <shardgrad/support/matrices.h> knows them by their members.
#pragma once

#include <clang/AST/Type.h>

#include <optional>

namespace sgc {

// A Matrix, an Array, a Quaternion, a Transform or a SparseMatrix. Its first template argument is its scalar.
bool isEigenValue(clang::QualType type);
bool isEigenSparse(clang::QualType type);
bool isEigenMapOrRef(clang::QualType type);
// One that could view a plain Matrix or Array, which is its first template argument. So it asks for no
// fixed stride, and no alignment beyond that of the heap.
bool isEigenView(clang::QualType type);
// One of the bases, such as MatrixBase, through which a function takes any expression.
bool isEigenBase(clang::QualType type);

// The lengths of the NumPy array for a dense value: one for a vector, and otherwise rows and columns.
struct EigenShape {
  struct Length {
    std::optional<std::int64_t> fixed, most;
  };
  llvm::SmallVector<Length, 2> lengths;
  bool isRowMajor = false;
};
// For a sparse one, only the order counts.
EigenShape eigenShape(clang::QualType type);

} // namespace sgc
