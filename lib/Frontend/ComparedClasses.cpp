#include "Frontend/ComparedClasses.h"

#include "Frontend/Library.h"
#include "Frontend/Ranks.h"

namespace sgc {
using namespace clang;

namespace {

llvm::SmallVector<QualType> typeArguments(const CXXRecordDecl* record) {
  llvm::SmallVector<QualType> types;
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  for (const TemplateArgument& argument :
       instance ? instance->getTemplateArgs().asArray() : ArrayRef<TemplateArgument>())
    for (const TemplateArgument& each :
         argument.getKind() == TemplateArgument::Pack ? argument.pack_elements() : ArrayRef(argument))
      if (each.getKind() == TemplateArgument::Type) types.push_back(each.getAsType());
  return types;
}

// As isNameable, but it may be private.
bool hasName(QualType type) {
  if (!type->getPointeeType().isNull()) return hasName(type->getPointeeType());
  const TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
  if (!tag) return true;
  const auto* record = dyn_cast<CXXRecordDecl>(tag);
  if (!tag->hasNameForLinkage() || (record && !llvm::all_of(typeArguments(record), hasName))) return false;
  const DeclContext* scope = tag->getDeclContext()->getRedeclContext();
  const auto* outer = dyn_cast<CXXRecordDecl>(scope);
  return outer ? hasName(QualType(outer->getTypeForDecl(), 0)) : scope->isFileContext();
}

// Such as a random engine or a duration. Other library classes hold handles, or state that is no part of a value.
bool holdsOnlyNumbers(QualType type) {
  if (isStandardClass(type, "vector")) return holdsOnlyNumbers(firstTemplateArgument(type));
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record) return type->getBaseElementTypeUnsafe()->isArithmeticType() || type->isEnumeralType();
  if (!record->hasDefinition() || record->isUnion() || record->isDynamicClass()) return false;
  const StringRef name = simpleName(record);
  return !name.contains("atomic") && name != "id" && llvm::all_of(memberTypes(record, true), holdsOnlyNumbers);
}

bool needsDescription(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record->isUnion() || record->isEmpty() || isInNamespace(record, "Eigen") || !hasName(type)) return false;
  if (!isLibrary(record)) return true;
  if (isRuntime(record)) return record->isAggregate() || holdsOnlyNumbers(type);
  if (!isStandard(record)) return record->isAggregate() && holdsOnlyNumbers(type);
  return !llvm::is_contained({"vector", "array", "pair", "tuple", "complex"}, simpleName(record)) &&
         holdsOnlyNumbers(type);
}

} // namespace

bool isComparable(QualType type) {
  type = type.getNonReferenceType();
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>())
    if (simpleName(alias->getDecl()).starts_with("MPI_")) return false; // a handle, which may be an integer
  return !type->isIncompleteType() && !type->isFunctionType() && !type->isPointerType();
}

void ComparedClasses::add(QualType type) {
  type = QualType(type.getNonReferenceType()->getBaseElementTypeUnsafe(), 0).getCanonicalType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || isShardedContainer(type) || !seen.insert(record).second) return;
  if (!record->hasDefinition() || !needsDescription(type)) {
    for (const QualType argument : typeArguments(record)) add(argument);
    return;
  }
  ComparedClass described{{spell.type(type), isNameable(type)}, {}, {}};
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (base.getType()->getAsCXXRecordDecl()->isEmpty() || !hasName(base.getType())) continue;
    described.bases.push_back({spell.type(base.getType()), isNameable(base.getType())});
    add(base.getType());
  }
  addFields(described, record, "");
  classes.push_back(std::move(described));
}

void ComparedClasses::addFields(ComparedClass& described, const CXXRecordDecl* record, const std::string& path) {
  for (const FieldDecl* field : record->fields()) {
    const QualType type = field->getType();
    const bool isPublic = field->getAccess() == AS_public;
    // A mutable member is a cache or a counter. No pointer to a member can lead to a bit-field or a reference.
    if (field->isMutable() || isMarkedLocal(field) || !isComparable(type) ||
        (!isPublic && (field->isBitField() || type->isReferenceType() || !path.empty())))
      continue;
    const std::string name = path + simpleName(field).str();
    if (const CXXRecordDecl* unnamed = type->getAsCXXRecordDecl(); unnamed && !unnamed->hasNameForLinkage()) {
      if (isPublic && !unnamed->isUnion() && !unnamed->isLambda())
        addFields(described, unnamed, field->isAnonymousStructOrUnion() ? path : name + ".");
    } else if (!simpleName(field).empty()) {
      described.members.push_back({name, isPublic, type->isReferenceType()});
      add(type);
    }
  }
}

} // namespace sgc
