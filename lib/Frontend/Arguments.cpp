// The arguments of a call. C++ leaves their order to the compiler, so they are lowered in the real compiler's.
#include "Frontend/Lowering.h"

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

bool overlap(const Variables& first, const Variables& second) {
  return llvm::any_of(first, [&](const ValueDecl* each) { return second.contains(each); });
}

} // namespace

bool Lowering::runsLastArgumentFirst(ArrayRef<const Expr*> arguments) {
  const auto hasEffects = [&](const Expr* argument) {
    return (unit.facts.of(argument) & (SourceFacts::Writes | SourceFacts::UsesOutside)) != 0;
  };
  if (arguments.size() < 2 || !decl || isLibrary(decl) || llvm::none_of(arguments, hasEffects)) return false;

  llvm::SmallVector<Mentions, 4> mentions(arguments.size());
  for (const auto [each, argument] : llvm::zip(mentions, arguments)) each.add(argument);
  for (const auto [i, writer] : llvm::enumerate(arguments))
    for (const auto [j, other] : llvm::enumerate(arguments)) {
      if (i == j) continue;
      // g++ reads a plain variable when it suits the optimiser, so there is no order to follow.
      if (overlap(mentions[i].assigned, mentions[j].all)) {
        at(writer->getExprLoc());
        unsupported("a call that changes a variable in one argument and uses it in another, in no fixed order",
                    "change it in a statement of its own");
        return false;
      }
      const unsigned facts = unit.facts.of(writer);
      const bool interferes =
          (facts & unit.facts.of(other) & SourceFacts::UsesOutside) != 0 ||
          ((facts & SourceFacts::Writes) != 0 && (hasEffects(other) || overlap(mentions[i].all, mentions[j].all)));
      if (interferes && !unit.orderMattersAt) unit.orderMattersAt = unit.locate(writer->getExprLoc(), decl);
    }
  return unit.argumentsRunBackward;
}

void Lowering::addArguments(Call& call, const FunctionProtoType* signature, ArrayRef<const Expr*> arguments,
                            bool backward) {
  call.arguments.resize(arguments.size());
  for (const auto [position, argument] : llvm::enumerate(arguments))
    call.types.push_back(signature && position < signature->getNumParams() ? signature->getParamType(position)
                                                                           : argument->getType());
  for (std::size_t step = 0; step < arguments.size(); ++step) {
    const std::size_t k = backward ? arguments.size() - 1 - step : step;
    const bool isAddress = call.types[k]->isReferenceType() || livesInMemory(call.types[k]);
    call.arguments[k] = isAddress ? address(arguments[k]) : value(arguments[k]);
  }
}

} // namespace sgc
