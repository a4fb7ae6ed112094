// The classes of Eigen that the runtime takes apart. They are known by name, whichever way Eigen was included.
#pragma once

#include <clang/AST/Type.h>

namespace sgc {

// A Matrix, an Array, a Quaternion, a Transform or a SparseMatrix: a copy has entries of its own.
bool isEigenValue(clang::QualType type);
// A Map or a Ref of a Matrix or an Array.
bool isEigenView(clang::QualType type);
// Of either of those.
clang::QualType eigenScalar(clang::QualType type);

} // namespace sgc
