#include "Frontend/AST/CallEffects.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/Library.h"
#include "Frontend/AST/Shortcuts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

namespace sgc {
using namespace clang;

namespace {

bool derivesFromStandard(const CXXRecordDecl* record, StringRef name) {
  if (!record || !record->hasDefinition()) return false;
  return (simpleName(record) == name && record->isInStdNamespace()) ||
         llvm::any_of(record->bases(), [&](const CXXBaseSpecifier& base) {
           return derivesFromStandard(base.getType()->getAsCXXRecordDecl(), name);
         });
}

bool isOutput(const FunctionDecl* callee) {
  return isListed(callee, Listed::Prints) ||
         ((isStandard(callee) || isEigen(callee)) && callee->getOverloadedOperator() == OO_LessLess &&
          derivesFromStandard(callee->getReturnType().getNonReferenceType()->getAsCXXRecordDecl(), "ios_base"));
}

bool callsUsersCode(QualType type) {
  if (!type->getPointeeType().isNull()) type = type->getPointeeType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return type->isFunctionType() || type->isFunctionPointerType();
  const DeclarationName call = record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call);
  return isStandardClass(type, "function") || (!isLibrary(record) && !record->lookup(call).empty());
}

// Whether a copy of its bytes is a whole copy. A class of the user's does not count: calls on it may have effects.
bool isPlainLibraryValue(QualType type, const ASTContext& ast) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record) return type->getBaseElementTypeUnsafe()->getPointeeType().isNull();
  return record->hasDefinition() && isLibrary(record) && type.isTriviallyCopyableType(ast) &&
         llvm::all_of(memberTypes(record, true), [&](QualType member) { return isPlainLibraryValue(member, ast); });
}

} // namespace

bool isObserver(const FunctionDecl* callee) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(callee)) return derivesFromStandard(ownerOf(callee), "exception");
  const bool takesNumbers =
      llvm::all_of(callee->parameters(), [](const ParmVarDecl* p) { return p->getType()->isArithmeticType(); });
  return isListed(callee, Listed::Observes) || isOutput(callee) || sourceKindOf(callee) == SourceKind::Thrower ||
         (!cName(callee).empty() && takesNumbers && callee->getReturnType()->isIntegerType());
}

bool isPure(const FunctionDecl* callee) {
  if (callee->hasAttr<ConstAttr>() || callee->hasAttr<PureAttr>()) return !livesInMemory(callee->getReturnType());
  const CXXRecordDecl* owner = ownerOf(callee);
  return isRuntime(callee) && callee->getReturnType()->isIntegerType() &&
         (owner ? simpleName(owner) == "Layout" : llvm::is_contained({"rank", "ranks"}, simpleName(callee)));
}

// Other libraries keep pointers from one call to the next, as FFTW's plans do, and a callback may touch anything.
bool touchesOnlyArguments(const FunctionDecl* callee) {
  if (isListed(callee, Listed::Queries)) return true;
  if (!isStandard(callee) && !isInNamespace(callee, "shardgrad") && callee->getBuiltinID() == 0)
    return isLibrary(callee) && isPure(callee);
  if (isa<CXXDestructorDecl>(callee)) return true;
  return !(hasThis(callee) && callsUsersCode(cast<CXXMethodDecl>(callee)->getThisType())) &&
         llvm::none_of(callee->parameters(), [](const ParmVarDecl* each) { return callsUsersCode(each->getType()); });
}

// Memory is given away by a plain pointer, as to the constructor of a shared_ptr, or freed by `delete this`.
bool mayAdopt(const FunctionDecl* callee) {
  if (!callee || callee->isVariadic()) return true;
  return (hasThis(callee) && !isStandard(callee) && !isRuntime(callee) &&
          !isa<CXXConstructorDecl, CXXDestructorDecl>(callee)) ||
         llvm::any_of(callee->parameters(), [](const ParmVarDecl* each) {
           const QualType type = each->getType();
           const bool isText = type->isPointerType() && type->getPointeeType()->isCharType() &&
                               type->getPointeeType().isConstQualified();
           return type->isPointerType() && !isText;
         });
}

bool isThreadSafe(const FunctionDecl* callee) { return isOutput(callee) || isListed(callee, Listed::Synchronizes); }

bool isRuntimeValue(QualType type) {
  return isShardedContainer(type) || llvm::any_of(std::array{"Storage", "Layout", "TaskPlan", "Range", "LinearSystem"},
                                                  [&](StringRef name) { return isRuntimeClass(type, name); });
}

bool canBeRestored(QualType type, const ASTContext& ast) {
  return isRuntimeValue(type) || isPlainLibraryValue(type, ast);
}

bool isRepeatable(const FunctionDecl* callee) {
  const ASTContext& ast = callee->getASTContext();
  if (isRuntime(callee) ? isListed(callee, Listed::UsesSystem) : !isListed(callee, Listed::Draws)) return false;
  const auto mayBeHanded = [&](QualType type) {
    const QualType object = livesInMemory(type) ? type : type->getPointeeType();
    return object.isNull() || object.isConstQualified() || canBeRestored(object, ast);
  };
  return (!hasThis(callee) || mayBeHanded(cast<CXXMethodDecl>(callee)->getThisType())) &&
         (!livesInMemory(callee->getReturnType()) || mayBeHanded(callee->getReturnType().getUnqualifiedType())) &&
         llvm::all_of(callee->parameters(), [&](const ParmVarDecl* each) { return mayBeHanded(each->getType()); });
}

bool isVaryingSource(const FunctionDecl* callee) {
  const auto isDevice = [](const ParmVarDecl* each) {
    return isStandardClass(each->getType().getNonReferenceType(), "random_device");
  };
  return isListed(callee, Listed::Varies) || llvm::any_of(callee->parameters(), isDevice);
}

bool isCollectiveOperation(const FunctionDecl* callee) {
  if (!isRuntime(callee) || isInNamespace(callee, "shardgrad::detail")) return false;
  const StringRef name = simpleName(callee);
  if (const CXXRecordDecl* owner = ownerOf(callee))
    return simpleName(owner) == "Table" && llvm::is_contained({"column", "rows", "labels", "codes"}, name);
  if (llvm::is_contained({"flatten", "unflatten", "zeros_like", "axpy", "dot"}, name))
    return llvm::any_of(callee->parameters(), [](const ParmVarDecl* each) { return holdsShards(each->getType()); });
  return !llvm::is_contained({"range", "rank", "ranks", "stop_gradient"}, name);
}

} // namespace sgc
