#include "Frontend/AST/SourceFacts.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/Library.h"
#include "Frontend/AST/Treatment.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>

namespace sgc {
using namespace clang;

namespace {

bool holdsAddress(QualType type) {
  return hasPart(type,
                 [](QualType part) { return !part->getPointeeType().isNull() && !part->isFunctionPointerType(); });
}

bool isLocalOf(const Expr* expression, const FunctionDecl* owner) {
  const auto* use = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  const auto* variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
  return variable && variable->hasLocalStorage() && variable->getDeclContext() == owner &&
         !variable->getType()->isReferenceType();
}

// Whether all that can be reached through the expression is a temporary, or in a local variable of `owner`.
bool isOwn(const Expr* expression, const FunctionDecl* owner) {
  expression = expression->IgnoreParenImpCasts();
  if (const auto* e = dyn_cast<MemberExpr>(expression)) return isOwn(e->getBase(), owner);
  if (const auto* e = dyn_cast<ArraySubscriptExpr>(expression)) return isOwn(e->getBase(), owner);
  if (const auto* e = dyn_cast<CallExpr>(expression); e && e->isCallToStdMove()) return isOwn(e->getArg(0), owner);
  const bool isPlain = !holdsAddress(expression->getType());
  if (isPlain && (expression->isPRValue() || isLocalOf(expression, owner))) return true;
  if (const auto* e = dyn_cast<CXXMemberCallExpr>(expression)) return isOwn(e->getImplicitObjectArgument(), owner);
  if (const auto* e = dyn_cast<CXXOperatorCallExpr>(expression)) return isOwn(e->getArg(0), owner);
  return isa<CXXThisExpr>(expression) && isa_and_nonnull<CXXConstructorDecl>(owner);
}

bool mayWriteThrough(const Expr* argument, const FunctionDecl* owner) {
  const QualType type = argument->getType();
  return !(type.isConstQualified() && !holdsAddress(type)) && !isOwn(argument, owner);
}

} // namespace

SourceFacts::Facts SourceFacts::of(const FunctionDecl* function) {
  if (function->hasAttr<ConstAttr>() || function->hasAttr<PureAttr>() || mathFunctionOf(function)) return 0;
  if (isListed(function, Listed::AsksThread)) return AsksThread | UsesOutside;
  // Of the runtime's functions, only Rng's members, axpy and the like change their arguments.
  if (isRuntime(function) && !isPlainFunction(function)) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    return (method && !method->isConst()) || llvm::any_of(function->parameters(), letsCalleeWrite) ? Writes : 0;
  }
  const FunctionDecl* definition = nullptr;
  if (function->isTrivial()) return Writes;
  if (!function->hasBody(definition)) return Writes | (function->getBuiltinID() != 0 ? 0 : UsesOutside);
  if (const auto [entry, isNew] = functions.try_emplace(definition); !isNew) return entry->second;

  Facts facts = within(definition->getBody(), definition);
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(definition))
    for (const CXXCtorInitializer* initializer : constructor->inits())
      facts |= within(initializer->getInit(), definition);
  return functions[definition] = facts;
}

bool SourceFacts::mayCastDown(const FunctionDecl* function) {
  // While these run, there is no derived object.
  if (isStandard(function) || isRuntime(function) || isa<CXXConstructorDecl, CXXDestructorDecl>(function)) return false;
  return !function->hasBody() || (of(function) & (CastsDown | UsesOutside)) != 0;
}

SourceFacts::Facts SourceFacts::ofCall(const CallExpr* call, const FunctionDecl* owner) {
  const FunctionDecl* callee = call->getDirectCallee();
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (!callee) return isa<CXXPseudoDestructorExpr>(call->getCallee()) ? 0 : Writes | UsesOutside;
  // What the library's containers call without a body is their allocation and their errors.
  if (owner && isLibrary(owner) && isPlainFunction(owner) && !callee->hasBody() && isLibrary(callee)) return 0;
  if (callee->isNoReturn()) return 0;

  const Facts facts = of(callee) | (method && method->isVirtual() ? Writes | UsesOutside : 0);
  const auto* member = dyn_cast<CXXMemberCallExpr>(call);
  const bool stepsIterator = isa<CXXOperatorCallExpr>(call) && isLibrary(callee) && isLocalOf(call->getArg(0), owner);
  const bool writes = (member && mayWriteThrough(member->getImplicitObjectArgument(), owner)) ||
                      llvm::any_of(call->arguments(), [&](const Expr* each) { return mayWriteThrough(each, owner); });
  return writes && !stepsIterator ? facts : facts & ~Writes;
}

SourceFacts::Facts SourceFacts::within(const Stmt* statement, const FunctionDecl* owner) {
  if (!statement || isa<UnaryExprOrTypeTraitExpr>(statement)) return 0;
  if (const auto known = expressions.find(statement); !owner && known != expressions.end()) return known->second;
  const auto writing = [&](const Expr* target) -> Facts {
    return isLocalOf(target, owner) || isOwn(target, owner) ? 0 : Writes;
  };
  const bool isUsers = !owner || !isLibrary(owner);
  Facts facts = 0;
  if (const auto* e = dyn_cast<Expr>(statement); e && e->isInstantiationDependent()) return 0;
  if (const auto* e = dyn_cast<CallExpr>(statement)) facts = ofCall(e, owner);
  if (const auto* e = dyn_cast<CXXConstructExpr>(statement); e && !isStandard(e->getConstructor())) {
    const auto mayWrite = [&](const Expr* argument) { return mayWriteThrough(argument, owner); };
    facts = of(e->getConstructor()) & (llvm::any_of(e->arguments(), mayWrite) ? ~0U : ~Facts{Writes});
  }
  if (const auto* e = dyn_cast<CXXConstructExpr>(statement);
      e && e->getConstructor()->isMoveConstructor() && !e->getConstructor()->isTrivial() && !e->isElidable())
    facts |= writing(e->getArg(0));
  if (const auto* e = dyn_cast<BinaryOperator>(statement); e && e->isAssignmentOp()) facts = writing(e->getLHS());
  if (const auto* e = dyn_cast<UnaryOperator>(statement); e && e->isIncrementDecrementOp())
    facts = writing(e->getSubExpr());
  if (const auto* e = dyn_cast<CastExpr>(statement); e && isUsers && e->getCastKind() == CK_BaseToDerived)
    facts = CastsDown;
  if (const auto* e = dyn_cast<CXXDefaultArgExpr>(statement)) facts = within(e->getExpr(), owner);
  if (isa<OMPExecutableDirective>(statement)) facts = AsksThread;
  if (const auto* e = dyn_cast<CapturedStmt>(statement)) facts = within(e->getCapturedStmt(), owner);
  if (const auto* e = dyn_cast<DeclRefExpr>(statement); e && isUsers)
    if (const auto* global = dyn_cast<VarDecl>(e->getDecl()); global && global->hasGlobalStorage()) {
      if (!global->getType().isConstQualified()) facts = UsesOutside;
      if (global->hasAttr<OMPThreadPrivateDeclAttr>() || global->getTLSKind() != VarDecl::TLS_None) facts |= AsksThread;
    }
  for (const Stmt* child : statement->children()) facts |= within(child, owner);
  if (!owner && isa<CallExpr, BinaryOperator>(statement)) expressions[statement] = facts;
  return facts;
}

} // namespace sgc
