#include "Frontend/Lowering/Boundary.h"

#include "Frontend/AST/Library.h"

namespace sgc {
using namespace clang;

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
  Aggregate aggregate{spell.type(type.getUnqualifiedType()), {}, {}};
  const auto add = [&](std::string member, QualType memberType, AccessSpecifier access, bool isData) {
    isData = isData || !holdsReals(memberType);
    if (access != AS_public || memberType->isReferenceType() || memberType.isConstQualified()) problem = type;
    if (problem.isNull() && !isData) problem = describe(memberType, false);
    (isData ? aggregate.data : aggregate.differentiable).push_back(std::move(member));
  };
  for (const CXXBaseSpecifier& base : record->bases())
    add("base_of<" + spell.type(base.getType()) + ">(x)", base.getType(), base.getAccessSpecifier(), false);
  for (const FieldDecl* field : record->fields()) {
    if (field->isBitField() || field->isAnonymousStructOrUnion()) problem = type;
    add("x." + simpleName(field).str(), field->getType(), field->getAccess(), isMarkedConst(field));
  }
  if (problem.isNull()) aggregates.push_back(std::move(aggregate));
  return known[record] = problem;
}

std::string Boundary::gradientType(QualType type) const {
  if (!isStandardClass(type, "span")) return spell.type(type.getUnqualifiedType());
  return "std::vector<" + spell.type(firstTemplateArgument(type).getUnqualifiedType()) + ">";
}

} // namespace sgc
