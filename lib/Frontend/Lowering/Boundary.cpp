#include "Frontend/Lowering/Boundary.h"

#include "Frontend/AST/EigenTypes.h"
#include "Frontend/AST/Library.h"

namespace sgc {
using namespace clang;

namespace {

QualType elementOf(QualType type) { return {type->getBaseElementTypeUnsafe(), 0}; }

// The types of the items of the library's classes that the runtime takes apart. Empty for any other.
llvm::SmallVector<QualType> itemTypes(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (isEigenValue(type)) return {firstTemplateArgument(type)};
  if (const auto items = glmItemsOf(type)) return {items->type};
  if (!isStandard(record) && !isRuntime(record)) return {};
  if (llvm::is_contained({"pair", "tuple"}, simpleName(record))) return typeArguments(record);
  if (llvm::is_contained({"vector", "array", "optional", "complex", "Sharded", "Rows", "WithAux"}, simpleName(record)))
    return {firstTemplateArgument(type)};
  return {};
}

QualType withoutView(QualType type) { return isArrayView(type) ? firstTemplateArgument(type) : type; }

// A part that is not marked as data and keeps reals in a native container, where they get no derivative; or null.
QualType findContainerOfReals(QualType whole) {
  QualType found;
  anyReached(whole, [&](Reached reached, Reaches& next) {
    const auto [type, container] = reached;
    if (type->isFloatingType()) found = container;
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition()) return !found.isNull();
    const bool isNative = isNativeClass(type);
    const bool owns = isOwningContainer(record) || isShardedContainer(type) || isStandardClass(type, "span") ||
                      (isStandardClass(type, "shared_ptr") && !firstTemplateArgument(type).isConstQualified());
    if (isNative && !owns) return false;
    for (const QualType each : owns ? typeArguments(record) : memberTypes(record, false))
      next.push_back({each, container.isNull() && isNative ? type : container});
    return false;
  });
  return found;
}

// Whether a copy may share reals with the original. The reverse sweep would take those for the gradient's own.
bool mayPointToReals(QualType whole) {
  return anyReached(whole, [](Reached reached, Reaches& next) {
    const auto [type, pointer] = reached;
    if (type->isObjectPointerType() || type->isVoidPointerType() || type->isReferenceType())
      next.push_back({type->getPointeeType(), type});
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!pointer.isNull() &&
        (type->isFloatingType() || type->isIncompleteType() || (record && record->isDynamicClass())))
      return true;
    if (!record || !record->hasDefinition() || (isRuntime(record) && !isShardedContainer(type))) return false;
    const bool isHandle = isStandardClass(type, "shared_ptr") || isStandardClass(type, "unique_ptr");
    const bool holdsArguments = isHandle || isOwningContainer(record) || isShardedContainer(type) || isEigenValue(type);
    for (const QualType each : holdsArguments ? typeArguments(record) : memberTypes(record, false))
      next.push_back({each, isHandle ? type : pointer});
    return false;
  });
}

bool isOrHoldsView(QualType type) { return isEigenView(type) || holdsViews(type); }

// Whether a struct can stand for its gradient, with a public field for each of its own that has a derivative.
bool canBeMirrored(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const auto hasMirror = [](const FieldDecl* field) {
    const QualType held = field->getType();
    if (isMarkedConst(field) || !holdsReals(held)) return true;
    const CXXRecordDecl* inner = elementOf(held)->getAsCXXRecordDecl();
    return isNameable(held) && (isOrHoldsView(held) || !inner || inner->hasDefaultConstructor());
  };
  return isNameable(type) && !record->isDynamicClass() && !holdsShards(type) && !holdsMapOfReals(type) &&
         llvm::all_of(record->fields(), hasMirror) &&
         llvm::none_of(record->bases(), [](const CXXBaseSpecifier& base) { return holdsReals(base.getType()); });
}

bool isPlainStruct(const CXXRecordDecl* record) {
  return !record->isDynamicClass() && record->hasDefaultConstructor() && llvm::all_of(record->fields(), isSettable) &&
         llvm::all_of(record->bases(), [](const CXXBaseSpecifier& base) {
           const CXXRecordDecl* inner = base.getType()->getAsCXXRecordDecl();
           return base.getAccessSpecifier() == AS_public &&
                  (isLibrary(inner) || !holdsReals(base.getType()) || isPlainStruct(inner));
         });
}

// The implicit copy constructor of a class that holds a vector of move-only items is declared, but does not compile.
bool canBeCopied(const CXXRecordDecl* record) {
  if (record->isAbstract()) return false;
  if (record->hasUserDeclaredCopyConstructor())
    return llvm::any_of(record->ctors(), [](const CXXConstructorDecl* each) {
      return each->isCopyConstructor() && !each->isDeleted() && each->getAccess() == AS_public;
    });
  const auto isMoveOnly = [](QualType part) { return isStandardClass(part, "unique_ptr"); };
  return !record->hasUserDeclaredMoveOperation() && llvm::all_of(memberTypes(record, true), [&](QualType member) {
    const CXXRecordDecl* inner = elementOf(member)->getAsCXXRecordDecl();
    if (inner && !isLibrary(inner)) return inner->isAbstract() || canBeCopied(inner);
    return !hasPart(member, isMoveOnly) && !(inner && llvm::any_of(inner->ctors(), [](const CXXConstructorDecl* each) {
                                               return each->isCopyConstructor() && each->isDeletedAsWritten();
                                             }));
  });
}

} // namespace

bool isSettable(const FieldDecl* field) {
  return field->getAccess() == AS_public && !field->isBitField() && !simpleName(field).empty() &&
         !field->getType().isConstQualified() && !field->getType()->isReferenceType();
}

bool isMap(QualType type) {
  return llvm::any_of(std::array{"map", "multimap", "unordered_map", "unordered_multimap"},
                      [&](StringRef name) { return isStandardClass(type, name); });
}

bool holdsMapOfReals(QualType whole, MemberAccess access) {
  llvm::DenseSet<const CXXRecordDecl*> seen;
  const auto isVisible = [&](AccessSpecifier given) { return access == MemberAccess::Any || given == AS_public; };
  for (llvm::SmallVector<QualType> work{withoutView(whole)}; !work.empty();) {
    const QualType type = elementOf(work.pop_back_val());
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || isRuntime(record) || !seen.insert(record).second) continue;
    if (isMap(type)) {
      if (holdsReals(work.emplace_back(typeArguments(record)[1]))) return true;
    } else if (isLibrary(record)) {
      llvm::append_range(work, itemTypes(type));
    } else {
      for (const CXXBaseSpecifier& base : record->bases())
        if (isVisible(base.getAccessSpecifier())) work.push_back(base.getType());
      for (const FieldDecl* field : record->fields())
        if (isVisible(field->getAccess()) && !field->isMutable() && !isMarkedConst(field))
          work.push_back(field->getType());
    }
  }
  return false;
}

bool holdsViews(QualType whole) {
  return !isEigenView(whole) && anyType(whole, [](QualType type, Types& next) {
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (isStandardClass(type, "vector")) next.push_back(firstTemplateArgument(type));
    else if (record && record->hasDefinition() && !isLibrary(record)) next.append(memberTypes(record, false));
    return isEigenView(type);
  });
}

QualType Boundary::describe(QualType type) {
  return type->isArrayType() && holdsReals(type) ? type : describe(withoutView(type), Role::Value).type;
}

Boundary::Problem Boundary::describeParameter(QualType type) {
  if (isShardedViews(type)) return describe(withoutView(firstTemplateArgument(type)), Role::Value);
  if (isStandardClass(type, "span") && isOrHoldsView(withoutView(type))) return {type, Problem::View};
  return type->isArrayType() ? Problem{type} : describe(withoutView(type), Role::Parameter);
}

Boundary::Problem Boundary::describe(QualType type, Role role) {
  if (!holdsReals(type) && (role == Role::Value || !holdsMapOfReals(type))) {
    if (role == Role::Value) return {};
    if (const QualType native = findContainerOfReals(type); !native.isNull()) return {native}; // it would pass for zero
    const CXXRecordDecl* record = elementOf(type)->getAsCXXRecordDecl();
    const bool isCleared =
        role != Role::Copied && (!record || !record->hasDefinition() || record->hasDefaultConstructor());
    return !isCleared && mayPointToReals(type) ? Problem{type, Problem::Pointer} : Problem();
  }
  if (type->isSpecificBuiltinType(BuiltinType::Double) || type->isSpecificBuiltinType(BuiltinType::Float)) return {};
  if (type->isConstantArrayType())
    return isOrHoldsView(type) ? Problem{type, Problem::View} : describe(elementOf(type), role);
  if (role != Role::Value && isEigenView(type)) return describe(withoutView(type), role);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !isNameable(type, role == Role::Value ? MemberAccess::Public : MemberAccess::Any)) return {type};
  if (isMap(type)) return describeMap(type, role);
  // Eigen's other classes, such as an AngleAxis, are as the user's would be if they refer to nothing.
  const auto isAddress = [](QualType part) { return !part->getPointeeType().isNull(); };
  const bool isRecord = isEigen(record) ? !isEigenValue(type) && !hasPart(type, isAddress) : !isLibrary(record);
  return isRecord ? describeRecord(type, role) : describeLibraryClass(type, role);
}

Boundary::Problem Boundary::describeLibraryClass(QualType type, Role role) {
  const llvm::SmallVector<QualType> items = itemTypes(type);
  if (items.empty()) return {type, isEigenMapOrRef(type) ? Problem::View : Problem::Type};
  if (isShardedContainer(type) && role != Role::Value) { // whose elements cross ranks
    const Problem problem = describe(type, Role::Value);
    return problem ? problem : Problem{findContainerOfReals(type)};
  }
  for (const QualType item : items) {
    if (isOrHoldsView(item) && !isStandardClass(type, "vector")) return {type, Problem::View};
    if (const Problem problem = describe(item, role)) return problem;
  }
  return {};
}

// A gradient is paired with its argument by key, on every rank alike, so a key must be a value of its own.
Boundary::Problem Boundary::describeMap(QualType type, Role role) {
  const llvm::SmallVector<QualType> arguments = typeArguments(type->getAsCXXRecordDecl());
  const QualType key = arguments[0], value = arguments[1];
  const auto isPointer = [](QualType part) { return part->isPointerType(); };
  if (hasPart(key, isPointer) || mayPointToReals(key) || !findContainerOfReals(key).isNull() || holdsShards(value) ||
      describe(key, Role::Value))
    return {type};
  if (const CXXRecordDecl* record = elementOf(value)->getAsCXXRecordDecl();
      record && !isLibrary(record) && !canBeCopied(record))
    return {value, Problem::NoCopy};
  return isOrHoldsView(value) ? Problem{type, Problem::View} : describe(value, role);
}

Boundary::Problem Boundary::describeRecord(QualType type, Role role) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (const auto [entry, isNew] = known.try_emplace({record, role}); !isNew) return entry->second;
  Record described{spell.type(type.getUnqualifiedType()), isNameable(type)};
  described.holdsViews = holdsViews(type);
  const bool isCopied = described.holdsViews || !isPlainStruct(record);
  described.isClass = isCopied && !described.holdsViews;
  Problem problem;
  if (described.holdsViews && (role == Role::Value || !canBeMirrored(type))) problem = {type, Problem::View};
  else if (record->isUnion() || (isCopied && (role == Role::Value || record->getNumVBases() > 0))) problem = {type};
  else if (isCopied && role == Role::Parameter && !canBeCopied(record)) problem = {type, Problem::NoCopy};
  else problem = describeMembers(record, isCopied ? Role::Copied : role, described);
  if (!problem && listed.insert(record).second) records.push_back(std::move(described));
  return known[{record, role}] = problem;
}

// The description is the same in every role.
Boundary::Problem Boundary::describeMembers(const CXXRecordDecl* record, Role role, Record& described) {
  const auto add = [&](Record::Member member, QualType type, bool isMarked, bool isReachable) {
    member.isDifferentiable = !isMarked && holdsReals(type);
    member.hasMaps = !isMarked && !member.isDifferentiable && holdsMapOfReals(type);
    if (described.holdsViews && member.isDifferentiable) member.gradientType = gradientType(type);
    if (!isReachable && (member.isDifferentiable || member.hasMaps)) return Problem{type};
    if (isReachable) described.members.push_back(std::move(member));
    return isMarked ? Problem() : describe(type, role);
  };
  for (const CXXBaseSpecifier& base : record->bases()) {
    const QualType type = base.getType();
    if (const Problem problem = add({Record::Member::Base, spell.type(type), isNameable(type)}, type, false,
                                    isNameable(type, MemberAccess::Any)))
      return problem;
  }
  for (const FieldDecl* field : record->fields()) {
    const QualType type = field->getType();
    const bool isReachable = !field->isBitField() && !simpleName(field).empty() && !type->isReferenceType();
    Problem problem = add({Record::Member::Field, simpleName(field).str(), field->getAccess() == AS_public}, type,
                          isMarkedConst(field), isReachable);
    if (problem && !problem.field) problem.field = field;
    if (problem) return problem;
  }
  return {};
}

std::string Boundary::gradientType(QualType type) const {
  if (isShardedViews(type)) return "::shardgrad::Sharded<" + gradientType(firstTemplateArgument(type)) + ">";
  if (holdsViews(type)) return "::shardgrad::detail::Owned<" + spell.type(type.getUnqualifiedType()) + ">";
  if (!isStandardClass(type, "span")) return spell.type(withoutView(type).getUnqualifiedType());
  return "std::vector<" + spell.type(firstTemplateArgument(type).getUnqualifiedType()) + ">";
}

} // namespace sgc
