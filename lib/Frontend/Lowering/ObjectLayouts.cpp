#include "Frontend/Lowering/ObjectLayouts.h"

#include "Frontend/AST/Library.h"

#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>

namespace sgc {
using namespace clang;

namespace {

constexpr std::int64_t ordinaryAlignment = 16;

// `whole` is the object of which the one at `offset` is a base class, or is that one itself.
void listBases(QualType type, std::int64_t offset, ObjectLayout::Base whole, std::vector<ObjectLayout::Base>& bases) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->isInvalidDecl() || isNativeClass(type)) return;
  const ASTContext& ast = record->getASTContext();
  const ASTRecordLayout& layout = ast.getASTRecordLayout(record);
  const std::int64_t size = layout.getSize().getQuantity();
  // Nothing casts to or from the library's classes.
  if (isLibrary(record)) whole = {};
  else if (whole.derivedSize == 0) whole = {0, 0, offset, size};
  else bases.push_back({offset, size, whole.derivedOffset, whole.derivedSize});
  for (const CXXBaseSpecifier& base : record->bases())
    if (!base.isVirtual())
      listBases(base.getType(), offset + layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
                whole, bases);
  for (const FieldDecl* field : record->fields()) listBases(field->getType(), offset + offsetOf(field), {}, bases);
}

} // namespace

const ObjectLayout* ObjectLayouts::describe(QualType type, CharUnits alignment) {
  ObjectLayout layout{alignment.getQuantity() > ordinaryAlignment ? alignment.getQuantity() : 0};
  listBases(type, 0, {}, layout.bases);
  return layout.alignment == 0 && layout.bases.empty() ? nullptr : module.keep(std::move(layout));
}

const ObjectLayout* ObjectLayouts::of(QualType type) {
  if (type->isReferenceType() || type->isIncompleteType() || type->isVariablyModifiedType()) return nullptr;
  const auto [entry, isNew] = known.try_emplace(type.getTypePtr());
  if (isNew) entry->second = describe(type, ast.getTypeAlignInChars(type));
  return entry->second;
}

const ObjectLayout* ObjectLayouts::of(const VarDecl* variable) {
  return variable->hasAttr<AlignedAttr>() ? describe(variable->getType(), ast.getDeclAlign(variable))
                                          : of(variable->getType());
}

} // namespace sgc
