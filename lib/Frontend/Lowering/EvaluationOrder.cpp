#include "Frontend/Lowering/EvaluationOrder.h"

#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/Expressions.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sgc {
using namespace clang;

namespace {

using Variables = llvm::SmallPtrSet<const ValueDecl*, 8>;

struct Mentions {
  Variables all, assigned;

  void add(const Stmt* statement) {
    if (!statement || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(statement)) return;
    if (const auto* use = dyn_cast<DeclRefExpr>(statement); use && isa<VarDecl, BindingDecl>(use->getDecl()))
      all.insert(use->getDecl());
    const Expr* target = nullptr;
    if (const auto* e = dyn_cast<BinaryOperator>(statement); e && e->isAssignmentOp()) target = e->getLHS();
    if (const auto* e = dyn_cast<UnaryOperator>(statement); e && e->isIncrementDecrementOp()) target = e->getSubExpr();
    if (const auto* use = dyn_cast_or_null<DeclRefExpr>(target ? target->IgnoreParens() : nullptr))
      assigned.insert(use->getDecl());
    for (const Stmt* child : statement->children()) add(child);
  }
};

// The variables that a call in the statement is handed to write, or that a lambda which it calls assigns.
void addWrittenByCalls(const Stmt* statement, Variables& written) {
  if (!statement || isa<LambdaExpr>(statement)) return;
  if (const auto* call = dyn_cast<CallExpr>(statement)) {
    for (const Expr* argument : call->arguments()) {
      if (const auto* address = dyn_cast<UnaryOperator>(argument); address && address->getOpcode() == UO_AddrOf)
        argument = address->getSubExpr();
      const auto* use = dyn_cast<DeclRefExpr>(argument->IgnoreParens());
      if (use && !use->getType().isConstQualified()) written.insert(use->getDecl());
    }
    if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
        method && method->getParent()->isLambda()) {
      Mentions body;
      body.add(method->getBody());
      written.insert(body.assigned.begin(), body.assigned.end());
    }
  }
  for (const Stmt* child : statement->children()) addWrittenByCalls(child, written);
}

// g++ passes the variable itself, and so copies it only as the call begins.
bool isCopiedLate(const Expr* argument) {
  const auto* copy = dyn_cast<CXXConstructExpr>(argument);
  return copy && copy->getConstructor()->isTrivial() && copy->getNumArgs() == 1 &&
         isa<DeclRefExpr>(copy->getArg(0)->IgnoreParenImpCasts());
}

bool overlap(const Variables& first, const Variables& second) {
  return llvm::any_of(first, [&](const ValueDecl* each) { return second.contains(each); });
}

} // namespace

bool runsLastArgumentFirst(FunctionBuilder& b, ArrayRef<const Expr*> arguments) {
  const auto hasEffects = [&](const Expr* argument) {
    return (b.unit.facts.of(argument) & (SourceFacts::Writes | SourceFacts::UsesOutside)) != 0;
  };
  if (arguments.size() < 2 || !b.isInUserCode() || llvm::none_of(arguments, hasEffects)) return false;

  llvm::SmallVector<Mentions, 4> mentions(arguments.size());
  for (const auto [each, argument] : llvm::zip(mentions, arguments)) each.add(argument);
  for (const auto [i, writer] : llvm::enumerate(arguments))
    for (const auto [j, other] : llvm::enumerate(arguments)) {
      if (i == j) continue;
      // g++ reads a plain variable when it suits the optimiser, so there is no order to follow.
      if (overlap(mentions[i].assigned, mentions[j].all)) {
        b.at(writer->getExprLoc());
        b.unsupported("a call that changes a variable in one argument and uses it in another, in no fixed order",
                      "change it in a statement of its own");
        return false;
      }
      const unsigned facts = b.unit.facts.of(writer);
      const bool interferes =
          (facts & b.unit.facts.of(other) & SourceFacts::UsesOutside) != 0 ||
          ((facts & SourceFacts::Writes) != 0 && (hasEffects(other) || overlap(mentions[i].all, mentions[j].all)));
      if (interferes && !b.unit.orderMattersAt) b.unit.orderMattersAt = b.unit.locate(writer->getExprLoc(), b.decl);
    }
  return b.unit.argumentsRunBackward;
}

// g++ rewrites arithmetic before it fixes the order: -a + b becomes b - a, and a variable moves to the right.
bool runsRightOperandFirst(FunctionBuilder& b, const BinaryOperator* binary) {
  const Expr *left = binary->getLHS()->IgnoreParenImpCasts(), *right = binary->getRHS();
  if (const auto* sign = dyn_cast<UnaryOperator>(left); sign && sign->getOpcode() == UO_Minus)
    return binary->getOpcode() == BO_Add && runsLastArgumentFirst(b, {left, right});
  const auto* use = dyn_cast<DeclRefExpr>(left);
  if (!use || !b.isInUserCode() || !b.unit.argumentsRunBackward || (b.unit.facts.of(right) & SourceFacts::Writes) == 0)
    return false;
  Variables written;
  addWrittenByCalls(right, written);
  if (!written.contains(use->getDecl())) return false;
  b.at(binary->getOperatorLoc());
  b.unsupported("an operator that reads a variable on one side while the other may change it, in no fixed order",
                "make the call in a statement of its own");
  return false;
}

void addArguments(FunctionBuilder& b, CallSite& call, const FunctionProtoType* signature,
                  ArrayRef<const Expr*> arguments, bool backward) {
  call.arguments.resize(arguments.size());
  for (const auto [position, argument] : llvm::enumerate(arguments))
    call.types.push_back(signature && position < signature->getNumParams() ? signature->getParamType(position)
                                                                           : argument->getType());
  auto order = llvm::to_vector(llvm::seq(arguments.size()));
  if (backward) {
    std::ranges::reverse(order);
    std::ranges::stable_partition(order, [&](std::size_t k) { return !isCopiedLate(arguments[k]); });
  }
  for (const std::size_t k : order) {
    const bool isAddress = call.types[k]->isReferenceType() || livesInMemory(call.types[k]);
    call.arguments[k] = isAddress ? lowerAddress(b, arguments[k]) : lowerValue(b, arguments[k]);
  }
}

} // namespace sgc
