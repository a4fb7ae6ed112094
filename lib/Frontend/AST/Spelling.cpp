#include "Frontend/AST/Spelling.h"

#include "Frontend/AST/Library.h"
#include "Frontend/AST/Versions.h"

namespace sgc {
using namespace clang;

namespace {

bool areNameable(ArrayRef<TemplateArgument> arguments, MemberAccess access) {
  return llvm::all_of(arguments, [&](const TemplateArgument& argument) {
    if (argument.getKind() == TemplateArgument::Pack) return areNameable(argument.pack_elements(), access);
    if (argument.getKind() == TemplateArgument::Declaration) return isNameable(argument.getAsDecl(), access);
    return argument.getKind() != TemplateArgument::Type || isNameable(argument.getAsType(), access);
  });
}

bool isHiddenFriend(const FunctionDecl* function) {
  return llvm::all_of(function->redecls(),
                      [](const Decl* each) { return each->getFriendObjectKind() != Decl::FOK_None; });
}

} // namespace

bool isHiddenByOuterName(const NamedDecl* decl) {
  const auto* space = dyn_cast<NamespaceDecl>(decl->getDeclContext()->getRedeclContext());
  return space && space->isAnonymousNamespace() && decl->getDeclName() &&
         !space->getParent()->getRedeclContext()->lookup(decl->getDeclName()).empty();
}

bool isNameable(QualType type, MemberAccess access) {
  type = QualType(type->getBaseElementTypeUnsafe(), 0).getCanonicalType();
  if (const auto* member = type->getAs<MemberPointerType>();
      member && !isNameable(member->getMostRecentCXXRecordDecl(), access))
    return false;
  if (!type->getPointeeType().isNull()) return isNameable(type->getPointeeType(), access);
  if (const auto* signature = type->getAs<FunctionProtoType>())
    return isNameable(signature->getReturnType(), access) &&
           llvm::all_of(signature->param_types(), [&](QualType each) { return isNameable(each, access); });
  const TagDecl* tag = type->getAsTagDecl();
  return !tag || isNameable(tag, access);
}

bool isNameable(const NamedDecl* decl, MemberAccess access) {
  if (access == MemberAccess::Public && (decl->getAccess() == AS_private || decl->getAccess() == AS_protected))
    return false;
  if (const auto* tag = dyn_cast<TagDecl>(decl); tag && !tag->hasNameForLinkage()) return false;
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
      instance && !(areNameable(instance->getTemplateArgs().asArray(), access) &&
                    isNameable(instance->getSpecializedTemplate(), access)))
    return false;
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
    const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
    if (!isNameable(function->getType(), access) || (arguments && !areNameable(arguments->asArray(), access)))
      return false;
  }
  const DeclContext* context = decl->getDeclContext()->getRedeclContext();
  if (isHiddenByOuterName(decl)) return false;
  return isa<CXXRecordDecl>(context) ? isNameable(cast<CXXRecordDecl>(context), access) : context->isFileContext();
}

Speller::Speller(Sema& sema) : sema(sema), policy(sema.getLangOpts()) {
  policy.SuppressUnwrittenScope = true;
  policy.SuppressTagKeyword = true;
}

// Clang's own printers leave names unqualified in places, where the runtime's names would capture them.
std::string Speller::type(QualType written) const {
  if (!sema.getLangOpts().CPlusPlus) return "__typeof__(" + written.getAsString(sema.getPrintingPolicy()) + ")";
  const QualType whole = written.getCanonicalType();
  if (const ArrayType* array = sema.Context.getAsArrayType(whole)) {
    const auto* sized = dyn_cast<ConstantArrayType>(array);
    return "std::type_identity_t<" + type(array->getElementType()) + ">[" +
           (sized ? std::to_string(sized->getZExtSize()) : "") + "]";
  }
  if (const auto* member = whole->getAs<MemberPointerType>()) {
    const auto* signature = member->getPointeeType()->getAs<FunctionProtoType>();
    const std::string qualifiers = !signature ? ""
                                              : " " + signature->getMethodQuals().getAsString() +
                                                    std::array{"", "&", "&&"}[signature->getRefQualifier()] +
                                                    (signature->isNothrow() ? " noexcept" : "");
    return "std::type_identity_t<" + type(member->getPointeeType()) + qualifiers + "> std::type_identity_t<" +
           type(recordType(member->getMostRecentCXXRecordDecl())) + ">::*" + (whole.isConstQualified() ? " const" : "");
  }
  if (const auto* signature = whole->getAs<FunctionProtoType>()) {
    auto parameters =
        llvm::to_vector(llvm::map_range(signature->param_types(), [&](QualType each) { return type(each); }));
    if (signature->isVariadic()) parameters.emplace_back("...");
    return type(signature->getReturnType()) + "(" + llvm::join(parameters, ", ") + ")";
  }
  const std::string qualifiers = whole.getQualifiers().getAsString();
  if (whole->isPointerType() || whole->isReferenceType()) {
    const QualType target = whole->getPointeeType();
    const std::string inner =
        target->isFunctionType() || target->isArrayType() ? "std::type_identity_t<" + type(target) + ">" : type(target);
    return inner +
           (whole->isPointerType()           ? "*"
            : whole->isLValueReferenceType() ? "&"
                                             : "&&") +
           (qualifiers.empty() ? "" : " " + qualifiers);
  }
  const TagDecl* tag = whole->getAsTagDecl();
  if (!tag) return whole.getAsString(policy);
  const NamedDecl* named = tag->getTypedefNameForAnonDecl();
  std::string name = qualifiedName(named ? named : tag);
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag)) {
    ArrayRef<TemplateArgument> arguments = instance->getTemplateArgs().asArray();
    while (arguments.size() > 1 && arguments.back().getIsDefaulted()) arguments = arguments.drop_back();
    name += templateArguments(arguments);
  }
  return qualifiers.empty() ? name : qualifiers + " " + name;
}

std::string Speller::declaredType(QualType written) const {
  const auto* alias = written->getAs<TypedefType>();
  if (alias && written->isIntegerType() && isLibrary(alias->getDecl()) &&
      simpleName(alias->getDecl()).ends_with("_t") &&
      alias->getDecl()->getDeclContext()->getRedeclContext()->isFileContext())
    return qualifiedName(alias->getDecl());
  return type(written);
}

std::string Speller::scopeOf(const Decl* decl) const {
  if (!sema.getLangOpts().CPlusPlus) return "";
  const DeclContext* context = decl->getDeclContext()->getRedeclContext();
  if (const auto* record = dyn_cast<CXXRecordDecl>(context)) return type(recordType(record)) + "::";
  const auto* space = dyn_cast<NamespaceDecl>(context);
  if (!space) return "::";
  const bool isHidden = space->isAnonymousNamespace() || (space->isInline() && isLibrary(space));
  if (space->isStdNamespace()) return "std::";
  return scopeOf(space) + (isHidden ? "" : space->getName().str() + "::");
}

std::string Speller::unqualifiedName(const NamedDecl* decl) const {
  if (const auto* conversion = dyn_cast<CXXConversionDecl>(decl))
    return "operator " + type(conversion->getConversionType());
  return decl->getNameAsString();
}

std::string Speller::qualifiedName(const NamedDecl* decl) const {
  const auto* instance = dyn_cast<VarTemplateSpecializationDecl>(decl);
  return scopeOf(decl) + unqualifiedName(decl) +
         (instance ? templateArguments(instance->getTemplateArgs().asArray()) : "");
}

std::string Speller::templateArguments(ArrayRef<TemplateArgument> arguments) const {
  llvm::SmallVector<std::string> texts;
  for (const TemplateArgument& argument : arguments) {
    const bool isPack = argument.getKind() == TemplateArgument::Pack;
    for (const TemplateArgument& each : isPack ? argument.pack_elements() : ArrayRef(argument)) {
      llvm::raw_string_ostream out(texts.emplace_back());
      if (each.getKind() == TemplateArgument::Type) out << type(each.getAsType());
      else if (each.getKind() == TemplateArgument::Integral && each.getIntegralType()->isEnumeralType())
        out << "static_cast<" << type(each.getIntegralType()) << ">(" << each.getAsIntegral() << ')';
      else if (each.getKind() == TemplateArgument::Template)
        out << qualifiedName(each.getAsTemplate().getAsTemplateDecl());
      else if (const auto* function =
                   each.getKind() == TemplateArgument::Declaration ? dyn_cast<FunctionDecl>(each.getAsDecl()) : nullptr;
               function && each.getParamTypeForDecl()->isPointerType() &&
               !function->getType()->castAs<FunctionProtoType>()->isNothrow())
        out << functionAddress(function); // which tells overloads apart
      else each.print(policy, out, true);
    }
    if (isPack) break; // what follows a pack cannot be written
  }
  return arguments.empty() ? "" : "<" + llvm::join(texts, ", ") + ">";
}

ArrayRef<TemplateArgument> Speller::undeducedArguments(const FunctionDecl* function) const {
  const FunctionTemplateDecl* pattern = function->getPrimaryTemplate();
  if (!pattern || isa<CXXConversionDecl>(function) || function->isOverloadedOperator()) return {};
  llvm::SmallBitVector deduced;
  sema.MarkDeducedTemplateParameters(pattern, deduced);
  unsigned count = deduced.size();
  while (count > 0 && (deduced[count - 1] || !pattern->getTemplateParameters()->getParam(count - 1)->getIdentifier()))
    --count;
  return function->getTemplateSpecializationArgs()->asArray().take_front(count);
}

std::string Speller::callee(const FunctionDecl* function) const {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const bool isBare =
      (method && method->isInstance()) || isHiddenFriend(function) || simpleName(function).starts_with("__builtin");
  return (isBare ? "" : scopeOf(function)) + unqualifiedName(function) +
         templateArguments(undeducedArguments(function));
}

std::string Speller::functionAddress(const FunctionDecl* function) const {
  if (!sema.getLangOpts().CPlusPlus) return "(void*)" + function->getNameAsString();
  const QualType signature = sema.Context.getFunctionTypeWithExceptionSpec(function->getType(), {});
  const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
  const std::string name = arguments           ? qualifiedName(function) + templateArguments(arguments->asArray())
                           : hasThis(function) ? qualifiedName(function)
                                               : callee(function);
  const QualType pointer =
      hasThis(function) ? memberPointerType(signature, ownerOf(function)) : sema.Context.getPointerType(signature);
  return "static_cast<" + type(pointer) + ">(&" + name + ")";
}

} // namespace sgc
