#include "Frontend/AST/Library.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/EigenTypes.h"
#include "Frontend/AST/Versions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

bool isInSystemHeader(const Decl* decl) {
  return decl->getLocation().isInvalid() ||
         decl->getASTContext().getSourceManager().isInSystemHeader(decl->getLocation());
}

// These are treated alike under -I and -isystem.
bool isInKnownLibrary(const Decl* decl) {
  return llvm::any_of(std::array{"shardgrad", "Eigen", "boost", "glm"},
                      [&](StringRef name) { return isInNamespace(decl, name); });
}

bool isText(const CXXRecordDecl* record) {
  return llvm::any_of(typeArguments(record), [](QualType each) { return isStandardClass(each, "char_traits"); });
}

// Whether it, or a part that the library keeps to itself, has a destructor that no constant expression could run.
bool hasRunTimeDestructor(const CXXRecordDecl* record) {
  const CXXDestructorDecl* destructor = record->getDestructor();
  if (destructor && destructor->isUserProvided() && !patternOf<FunctionDecl>(destructor)->isConstexpr()) return true;
  return llvm::any_of(memberTypes(record, true), [](QualType member) {
    const CXXRecordDecl* part = member->getAsCXXRecordDecl();
    return part && isInternal(part) && hasRunTimeDestructor(part);
  });
}

// What works in a constant expression is plain loops and pointers, which cost less lowered than called.
bool isPlainStandardClass(const CXXRecordDecl* record) {
  const StringRef name = simpleName(record);
  if (isText(record) || isListed(record, Listed::Synchronizes) || isListed(record, Listed::Bulky) ||
      (name == "vector" && typeArguments(record)[0]->isBooleanType()))
    return false;
  if (record->isAggregate() || record->isLambda() || isInternal(record) || name == "unique_ptr") return true;
  return record->hasConstexprNonCopyMoveConstructor() && !record->isDynamicClass() && !hasRunTimeDestructor(record);
}

// A parameter may be marked on any declaration of its function.
bool isMarked(const Decl* decl, StringRef mark) {
  const auto* parameter = dyn_cast<ParmVarDecl>(decl);
  const auto* function = parameter ? dyn_cast<FunctionDecl>(parameter->getDeclContext()) : nullptr;
  if (!function) return annotation(decl, mark).has_value();
  return llvm::any_of(function->redecls(), [&](const FunctionDecl* each) {
    const unsigned position = parameter->getFunctionScopeIndex();
    return position < each->getNumParams() && annotation(each->getParamDecl(position), mark);
  });
}

} // namespace

std::optional<StringRef> annotation(const Decl* decl, StringRef prefix) {
  for (const Decl* each : decl->redecls())
    for (const auto* attribute : each->specific_attrs<AnnotateAttr>())
      if (StringRef text = attribute->getAnnotation(); text.consume_front("shardgrad.") && text.consume_front(prefix))
        return text;
  return std::nullopt;
}

// A gradient is summed over the ranks as a whole or not at all, so a field that differs between them is data.
bool isMarkedConst(const Decl* decl) {
  return isMarked(decl, "const") || (isa<FieldDecl>(decl) && isMarkedLocal(decl));
}
bool isMarkedLocal(const Decl* decl) { return isMarked(decl, "local"); }

StringRef simpleName(const NamedDecl* decl) { return decl->getIdentifier() ? decl->getName() : ""; }

std::string quotedName(const FunctionDecl* function) {
  const CXXRecordDecl* owner = ownerOf(function);
  const NamedDecl* named = owner && simpleName(function).empty() ? owner : cast<NamedDecl>(function);
  const std::string whole = named->getQualifiedNameAsString();
  std::string name;
  for (int depth = 0; const char c : whole) {
    const bool isBracket =
        (c == '<' || c == '>') && isLibrary(function) && !StringRef(name).rtrim("<>=").ends_with("operator");
    if (depth == 0 && !isBracket) name += c;
    if (isBracket) depth += c == '<' ? 1 : -1;
  }
  return "'" + name + "'";
}

bool isInNamespace(const Decl* decl, StringRef path) {
  llvm::SmallVector<StringRef, 4> around, wanted;
  for (const DeclContext* context = decl->getDeclContext(); context; context = context->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(context)) around.push_back(simpleName(space));
  path.split(wanted, "::");
  return around.size() >= wanted.size() && std::equal(wanted.begin(), wanted.end(), around.rbegin());
}

bool isStandard(const Decl* decl) {
  return (isInNamespace(decl, "std") || isInNamespace(decl, "__gnu_cxx")) && isInSystemHeader(decl);
}

bool isRuntime(const Decl* decl) {
  return isInNamespace(decl, "shardgrad") && !isInNamespace(decl, "shardgrad::prelude");
}

bool isEigen(const Decl* decl) { return isInNamespace(decl, "Eigen"); }

bool isLibrary(const Decl* decl) { return isInSystemHeader(decl) || isInKnownLibrary(decl); }

bool isStandardClass(QualType type, StringRef name) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && simpleName(record) == name && record->isInStdNamespace();
}

bool isRuntimeClass(QualType type, StringRef name) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && simpleName(record) == name && isRuntime(record);
}

std::optional<FixedItems> glmItemsOf(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || !isInNamespace(record, "glm") ||
      !llvm::is_contained({"vec", "mat", "qua"}, simpleName(record)))
    return std::nullopt;
  const ASTContext& ast = record->getASTContext();
  const QualType item =
      simpleName(record) == "mat" ? ast.getBaseElementType(record->field_begin()->getType()) : typeArguments(record)[0];
  const TemplateArgument& first = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[0];
  const std::uint64_t count = simpleName(record) == "qua" ? 4 : first.getAsIntegral().getZExtValue();
  if (ast.getTypeAlign(type) != ast.getTypeAlign(typeArguments(record)[0])) return std::nullopt;
  return FixedItems{item, count};
}

bool isShardedContainer(QualType type) { return isRuntimeClass(type, "Sharded") || isRuntimeClass(type, "Rows"); }

bool holdsShards(QualType type) { return hasPart(type.getNonReferenceType(), isShardedContainer); }

QualType firstTemplateArgument(QualType type) {
  return cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())->getTemplateArgs()[0].getAsType();
}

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

const CXXRecordDecl* ownerOf(const FunctionDecl* function) {
  return dyn_cast<CXXRecordDecl>(function->getDeclContext());
}

ArrayRef<CXXBaseSpecifier> basesOf(const RecordDecl* record) {
  const auto* type = dyn_cast<CXXRecordDecl>(record);
  return type ? ArrayRef(type->bases_begin(), type->bases_end()) : ArrayRef<CXXBaseSpecifier>();
}

bool hasThis(const FunctionDecl* function) {
  return isa<CXXMethodDecl>(function) && cast<CXXMethodDecl>(function)->isInstance();
}

std::int64_t offsetOf(const FieldDecl* field) {
  return static_cast<std::int64_t>(field->getASTContext().getFieldOffset(field) / CHAR_BIT);
}

bool livesInMemory(QualType type) {
  return type->isRecordType() || type->isArrayType() || type->isAnyComplexType() || type->isMemberFunctionPointerType();
}

bool isInternal(const NamedDecl* decl) {
  if (!isStandard(decl)) return false;
  for (const auto* each = decl; each; each = dyn_cast<NamedDecl>(each->getDeclContext()))
    if (simpleName(each).starts_with("_") && !(isa<NamespaceDecl>(each) && cast<NamespaceDecl>(each)->isInline()))
      return true;
  return false;
}

bool isPlainClass(const CXXRecordDecl* record) {
  if (isRuntime(record))
    return llvm::is_contained({"Sharded", "Rows", "Access", "Range", "Zip", "WithAux", "Chunk"}, simpleName(record));
  if (isStandard(record)) return !record->hasDefinition() || isPlainStandardClass(record->getDefinition());
  return isInNamespace(record, "shardgrad::prelude") || isEigen(record) || !isInSystemHeader(record);
}

bool isNativeClass(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || isPlainClass(record)) return false;
  return isRuntimeClass(type, "Storage") || ((isStandard(record) || isRuntime(record)) && !record->isAggregate());
}

llvm::SmallVector<QualType> memberTypes(const RecordDecl* record, bool withData) {
  llvm::SmallVector<QualType> types;
  for (const CXXBaseSpecifier& base : basesOf(record)) types.push_back(base.getType());
  for (const FieldDecl* field : record->fields())
    if (withData || !isMarkedConst(field)) types.push_back(field->getType());
  return types;
}

bool anyReached(QualType whole, llvm::function_ref<bool(Reached, Reaches& next)> visit) {
  llvm::DenseSet<std::pair<const RecordDecl*, unsigned>> seen;
  for (Reaches work{{whole, {}}}; !work.empty();) {
    const auto [part, through] = work.pop_back_val();
    const QualType type(part->getBaseElementTypeUnsafe(), 0);
    const RecordDecl* record = type->getAsRecordDecl();
    if ((!record || seen.insert({record, through.isNull()}).second) && visit({type, through}, work)) return true;
  }
  return false;
}

bool anyType(QualType whole, llvm::function_ref<bool(QualType, Types& next)> visit) {
  return anyReached(whole, [&](Reached reached, Reaches& next) {
    Types parts;
    const bool isFound = visit(reached.type, parts);
    for (const QualType part : parts) next.push_back({part, {}});
    return isFound;
  });
}

bool holdsReals(QualType whole) {
  return anyType(whole, [](QualType type, Types& next) {
    const RecordDecl* record = type->getAsRecordDecl();
    if (!type->getPointeeType().isNull()) next.push_back(type->getPointeeType());
    else if (record && record->getDefinition() && !isNativeClass(type)) next.append(memberTypes(record, false));
    return type->isFloatingType();
  });
}

bool mayCarryDerivative(QualType whole) {
  return anyType(whole, [](QualType type, Types& next) {
    if (!type->getPointeeType().isNull()) next.push_back(type->getPointeeType());
    const RecordDecl* record = type->getAsRecordDecl();
    if (!record) return type->isFloatingType() || type->isVoidPointerType() || type->isFunctionType();
    const auto* known = dyn_cast_or_null<CXXRecordDecl>(record->getDefinition());
    if (!record->getDefinition()) return !isStandard(record) && !isRuntime(record);
    if (!isNativeClass(type)) {
      next.append(memberTypes(record, true));
      if (known && isInternal(known)) next.append(typeArguments(known));
      return known &&
             (known->isDynamicClass() || (isInternal(known) && !known->isEmpty() && typeArguments(known).empty()));
    }
    if (isRuntime(known) || isListed(known, Listed::Synchronizes) || isListed(known, Listed::NotSmooth)) return false;
    for (const auto* each = known; each; each = dyn_cast<CXXRecordDecl>(each->getDeclContext()))
      next.append(typeArguments(each));
    return isListed(known, Listed::ErasesType);
  });
}

bool isOwningContainer(const CXXRecordDecl* record) {
  return isStandard(record) &&
         llvm::is_contained({"basic_string", "vector", "deque", "list", "forward_list", "valarray", "variant", "map",
                             "multimap", "set", "multiset", "unordered_map", "unordered_multimap", "unordered_set",
                             "unordered_multiset"},
                            simpleName(record));
}

bool refersElsewhere(QualType whole) {
  return anyType(whole, [](QualType type, Types& next) {
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record && record->hasDefinition() && !isRuntime(record) && !isEigenValue(type))
      next.append(isOwningContainer(record) ? typeArguments(record) : memberTypes(record, true));
    return type->isObjectPointerType() || type->isReferenceType();
  });
}

bool hidesPointer(QualType whole, bool toMutable) {
  return anyReached(whole, [&](Reached reached, Reaches& next) {
    const auto [type, hider] = reached;
    if (type->isObjectPointerType() || type->isReferenceType()) {
      next.push_back({type->getPointeeType(), {}});
      return !hider.isNull() && !(toMutable && type->getPointeeType().isConstQualified());
    }
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || (isNativeClass(type) && isRuntime(record))) return false;
    const bool isContainer = isOwningContainer(record) || isShardedContainer(type);
    for (const QualType each : isContainer ? typeArguments(record) : memberTypes(record, true))
      next.push_back({each, isNativeClass(type) ? type : hider});
    return false;
  });
}

bool isDifferentiable(const ParmVarDecl* parameter) {
  return !isMarkedConst(parameter) && holdsReals(parameter->getType());
}

bool isArrayView(QualType type) { return isStandardClass(type, "span") || isEigenView(type); }

bool isShardedViews(QualType type) {
  return isRuntimeClass(type, "Sharded") && isEigenView(firstTemplateArgument(type));
}

bool letsCalleeWrite(const ParmVarDecl* parameter) {
  const QualType object = parameter->getType().getNonReferenceType();
  if (isArrayView(object)) return !firstTemplateArgument(object).isConstQualified();
  return parameter->getType()->isLValueReferenceType() && !object.isConstQualified();
}

bool isView(QualType type) {
  type = QualType(type->getBaseElementTypeUnsafe(), 0);
  if (isEigenValue(type)) return false;
  if (type->isPointerType() || type->isReferenceType()) return holdsReals(type);
  if (isStandardClass(type, "vector") || isShardedContainer(type)) return isView(firstTemplateArgument(type));
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && !isNativeClass(type) && llvm::any_of(memberTypes(record, true), isView);
}

bool hasPart(QualType whole, llvm::function_ref<bool(QualType)> test) {
  return anyType(whole, [&](QualType type, Types& next) {
    const RecordDecl* record = type->getAsRecordDecl();
    if (test(type)) return true;
    if (!record || !record->getDefinition() || isNativeClass(type)) return false;
    const bool hasElements = isStandardClass(type, "vector") || isShardedContainer(type) || isEigenValue(type);
    if (hasElements || isStandardClass(type, "unique_ptr")) next.push_back(firstTemplateArgument(type));
    if (!hasElements) next.append(memberTypes(record, true));
    return false;
  });
}

bool isDeeplyConstant(QualType type, const ASTContext& ast) {
  return type.isConstant(ast) && !hasPart(type, [](QualType part) {
           const CXXRecordDecl* record = part->getAsCXXRecordDecl();
           if (record) return record->hasDefinition() && !isLibrary(record) && record->hasMutableFields();
           return part->isObjectPointerType() || part->isReferenceType();
         });
}

StringRef cName(const FunctionDecl* function) {
  StringRef name = simpleName(function);
  const bool isBuiltin = name.consume_front("__builtin_");
  return isBuiltin || (function->isExternC() && isInSystemHeader(function->getCanonicalDecl())) ||
                 (function->isExternC() && function->getBuiltinID() != 0)
             ? name
             : "";
}

StringRef withoutTypeSuffix(const FunctionDecl* function, StringRef name) {
  const QualType type = function->getNumParams() > 0 ? function->parameters().back()->getType() : QualType();
  const auto takes = [&](BuiltinType::Kind kind) {
    return !type.isNull() &&
           (type->isSpecificBuiltinType(kind) || function->getParamDecl(0)->getType()->isSpecificBuiltinType(kind));
  };
  if (name == "nexttoward") return name;
  if (takes(BuiltinType::Float) && name != "isinf") name.consume_back("f");
  else if (takes(BuiltinType::LongDouble) && name != "isnormal") name.consume_back("l");
  return name;
}

std::optional<MathFunction> mathFunctionOf(const FunctionDecl* function) {
  StringRef name = withoutTypeSuffix(function, cName(function));
  if (name == "rint") name = "nearbyint";
  return enumNamed<MathFunction>(name);
}

} // namespace sgc
