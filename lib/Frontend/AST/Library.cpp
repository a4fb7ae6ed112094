#include "Frontend/AST/Library.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

namespace sgc {
using namespace clang;

namespace {

// The libstdc++ headers whose code, taken as it runs in a constant expression, is plain typed C++.
const llvm::StringSet<>& plainHeaders() {
  static const llvm::StringSet<> names = [] {
    llvm::SmallVector<StringRef> list;
    llvm::SplitString(
        "alloc_traits.h allocator.h array bit c++config.h cmath compare complex concepts cpp_type_traits.h "
        "enable_special_members.h functional initializer_list invoke.h iterator_concepts.h limits move.h new "
        "new_allocator.h numeric optional predefined_ops.h ptr_traits.h range_access.h ranges ranges_algo.h "
        "ranges_algobase.h ranges_base.h ranges_cmp.h ranges_util.h refwrap.h span std_abs.h stl_algo.h "
        "stl_algobase.h stl_construct.h stl_function.h stl_heap.h stl_iterator.h stl_iterator_base_funcs.h "
        "stl_iterator_base_types.h stl_numeric.h stl_pair.h stl_uninitialized.h stl_vector.h tuple type_traits "
        "unique_ptr.h utility utility.h vector vector.tcc",
        list);
    llvm::StringSet<> set;
    set.insert(list.begin(), list.end());
    return set;
  }();
  return names;
}

StringRef headerOf(const Decl* decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(decl); function && patternOf(function)->isDefined())
    decl = patternOf(function)->getDefinition();
  if (const auto* record = dyn_cast<CXXRecordDecl>(decl)) decl = patternOf(record);
  const SourceManager& sources = decl->getASTContext().getSourceManager();
  return llvm::sys::path::filename(sources.getFilename(sources.getExpansionLoc(decl->getLocation())));
}

bool isInSystemHeader(const Decl* decl) {
  return decl->getLocation().isInvalid() ||
         decl->getASTContext().getSourceManager().isInSystemHeader(decl->getLocation());
}

const CXXRecordDecl* classOf(const Decl* decl) {
  const auto* method = dyn_cast<CXXMethodDecl>(decl);
  return method ? method->getParent() : dyn_cast<CXXRecordDecl>(decl);
}

StringRef memberModelName(const FunctionDecl* function) {
  if (isa<CXXConstructorDecl>(function)) return "construct";
  if (isa<CXXDestructorDecl>(function)) return "destroy";
  switch (function->getOverloadedOperator()) {
  case OO_Equal: return "assign_operator";
  case OO_Subscript: return "subscript";
  case OO_PlusEqual: return "add";
  case OO_MinusEqual: return "subtract";
  case OO_StarEqual: return "multiply";
  case OO_SlashEqual: return "divide";
  default: return simpleName(function);
  }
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

// Drops the `f` that the float version of a C function ends with.
StringRef withoutFloatSuffix(const FunctionDecl* function, StringRef name) {
  const bool takesFloat =
      function->getNumParams() > 0 && function->getParamDecl(0)->getType()->isSpecificBuiltinType(BuiltinType::Float);
  if (takesFloat && name != "isinf") name.consume_back("f");
  return name;
}

} // namespace

std::optional<StringRef> annotation(const Decl* decl, StringRef prefix) {
  for (const Decl* each : decl->redecls())
    for (const auto* attribute : each->specific_attrs<AnnotateAttr>())
      if (StringRef text = attribute->getAnnotation(); text.consume_front("shardgrad.") && text.consume_front(prefix))
        return text;
  return std::nullopt;
}

bool isMarkedConst(const Decl* decl) { return isMarked(decl, "const"); }
bool isMarkedLocal(const Decl* decl) { return isMarked(decl, "local"); }

StringRef simpleName(const NamedDecl* decl) { return decl->getIdentifier() ? decl->getName() : ""; }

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

bool isLibrary(const Decl* decl) { return isInNamespace(decl, "shardgrad") || isInSystemHeader(decl); }

bool isStandardClass(QualType type, StringRef name) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && simpleName(record) == name && record->isInStdNamespace();
}

bool isRuntimeClass(QualType type, StringRef name) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && simpleName(record) == name && isRuntime(record);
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

const CXXRecordDecl* ownerOf(const FunctionDecl* function) { return classOf(function); }

bool hasThis(const FunctionDecl* function) {
  return isa<CXXMethodDecl>(function) && cast<CXXMethodDecl>(function)->isInstance();
}

std::int64_t offsetOf(const FieldDecl* field) {
  return static_cast<std::int64_t>(field->getASTContext().getFieldOffset(field) / CHAR_BIT);
}

bool livesInMemory(QualType type) { return type->isRecordType() || type->isArrayType() || type->isAnyComplexType(); }

bool isTransparent(const Decl* decl) {
  const CXXRecordDecl* record = classOf(decl);
  if (isRuntime(decl))
    return record &&
           llvm::is_contained({"Sharded", "Rows", "Access", "Range", "Zip", "WithAux", "Chunk"}, simpleName(record));
  if (isStandard(decl)) return plainHeaders().contains(headerOf(record ? record : decl));
  return isInNamespace(decl, "shardgrad::prelude") || !isInSystemHeader(decl);
}

bool isNativeClass(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || isTransparent(record)) return false;
  return isRuntimeClass(type, "Storage") || ((isStandard(record) || isRuntime(record)) && !record->isAggregate());
}

llvm::SmallVector<QualType> memberTypes(const CXXRecordDecl* record, bool withData) {
  llvm::SmallVector<QualType> types;
  for (const CXXBaseSpecifier& base : record->bases()) types.push_back(base.getType());
  for (const FieldDecl* field : record->fields())
    if (withData || !isMarkedConst(field)) types.push_back(field->getType());
  return types;
}

namespace {

bool holdsRealsOnce(QualType type, llvm::SmallPtrSetImpl<const CXXRecordDecl*>& seen) {
  if (!type->getPointeeType().isNull()) return holdsRealsOnce(type->getPointeeType(), seen);
  if (type->isArrayType()) return holdsRealsOnce(QualType(type->getBaseElementTypeUnsafe(), 0), seen);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record) return type->isFloatingType();
  if (!record->hasDefinition() || isNativeClass(type) || !seen.insert(record).second) return false;
  return llvm::any_of(memberTypes(record, false), [&](QualType member) { return holdsRealsOnce(member, seen); });
}

} // namespace

bool holdsReals(QualType type) {
  llvm::SmallPtrSet<const CXXRecordDecl*, 8> seen;
  return holdsRealsOnce(type, seen);
}

bool isOwningContainer(const CXXRecordDecl* record) {
  return isStandard(record) &&
         llvm::is_contained({"basic_string", "vector", "deque", "list", "forward_list", "valarray", "variant", "map",
                             "multimap", "set", "multiset", "unordered_map", "unordered_multimap", "unordered_set",
                             "unordered_multiset"},
                            simpleName(record));
}

bool hidesPointer(QualType whole, bool toMutable) {
  llvm::DenseSet<std::pair<const CXXRecordDecl*, unsigned>> seen;
  for (llvm::SmallVector<std::pair<QualType, bool>> work{{whole, false}}; !work.empty();) {
    const auto [part, isHidden] = work.pop_back_val();
    const QualType type(part->getBaseElementTypeUnsafe(), 0);
    if (type->isObjectPointerType() || type->isReferenceType()) {
      if (isHidden && !(toMutable && type->getPointeeType().isConstQualified())) return true;
      work.emplace_back(type->getPointeeType(), false);
    }
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || (isNativeClass(type) && isRuntime(record)) ||
        !seen.insert({record, isHidden}).second)
      continue;
    const bool isContainer = isOwningContainer(record) || isShardedContainer(type);
    for (const QualType each : isContainer ? typeArguments(record) : memberTypes(record, true))
      work.emplace_back(each, isHidden || isNativeClass(type));
  }
  return false;
}

QualType findNativeReals(QualType whole) {
  llvm::DenseSet<std::pair<const CXXRecordDecl*, unsigned>> seen;
  for (llvm::SmallVector<std::pair<QualType, QualType>> work{{whole, {}}}; !work.empty();) {
    const auto [part, container] = work.pop_back_val();
    const QualType type(part->getBaseElementTypeUnsafe(), 0);
    if (!container.isNull() && type->isFloatingType()) return container;
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || !seen.insert({record, container.isNull()}).second) continue;
    const bool isNative = isNativeClass(type);
    const bool owns = isOwningContainer(record) || isShardedContainer(type) || isStandardClass(type, "span") ||
                      (isStandardClass(type, "shared_ptr") && !firstTemplateArgument(type).isConstQualified());
    if (isNative && !owns) continue;
    for (const QualType each : owns ? typeArguments(record) : memberTypes(record, false))
      work.emplace_back(each, container.isNull() && isNative ? type : container);
  }
  return {};
}

bool isDifferentiable(const ParmVarDecl* parameter) {
  return !isMarkedConst(parameter) && holdsReals(parameter->getType());
}

bool letsCalleeWrite(const ParmVarDecl* parameter) {
  const QualType object = parameter->getType().getNonReferenceType();
  if (isStandardClass(object, "span")) return !firstTemplateArgument(object).isConstQualified();
  return parameter->getType()->isLValueReferenceType() && !object.isConstQualified();
}

bool isView(QualType type) {
  if (type->isPointerType() || type->isReferenceType()) return holdsReals(type);
  if (isStandardClass(type, "vector") || isShardedContainer(type)) return isView(firstTemplateArgument(type));
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record && !isNativeClass(type) && llvm::any_of(memberTypes(record, true), isView);
}

bool hasPart(QualType type, llvm::function_ref<bool(QualType)> test) {
  llvm::SmallPtrSet<const CXXRecordDecl*, 8> seen;
  for (llvm::SmallVector<QualType> parts{type}; !parts.empty();) {
    const QualType part(parts.pop_back_val()->getBaseElementTypeUnsafe(), 0);
    if (test(part)) return true;
    const CXXRecordDecl* record = part->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || isNativeClass(part) || !seen.insert(record).second) continue;
    if (isStandardClass(part, "vector") || isShardedContainer(part)) parts.push_back(firstTemplateArgument(part));
    else llvm::append_range(parts, memberTypes(record, true));
    if (isStandardClass(part, "unique_ptr")) parts.push_back(firstTemplateArgument(part));
  }
  return false;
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

std::optional<MathFunction> mathFunctionOf(const FunctionDecl* function) {
  StringRef name = withoutFloatSuffix(function, cName(function));
  if (name == "rint") name = "nearbyint";
  return enumNamed<MathFunction>(name);
}

std::optional<ModelName> modelName(const FunctionDecl* function) {
  if (const StringRef name = cName(function); !name.empty())
    return ModelName{"math", withoutFloatSuffix(function, name)};
  const CXXRecordDecl* record = classOf(function);
  if (isRuntime(function)) {
    if (record) return ModelName{isTransparent(record) ? "container" : "", simpleName(function)};
    return ModelName{isInNamespace(function, "shardgrad::detail") ? "" : "operation", simpleName(function)};
  }
  if (isStandard(function) && headerOf(function) == "specfun.h") return ModelName{"math", simpleName(function)};
  if (!isStandard(function) || !isTransparent(function)) return std::nullopt;
  if (record) return ModelName{simpleName(record), memberModelName(function)};
  const StringRef header = headerOf(function);
  return ModelName{header == "complex" ? "complex" : header == "cmath" ? "math" : "algorithm", simpleName(function)};
}

} // namespace sgc
