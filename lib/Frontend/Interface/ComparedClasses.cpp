#include "Frontend/Interface/ComparedClasses.h"

#include "Frontend/AST/Library.h"

namespace sgc {
using namespace clang;

namespace {

// Such as an atomic or a lock, which is a place that threads share and not a value.
bool isImmovable(const CXXRecordDecl* record) {
  return record->hasUserDeclaredCopyConstructor() && llvm::all_of(record->ctors(), [](const CXXConstructorDecl* each) {
           return !each->isCopyOrMoveConstructor() || each->isDeleted();
         });
}

// Such as a random engine or a duration. Other library classes hold handles, or state that is no part of a value.
bool holdsOnlyNumbers(QualType type) {
  if (isStandardClass(type, "vector")) return holdsOnlyNumbers(firstTemplateArgument(type));
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record) return type->getBaseElementTypeUnsafe()->isArithmeticType() || type->isEnumeralType();
  if (!record->hasDefinition() || record->isUnion() || record->isDynamicClass()) return false;
  return !isImmovable(record) && simpleName(record) != "id" &&
         llvm::all_of(memberTypes(record, true), holdsOnlyNumbers);
}

bool declares(const CXXRecordDecl* record, StringRef name) {
  return !record->lookup(&record->getASTContext().Idents.get(name)).empty();
}

bool isDenseMatrix(const CXXRecordDecl* record) {
  return isEigen(record) && llvm::is_contained({"Matrix", "Array"}, simpleName(record));
}

// Whether all of a library's class is numbers in use. A flag or an array may go with memory that is not yet written.
bool isAllNumbers(QualType type, bool& holdsReal, unsigned depth = 0) {
  if (depth > 8) return false; // it may hold a vector of itself
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  holdsReal |= type->isRealFloatingType();
  if (!record) return type->isArithmeticType() && !type->isBooleanType();
  if (isStandardClass(type, "vector") || isDenseMatrix(record))
    return isAllNumbers(firstTemplateArgument(type), holdsReal, depth + 1);
  return record->hasDefinition() && !record->isUnion() && !record->isDynamicClass() && !isImmovable(record) &&
         !declares(record, "begin") && llvm::all_of(memberTypes(record, true), [&](QualType member) {
           return isAllNumbers(member, holdsReal, depth + 1);
         });
}

// Such as a quaternion. Integers alone may be a handle.
bool isNumericValue(QualType type) {
  bool holdsReal = false;
  return isAllNumbers(type, holdsReal) && holdsReal;
}

bool isFixedArray(QualType type) { return type->isConstantArrayType() || isStandardClass(type, "array"); }

// Whether generated code can call it on a constant with no arguments, and needs nothing more to link.
bool hasAccessor(const CXXRecordDecl* record, StringRef name) {
  return llvm::any_of(record->methods(), [&](const CXXMethodDecl* method) {
    return simpleName(method) == name && method->isConst() && method->getAccess() == AS_public &&
           method->param_empty() && patternOf<FunctionDecl>(method)->hasBody() &&
           !method->getReturnType()->isRealFloatingType();
  });
}

// Arrays, a count, and nothing else that could hold the items.
bool hasFixedCapacity(const CXXRecordDecl* record) {
  bool hasArray = false, hasCount = false;
  for (const FieldDecl* field : record->fields()) {
    const QualType type = field->getType();
    if (field->isMutable() || isMarkedLocal(field) || !isComparable(type)) return false;
    if (isFixedArray(type)) hasArray = true;
    else if (type->isIntegralOrEnumerationType()) hasCount = true;
    else if (!type->isArithmeticType() && !isStandardClass(type, "basic_string")) return false;
  }
  return hasArray && hasCount &&
         (declares(record, "begin") ? hasAccessor(record, "begin") && hasAccessor(record, "end")
                                    : hasAccessor(record, "size"));
}

// Whether to look through it would instantiate a template that the program does not, and that may not compile.
bool leadsToUninstantiated(QualType type, bool mustBeComplete = false) {
  if (!type->getPointeeType().isNull()) return leadsToUninstantiated(type->getPointeeType());
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record) return false;
  const bool isDefined = record->hasDefinition();
  if (!isDefined && !isStandard(record)) return mustBeComplete || isa<ClassTemplateSpecializationDecl>(record);
  if (!isStandard(record) && !(isLibrary(record) && declares(record, "element_type"))) return false;
  return llvm::any_of(typeArguments(record), [&](QualType each) { return leadsToUninstantiated(each, !isDefined); });
}

bool needsDescription(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record->isUnion() || record->isEmpty() || isDenseMatrix(record) || glmItemsOf(type) ||
      !isNameable(type, MemberAccess::Any))
    return false;
  if (isEigen(record)) return isNumericValue(type);
  if (!isLibrary(record)) return true;
  if (isRuntime(record)) return record->isAggregate() || holdsOnlyNumbers(type);
  if (!isStandard(record)) return (record->isAggregate() && holdsOnlyNumbers(type)) || isNumericValue(type);
  return !llvm::is_contained({"vector", "array", "pair", "tuple", "complex"}, simpleName(record)) &&
         holdsOnlyNumbers(type);
}

void leaveOutUnusedItems(Record& described, const CXXRecordDecl* record) {
  std::string view = "::shardgrad::detail::UsedItems<" + described.type;
  for (const FieldDecl* field : record->fields()) {
    if (!isFixedArray(field->getType())) continue;
    const std::string name = simpleName(field).str();
    llvm::erase_if(described.members, [&](const Record::Member& member) { return member.name == name; });
    if (field->getAccess() == AS_public) view += ", &" + described.type + "::" + name;
  }
  described.members.push_back({Record::Member::View, view + ">"});
}

} // namespace

bool isComparable(QualType type) {
  type = type.getNonReferenceType();
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>())
    if (simpleName(alias->getDecl()).starts_with("MPI_")) return false; // a handle, which may be an integer
  return !type->isIncompleteType() && !type->isFunctionType() && !type->isPointerType() && !leadsToUninstantiated(type);
}

void ComparedClasses::add(QualType type) {
  type = QualType(type.getNonReferenceType()->getBaseElementTypeUnsafe(), 0).getCanonicalType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !seen.insert(record).second) return;
  // A container's elements are not compared, but a GPU needs to know what they own.
  if (isShardedContainer(type) && firstTemplateArgument(type).isTriviallyCopyableType(record->getASTContext())) return;
  if (!record->hasDefinition() || isShardedContainer(type) || !needsDescription(type)) {
    for (const QualType argument : typeArguments(record)) add(argument);
    return;
  }
  Record described{spell.type(type), isNameable(type)};
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (base.getType()->getAsCXXRecordDecl()->isEmpty() || !isNameable(base.getType(), MemberAccess::Any) ||
        !isComparable(base.getType()))
      continue;
    described.members.push_back({Record::Member::Base, spell.type(base.getType()), isNameable(base.getType())});
    add(base.getType());
  }
  const bool hasBases = !described.members.empty();
  addFields(described, record, "");
  if (!hasBases && described.isAccessible && hasFixedCapacity(record)) leaveOutUnusedItems(described, record);
  records.push_back(std::move(described));
}

void ComparedClasses::addFields(Record& described, const CXXRecordDecl* record, const std::string& path) {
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
      described.members.push_back(
          {type->isReferenceType() ? Record::Member::Reference : Record::Member::Field, name, isPublic});
      add(type);
    }
  }
}

} // namespace sgc
