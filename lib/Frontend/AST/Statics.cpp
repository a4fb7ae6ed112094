#include "Frontend/AST/Statics.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/Library.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sgc {
using namespace clang;

namespace {

bool refersToLocals(const Stmt* statement) {
  if (!statement) return false;
  const auto* reference = dyn_cast<DeclRefExpr>(statement);
  const auto* variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
  if (isa<CXXThisExpr>(statement) || (variable && variable->hasLocalStorage())) return true;
  return llvm::any_of(statement->children(), refersToLocals);
}

// Follows calls, to find whether code gives the same result whenever it runs.
class Constancy {
public:
  bool of(const Stmt* statement) {
    if (!statement) return true;
    if (const auto* e = dyn_cast<DeclRefExpr>(statement); e && !of(e->getDecl())) return false;
    if (const auto* e = dyn_cast<MemberExpr>(statement); e && !of(e->getMemberDecl())) return false;
    if (const auto* e = dyn_cast<CXXConstructExpr>(statement); e && !of(e->getConstructor())) return false;
    if (const auto* e = dyn_cast<CXXDefaultArgExpr>(statement)) return of(e->getExpr());
    if (const auto* e = dyn_cast<CXXDefaultInitExpr>(statement)) return of(e->getExpr());
    return llvm::all_of(statement->children(), [&](const Stmt* child) { return of(child); });
  }

private:
  bool of(const ValueDecl* decl) {
    const ASTContext& ast = decl->getASTContext();
    if (const auto* variable = dyn_cast<VarDecl>(decl))
      return variable->hasLocalStorage() || isDeeplyConstant(variable->getType(), ast);
    const auto* function = dyn_cast<FunctionDecl>(decl);
    if (!function || function->isTrivial() || !seen.insert(function).second) return true;
    if (isStandard(function)) return !isListed(function, Listed::UsesSystem);
    if (const unsigned builtin = function->getBuiltinID())
      return ast.BuiltinInfo.isConst(builtin) || ast.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin) ||
             function->isNoReturn() || mathFunctionOf(function);
    const FunctionDecl* definition = function->getDefinition();
    if (!definition) return function->isNoReturn();
    const auto* constructor = dyn_cast<CXXConstructorDecl>(definition);
    return of(definition->getBody()) &&
           (!constructor ||
            llvm::all_of(constructor->inits(), [&](const CXXCtorInitializer* each) { return of(each->getInit()); }));
  }

  llvm::SmallPtrSet<const FunctionDecl*, 16> seen;
};

} // namespace

bool canRemake(const VarDecl* variable, const FunctionDecl* function) {
  // Boost.Math keeps each function's name in a pointer that it never changes, for its error messages.
  if (isInNamespace(function, "boost::math") && variable->hasInit() &&
      isa<StringLiteral>(variable->getInit()->IgnoreImpCasts()))
    return true;
  return variable->getType().isConstant(variable->getASTContext()) && variable->hasInit() &&
         function->getReturnType()->isArithmeticType() && !refersToLocals(variable->getInit()) &&
         Constancy().of(variable->getInit());
}

} // namespace sgc
