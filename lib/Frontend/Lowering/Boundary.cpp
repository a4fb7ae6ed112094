#include "Frontend/Lowering/Boundary.h"

#include "Frontend/AST/Library.h"

namespace sgc {
using namespace clang;

bool isSettable(const FieldDecl* field) {
  return field->getAccess() == AS_public && !field->isBitField() && !simpleName(field).empty() &&
         !field->getType().isConstQualified() && !field->getType()->isReferenceType();
}

QualType Boundary::describe(QualType type, bool mayBeSpan) {
  if (!holdsReals(type) || type->isSpecificBuiltinType(BuiltinType::Double) ||
      type->isSpecificBuiltinType(BuiltinType::Float))
    return {};
  if (type->isConstantArrayType() && !mayBeSpan) return describe(type->getAsArrayTypeUnsafe()->getElementType(), false);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !isNameable(type)) return type;
  if (!isLibrary(record)) return describeRecord(type);

  const StringRef name = simpleName(record);
  if (llvm::is_contained({"vector", "array", "optional", "complex", "Sharded", "Rows", "WithAux"}, name) ||
      (name == "span" && mayBeSpan))
    return describe(firstTemplateArgument(type), false);
  if (name != "pair" && name != "tuple") return type;
  for (const QualType member : typeArguments(record))
    if (const QualType problem = describe(member, false); !problem.isNull()) return problem;
  return {};
}

QualType Boundary::describeRecord(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (const auto [entry, isNew] = known.try_emplace(record); !isNew) return entry->second;
  QualType problem =
      record->isUnion() || record->isDynamicClass() || !record->hasDefaultConstructor() ? type : QualType();
  Record described{spell.type(type.getUnqualifiedType())};
  const auto add = [&](Record::Member member, QualType memberType, bool isUsable, bool isData) {
    member.isDifferentiable = !isData && holdsReals(memberType);
    if (!isUsable) problem = type;
    if (problem.isNull() && member.isDifferentiable) problem = describe(memberType, false);
    described.members.push_back(std::move(member));
  };
  for (const CXXBaseSpecifier& base : record->bases())
    add({Record::Member::Base, spell.type(base.getType())}, base.getType(), base.getAccessSpecifier() == AS_public,
        false);
  for (const FieldDecl* field : record->fields())
    add({Record::Member::Field, simpleName(field).str()}, field->getType(), isSettable(field), isMarkedConst(field));
  if (problem.isNull()) records.push_back(std::move(described));
  return known[record] = problem;
}

std::string Boundary::gradientType(QualType type) const {
  if (!isStandardClass(type, "span")) return spell.type(type.getUnqualifiedType());
  return "std::vector<" + spell.type(firstTemplateArgument(type).getUnqualifiedType()) + ">";
}

} // namespace sgc
