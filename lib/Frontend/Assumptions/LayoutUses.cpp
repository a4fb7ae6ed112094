#include "Frontend/Assumptions/LayoutUses.h"

#include <clang/AST/CXXInheritance.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/Support/FormatVariadic.h>

namespace sgc {
using namespace clang;
using llvm::formatv;

namespace {

QualType elementOf(QualType type) { return QualType(type->getBaseElementTypeUnsafe(), 0).getCanonicalType(); }

// Names such as _Vector_base change with the library's version, so they are used only for parts of other types.
bool isLibraryDetail(const TagDecl* tag) {
  const auto* outer = dyn_cast<TagDecl>(tag->getDeclContext());
  return isStandard(tag) && (simpleName(tag).starts_with("_") || (outer && isLibraryDetail(outer)));
}

// By a function or variable, as `struct stat` is.
bool isHidden(const TagDecl* tag) {
  return tag->getIdentifier() && llvm::any_of(tag->getDeclContext()->getRedeclContext()->lookup(tag->getDeclName()),
                                              [](const NamedDecl* each) { return isa<ValueDecl>(each); });
}

bool canSpellAll(ArrayRef<TemplateArgument> arguments, const MacroUses& macros) {
  return llvm::all_of(arguments, [&](const TemplateArgument& argument) {
    switch (argument.getKind()) {
    case TemplateArgument::Pack: return canSpellAll(argument.pack_elements(), macros);
    case TemplateArgument::Type: return canSpell(argument.getAsType(), macros);
    case TemplateArgument::Integral: return canSpell(argument.getIntegralType(), macros);
    default: return argument.getKind() == TemplateArgument::Template;
    }
  });
}

class LayoutDescriber {
public:
  LayoutDescriber(const Unit& unit, const UsedCode& used, const FileOwners& owners, const MacroUses& macros,
                  Assumptions& assumptions)
      : unit(unit), ast(unit.ast), used(used), owners(owners), macros(macros), assumptions(assumptions) {
    for (const clang::Type* type : unit.sizesUsed) sized.insert(elementOf(QualType(type, 0)).getTypePtr());
  }

  void describeAll() {
    llvm::SetVector<const clang::Type*> types = sized;
    for (const RecordDecl* record : unit.offsetsUsed) types.insert(recordType(record).getCanonicalType().getTypePtr());
    for (const clang::Type* type : types)
      if (const TagDecl* tag = type->getAsTagDecl();
          canSpell(QualType(type, 0), macros) && !(tag && isLibraryDetail(tag)))
        describe(QualType(type, 0), unit.spell.type(QualType(type, 0)));
    for (const VarDecl* variable : used.globals)
      if (isNameable(variable) && !macros.isForToolOnly(variable->getLocation()))
        describePart(variable->getType(), unit.spell.qualifiedName(variable));
  }

private:
  void describePart(QualType declared, const std::string& variable) {
    const QualType type = elementOf(declared);
    if (!type->getAsTagDecl()) return;
    if (canSpell(type, macros)) describe(type, unit.spell.type(type));
    else describe(type, "std::remove_all_extents_t<decltype(" + variable + ")>", "the type of '" + variable + "'");
  }

  void describe(QualType type, const std::string& name, std::string title = "") {
    const TagDecl* tag = type->getAsTagDecl();
    const bool varies = tag || type->isWideCharType() || type->isSpecificBuiltinType(BuiltinType::LongDouble);
    if (!varies || type->isIncompleteType() || !described.insert(type.getTypePtr()).second) return;
    std::vector<std::string> facts;
    const bool isUsers = tag && owners.of(tag->getLocation()) == Owner::User;
    if (sized.contains(type.getTypePtr())) {
      facts.push_back(formatv("sizeof({0}) == {1}", name, ast.getTypeSizeInChars(type).getQuantity()));
      // Eigen's alignments follow -march, which is harmless to code that only reads its objects.
      if (isUsers || used.constructed.contains(tag))
        facts.push_back(formatv("alignof({0}) == {1}", name, ast.getTypeAlignInChars(type).getQuantity()));
    }
    if (const CXXRecordDecl* record = type->getAsCXXRecordDecl(); record && unit.offsetsUsed.contains(record)) {
      addBases(record, name, facts);
      addFields(record, name, 0, facts);
    }
    if (facts.empty()) return;
    const bool isInHeader = isUsers && title.empty() && !StringRef(name).contains('<');
    if (title.empty()) title = "'" + type.getAsString(ast.getPrintingPolicy()) + "'";
    assumptions.push_back({Assumption::Layout, isInHeader ? Assumption::AfterHeader : Assumption::AfterSource,
                           llvm::join(facts, " && "), "the layout of " + title});
  }

  void addBases(const CXXRecordDecl* record, const std::string& name, std::vector<std::string>& facts) {
    for (const CXXBaseSpecifier& specifier : record->bases()) {
      const QualType type = elementOf(specifier.getType());
      const CXXRecordDecl* base = type->getAsCXXRecordDecl();
      if (base->isEmpty() || !canSpell(type, macros)) continue;
      describe(type, unit.spell.type(type));
      CXXBasePaths paths;
      record->isDerivedFrom(base, paths);
      if (specifier.isVirtual() || record->isAbstract() || paths.isAmbiguous(type->getCanonicalTypeUnqualified()))
        continue;
      facts.push_back(formatv("has_base_at<{0}, {1}>({2})", name, unit.spell.type(type),
                              ast.getASTRecordLayout(record).getBaseClassOffset(base).getQuantity()));
    }
  }

  // The members of an anonymous union or struct count as those of the class that holds it.
  void addFields(const RecordDecl* record, const std::string& name, std::uint64_t start,
                 std::vector<std::string>& facts) {
    for (const FieldDecl* field : record->fields()) {
      const std::uint64_t offset = start + offsetOf(field);
      if (field->isAnonymousStructOrUnion()) addFields(field->getType()->getAsRecordDecl(), name, offset, facts);
      if (simpleName(field).empty() || field->isBitField() || field->isZeroSize(ast) ||
          macros.isForToolOnly(field->getLocation()))
        continue;
      // GCC takes a reference to a function for a member function.
      if (field->getType()->isFunctionReferenceType()) continue;
      facts.push_back(formatv("__builtin_offsetof({0}, {1}) == {2}", name, field->getName(), offset));
      // A member's own width, for the last one moves nothing when it changes.
      if (field->getType()->isArithmeticType() && !isLibrary(field))
        facts.push_back(formatv("sizeof({0}::{1}) == {2}", name, field->getName(),
                                ast.getTypeSizeInChars(field->getType()).getQuantity()));
      describePart(field->getType(), name + "::" + field->getName().str());
    }
  }

  const Unit& unit;
  const ASTContext& ast;
  const UsedCode& used;
  const FileOwners& owners;
  const MacroUses& macros;
  Assumptions& assumptions;
  llvm::SetVector<const clang::Type*> sized;
  llvm::DenseSet<const clang::Type*> described;
};

} // namespace

bool canSpell(QualType type, const MacroUses& macros) {
  type = type.getCanonicalType();
  if (type->isPointerType() || type->isReferenceType()) return canSpell(type->getPointeeType(), macros);
  if (type->isArrayType()) return !type->isVariablyModifiedType() && canSpell(elementOf(type), macros);
  if (const auto* signature = type->getAs<FunctionProtoType>())
    return !signature->isNothrow() && canSpell(signature->getReturnType(), macros) &&
           llvm::all_of(signature->param_types(), [&](QualType each) { return canSpell(each, macros); });
  const TagDecl* tag = type->getAsTagDecl();
  if (!tag) return type->isBuiltinType();
  if (!tag->hasNameForLinkage() || tag->isImplicit() || isInNamespace(tag, "shardgrad::prelude") ||
      macros.isForToolOnly(tag->getLocation()) || isHidden(tag) || isHiddenByOuterName(tag))
    return false;
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag);
      instance && !canSpellAll(instance->getTemplateArgs().asArray(), macros))
    return false;
  const DeclContext* context = tag->getDeclContext()->getRedeclContext();
  return isa<RecordDecl>(context) ? canSpell(recordType(cast<RecordDecl>(context)), macros) : context->isFileContext();
}

void addLayoutAssumptions(const Unit& unit, const UsedCode& used, const FileOwners& owners, const MacroUses& macros,
                          Assumptions& assumptions) {
  LayoutDescriber(unit, used, owners, macros, assumptions).describeAll();
}

} // namespace sgc
