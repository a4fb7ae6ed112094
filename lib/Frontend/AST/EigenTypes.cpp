#include "Frontend/AST/EigenTypes.h"

#include "Frontend/AST/Library.h"

#include <clang/AST/DeclTemplate.h>

namespace sgc {
using namespace clang;

namespace {

// Eigen's own constants.
constexpr std::int64_t dynamicLength = -1, rowMajor = 1, heapAlignment = 16, affineCompact = 0x12;

// Empty unless it is an instantiation of one of Eigen's templates.
StringRef eigenName(QualType type) {
  const auto* record = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  const auto* space = record ? dyn_cast<NamespaceDecl>(record->getDeclContext()) : nullptr;
  return space && simpleName(space) == "Eigen" && space->getParent()->isTranslationUnit() ? simpleName(record) : "";
}

const TemplateArgument& templateArgument(QualType type, unsigned position) {
  return cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())->getTemplateArgs()[position];
}

std::int64_t integerArgument(QualType type, unsigned position) {
  return templateArgument(type, position).getAsIntegral().getExtValue();
}

bool isEigenDense(QualType type) { return eigenName(type) == "Matrix" || eigenName(type) == "Array"; }

// A stride of 0 is the natural one.
bool allowsNoGaps(QualType stride) {
  const auto isFree = [](std::int64_t step) { return step == 0 || step == dynamicLength; };
  const auto allowsOne = [&](std::int64_t step) { return isFree(step) || step == 1; };
  if (eigenName(stride) == "InnerStride") return allowsOne(integerArgument(stride, 0));
  if (eigenName(stride) == "OuterStride") return isFree(integerArgument(stride, 0));
  return eigenName(stride) == "Stride" && isFree(integerArgument(stride, 0)) && allowsOne(integerArgument(stride, 1));
}

} // namespace

bool isEigenValue(QualType type) {
  return isEigenDense(type) || isEigenSparse(type) || eigenName(type) == "Quaternion" || eigenName(type) == "Transform";
}

bool isEigenSparse(QualType type) { return eigenName(type) == "SparseMatrix"; }

bool isEigenMapOrRef(QualType type) { return eigenName(type) == "Map" || eigenName(type) == "Ref"; }

bool isEigenView(QualType type) {
  if (!isEigenMapOrRef(type) || !isEigenDense(firstTemplateArgument(type))) return false;
  const QualType plain = firstTemplateArgument(type);
  const bool isOnHeap = integerArgument(plain, 4) == dynamicLength || integerArgument(plain, 5) == dynamicLength;
  return integerArgument(type, 1) <= (isOnHeap ? heapAlignment : 0) &&
         allowsNoGaps(templateArgument(type, 2).getAsType());
}

bool isEigenBase(QualType type) { return eigenName(type).ends_with("Base"); }

EigenShape eigenShape(QualType type) {
  const auto exactly = [](std::int64_t length) { return EigenShape::Length{length, length}; };
  if (isEigenSparse(type)) return {{{}, {}}, (integerArgument(type, 1) & rowMajor) != 0};
  if (eigenName(type) == "Quaternion") return {{exactly(4)}};
  if (eigenName(type) == "Transform") {
    const std::int64_t columns = integerArgument(type, 1) + 1;
    return {{exactly(integerArgument(type, 2) == affineCompact ? columns - 1 : columns), exactly(columns)}};
  }
  const auto known = [&](unsigned position) {
    const std::int64_t length = integerArgument(type, position);
    return length == dynamicLength ? std::nullopt : std::optional(length);
  };
  const EigenShape::Length rows{known(1), known(4)}, columns{known(2), known(5)};
  if (columns.fixed == 1 || rows.fixed == 1) return {{columns.fixed == 1 ? rows : columns}};
  return {{rows, columns}, (integerArgument(type, 3) & rowMajor) != 0};
}

} // namespace sgc
