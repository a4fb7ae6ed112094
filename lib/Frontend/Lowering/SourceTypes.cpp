#include "Frontend/Lowering/SourceTypes.h"

#include "Frontend/Lowering/Unit.h"

#include <clang/AST/RecordLayout.h>
#include <clang/Sema/Lookup.h>

namespace sgc {
using namespace clang;

namespace {

using Member = SourceType::Member;

// How the library's classes give out their private fields.
constexpr struct {
  StringRef owner, field, word, expression;
  SourceType::Reach reach = SourceType::Copy;
} accessors[] = {{"vector", "_M_start", "data", "$.data()"},
                 {"vector", "_M_finish", "end", "$.end().base()"},
                 {"vector", "_M_end_of_storage", "limit", "", SourceType::Hidden},
                 {"span", "_M_ptr", "data", "$.data()"},
                 {"span", "_M_extent_value", "size", "$.size()"},
                 {"Rows", "cols_", "cols", "$.cols()"},
                 {"Sharded Rows", "data_", "data", "Access::place($)", SourceType::Mutable},
                 {"Sharded Rows", "count_", "count", "Access::count($)", SourceType::Mutable},
                 {"Sharded Rows", "storage_", "", "Access::storage($)", SourceType::Mutable}};

// Generated code takes addresses with a plain &.
bool hasOwnAddressOperator(Sema& sema, CXXRecordDecl* record) {
  const DeclarationName name = sema.Context.DeclarationNames.getCXXOperatorName(OO_Amp);
  LookupResult members(sema, name, {}, Sema::LookupMemberName);
  members.suppressDiagnostics();
  return sema.LookupQualifiedName(members, record) ||
         llvm::any_of(record->getEnclosingNamespaceContext()->lookup(name), [](NamedDecl* each) {
           return each->getAsFunction() && each->getAsFunction()->getNumParams() == 1;
         });
}

std::string nounFor(const CXXRecordDecl* record) {
  std::string noun = record->isLambda() ? "closure" : llvm::convertToSnakeFromCamelCase(simpleName(record).trim('_'));
  return noun.empty() || record->getASTContext().Idents.get(noun).getTokenID() == tok::identifier ? noun : noun + "_";
}

struct MemberLister {
  SourceTypes& types;
  Sema& sema;
  CXXRecordDecl* whole;
  std::vector<Member>& members;

  // Whether `whole.field` means this field, and may be taken like any other object.
  bool isPlain(const FieldDecl* field) const {
    const QualType type = sema.Context.getBaseElementType(field->getType());
    if (field->getAccess() != AS_public || !field->getIdentifier() || field->isDeprecated() ||
        type.isVolatileQualified() || (isStandard(field) && field->getName().starts_with("_")) ||
        field->hasAttr<PackedAttr>() || field->getParent()->hasAttr<PackedAttr>() ||
        field->getParent()->hasAttr<MaxFieldAlignmentAttr>())
      return false;
    LookupResult found(sema, field->getDeclName(), {}, Sema::LookupMemberName);
    found.suppressDiagnostics();
    return sema.LookupQualifiedName(found, whole) && found.isSingleResult() && *found.begin() == field;
  }

  void add(const FieldDecl* field, std::int64_t offset, bool isPublic) {
    const QualType type = field->getType();
    CXXRecordDecl* inner = type->getAsCXXRecordDecl();
    if (field->isBitField() || (inner && inner->isEmpty())) return;
    if (inner && isStandard(inner) && isStandard(whole) && simpleName(inner).starts_with("_") &&
        field->getName() != "_M_head_impl")
      return list(inner, offset, false);
    Member member{types.of(type), offset};
    if (!isStandard(field) || !simpleName(field).starts_with("_")) member.word = simpleName(field).trim('_');
    const auto give = [&](const llvm::Twine& expression, SourceType::Reach reach) {
      member.expression = expression.str();
      member.reach = reach;
    };
    const SourceType::Reach direct = type.isConstant(sema.Context) ? SourceType::Constant : SourceType::Mutable;
    if (isPublic && isPlain(field)) give("$." + field->getName(), direct);
    if (isStandardClass(recordType(whole), "tuple") && simpleName(field) == "_M_head_impl") {
      const auto& arguments = cast<ClassTemplateSpecializationDecl>(field->getParent())->getTemplateArgs();
      member.word = llvm::toString(arguments[0].getAsIntegral(), 10);
      give("std::get<" + member.word + ">($)", direct);
    }
    for (const auto& each : accessors)
      if (isLibrary(whole) && each.field == simpleName(field) && each.owner.contains(simpleName(whole))) {
        member.word = each.word;
        give(each.expression, each.reach);
      }
    if (type->isReferenceType() || (inner && hasOwnAddressOperator(sema, inner))) member.reach = SourceType::Hidden;
    members.push_back(std::move(member));
  }

  void list(const CXXRecordDecl* record, std::int64_t offset, bool isPublic) {
    if (record->isUnion()) return;
    const ASTRecordLayout& layout = sema.Context.getASTRecordLayout(record);
    for (const CXXBaseSpecifier& base : record->bases())
      if (const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl(); !base.isVirtual())
        list(part, offset + layout.getBaseClassOffset(part).getQuantity(),
             isPublic && base.getAccessSpecifier() == AS_public);
    for (const FieldDecl* field : record->fields()) add(field, offset + offsetOf(field), isPublic);
  }
};

} // namespace

const SourceType* SourceTypes::of(QualType type) {
  std::unique_ptr<SourceType>& entry = types[type.getCanonicalType().getTypePtr()];
  if (!entry) entry = std::make_unique<SourceType>();
  return entry.get();
}

Value* SourceTypes::tag(Value* pointer, QualType type) {
  if (!type.isNull() && !type->isVoidType()) pointer->pointee = of(QualType(type->getBaseElementTypeUnsafe(), 0));
  return pointer;
}

Value* SourceTypes::tagPassed(Value* value, QualType type) {
  return value->type.isPointer() ? tag(value, livesInMemory(type) ? type : type->getPointeeType()) : value;
}

void SourceTypes::describeAll(const Unit& unit, llvm::function_ref<bool(QualType)> canSpell) {
  for (; next < types.size(); ++next) {
    const QualType type((types.begin() + next)->first, 0);
    SourceType& described = *(types.begin() + next)->second;
    CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (type->isIncompleteType() || type->isFunctionType() || type->isVariablyModifiedType()) continue;
    described.size = unit.ast.getTypeSizeInChars(type).getQuantity();
    bool hasName = isNameable(type) && canSpell(type) && !type->isArrayType();
    if (const QualType target = type->getPointeeType(); !target.isNull()) {
      if (target->isFunctionType() || type->isMemberPointerType()) continue;
      described.scalar = Scalar::Ptr;
      if (!target->isVoidType()) described.pointee = of(QualType(target->getBaseElementTypeUnsafe(), 0));
      hasName &= type->isPointerType() && !target.hasQualifiers() && !target->isArrayType();
    } else if (const auto scalar = unit.scalarType(type); scalar && type->isBuiltinType()) {
      const QualType exact = unit.ast.getIntTypeForBitwidth(8 * scalar->size(), scalar->isSigned());
      if (!scalar->isInteger() || unit.ast.hasSameType(type, exact)) described.scalar = scalar->scalar;
    } else if (type->isArrayType()) {
      described.element = of(QualType(type->getBaseElementTypeUnsafe(), 0));
      // A pointer may run on through all the rows, where a subscript of the array may not.
      std::string first = "$";
      for (QualType row = type; row->isArrayType(); row = row->getAsArrayTypeUnsafe()->getElementType()) first += "[0]";
      described.first = first == "$[0]" ? "std::data($)" : "(&" + first + ")";
    } else if (isStandardClass(type, "array") && !firstTemplateArgument(type).hasQualifiers() && !record->isEmpty()) {
      described.element = of(firstTemplateArgument(type));
      described.first = "$.data()";
    } else if (record) {
      MemberLister{*this, unit.sema, record, described.members}.list(record, 0, true);
      llvm::stable_sort(described.members, [](const Member& a, const Member& b) { return a.offset < b.offset; });
    }
    described.noun = record ? nounFor(record) : "values";
    // A shadow is only as aligned as a double, and the C++ compiler would trust the type.
    hasName &= unit.ast.getTypeAlignInChars(type).getQuantity() <= 8;
    if (record) {
      hasName &= !(isStandard(record) && simpleName(record).starts_with("_")) && !record->isDeprecated() &&
                 !hasOwnAddressOperator(unit.sema, record);
    }
    if (hasName) described.spelling = unit.spell.type(type);
  }
}

} // namespace sgc
