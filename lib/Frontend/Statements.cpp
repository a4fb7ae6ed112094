// Statements. `return`, `break` and `continue` set a flag, and whatever they skip is put under an `if`.
#include "Frontend/Lowering.h"
#include "Frontend/Statics.h"

#include <llvm/Support/SaveAndRestore.h>

namespace sgc {
using namespace clang;

namespace {

constexpr unsigned deepestStatement = 500;

struct LoopParts {
  const Stmt* body;
  const Expr* test;
  const Expr* step = nullptr;
  llvm::SmallVector<const Stmt*, 4> setUp = {};
  const VarDecl* testVariable = nullptr;
  const VarDecl* element = nullptr;
};

LoopParts partsOf(const Stmt* loop) {
  if (const auto* s = dyn_cast<ForStmt>(loop))
    return {s->getBody(), s->getCond(), s->getInc(), {s->getInit()}, s->getConditionVariable()};
  if (const auto* s = dyn_cast<WhileStmt>(loop))
    return {s->getBody(), s->getCond(), nullptr, {}, s->getConditionVariable()};
  if (const auto* s = dyn_cast<DoStmt>(loop)) return {s->getBody(), s->getCond()};
  const auto* s = cast<CXXForRangeStmt>(loop);
  return {s->getBody(), s->getCond(),
          s->getInc(),  {s->getInit(), s->getRangeStmt(), s->getBeginStmt(), s->getEndStmt()},
          nullptr,      s->getLoopVariable()};
}

} // namespace

Value* Lowering::condition(const Expr* expression) {
  Value* result = nullptr;
  inScope([&] { result = value(expression); }, true);
  return result;
}

Value* Lowering::hasLeft(Exits exits) {
  Value* left = b.boolean(false);
  for (const auto& [exit, flag] : {std::pair(Returns, returned), {Breaks, broke}, {Continues, continued}})
    if ((exits & exit) != 0) left = b.binary(Kind::Or, left, b.load(flag, Scalar::Bool));
  return left;
}

void Lowering::onlyIf(Value* condition, Action action) {
  if (!condition->integer()) b.within(b.createIf(condition)->body(), action);
  else if (condition->integer() != 0) action();
}

Lowering::Exits Lowering::lowerScoped(const Stmt* statement) {
  Exits exits = 0;
  if (statement) inScope([&] { exits = lowerStatement(statement); });
  return exits;
}

Lowering::Exits Lowering::lowerStatement(const Stmt* statement) {
  if (!statement) return 0;
  at(statement->getBeginLoc());
  const llvm::SaveAndRestore nesting(depth, depth + 1);
  if (depth > deepestStatement) {
    unsupported("statements nested more than " + llvm::Twine(deepestStatement) + " deep", "flatten them");
    return 0;
  }
  if (const auto* expression = dyn_cast<Expr>(statement)) {
    inScope([&] { discard(expression); }, true);
    return 0;
  }
  if (statement->getStmtClass() >= Stmt::firstOMPExecutableDirectiveConstant &&
      statement->getStmtClass() <= Stmt::lastOMPExecutableDirectiveConstant) {
    inScope([&] { lowerOpenMP(statement); });
    return 0;
  }
  Exits exits = 0;
  switch (statement->getStmtClass()) {
  case Stmt::NullStmtClass: break;
  case Stmt::CompoundStmtClass: {
    const llvm::SmallVector<const Stmt*> items(cast<CompoundStmt>(statement)->body());
    inScope([&] { exits = lowerSequence(items); });
    break;
  }
  case Stmt::DeclStmtClass:
    for (const Decl* each : cast<DeclStmt>(statement)->decls())
      if (const auto* variable = dyn_cast<VarDecl>(each)) declare(variable);
    break;
  case Stmt::AttributedStmtClass: return lowerStatement(cast<AttributedStmt>(statement)->getSubStmt());
  case Stmt::LabelStmtClass: return lowerStatement(cast<LabelStmt>(statement)->getSubStmt());
  case Stmt::IfStmtClass: inScope([&] { exits = lowerIf(cast<IfStmt>(statement)); }); break;
  case Stmt::SwitchStmtClass: inScope([&] { exits = lowerSwitch(cast<SwitchStmt>(statement)); }); break;
  case Stmt::ForStmtClass:
  case Stmt::WhileStmtClass:
  case Stmt::DoStmtClass:
  case Stmt::CXXForRangeStmtClass: inScope([&] { exits = lowerLoop(statement); }); break;
  case Stmt::ReturnStmtClass: return lowerReturn(cast<ReturnStmt>(statement));
  case Stmt::BreakStmtClass: b.store(broke, b.boolean(true)); return Breaks | Always;
  case Stmt::ContinueStmtClass: b.store(continued, b.boolean(true)); return Continues | Always;
  case Stmt::CXXTryStmtClass:
    // The library's handlers only tidy up and rethrow.
    if (!isLibrary(decl)) unsupported("a try block", "catch the exception outside the differentiated code");
    return lowerStatement(cast<CXXTryStmt>(statement)->getTryBlock());
  case Stmt::GotoStmtClass: unsupported("goto", "use break, continue or return"); break;
  case Stmt::GCCAsmStmtClass: unsupported("inline assembly", "put it in a function with an SG_PULLBACK_OF rule"); break;
  case Stmt::CaseStmtClass:
  case Stmt::DefaultStmtClass: unsupported("a case label inside a nested statement", "move it up to the switch"); break;
  default: unsupported(llvm::Twine("this statement (") + statement->getStmtClassName() + ")", "write it another way");
  }
  return exits;
}

// Statements after a possible exit go under `if (!left)`. Those ifs follow one another, so that many exits do not
// nest deeply, unless an object declared in one must outlive it.
Lowering::Exits Lowering::lowerSequence(ArrayRef<const Stmt*> rest) {
  Exits exits = 0;
  const auto lowerUpToExit = [&] {
    Exits found = 0;
    for (; found == 0 && !rest.empty(); rest = rest.drop_front()) found = lowerStatement(rest.front());
    if ((found & Always) != 0) rest = {};
    exits |= found;
  };
  lowerUpToExit();
  while (!rest.empty())
    onlyIf(b.invert(hasLeft(exits)), [&] {
      inScope(
          [&] {
            lowerUpToExit();
            if (rest.empty() || scopes.back().cleanups.empty()) return;
            onlyIf(b.invert(hasLeft(exits)),
                   [&] { inScope([&] { exits |= lowerSequence(std::exchange(rest, {})); }); });
          },
          false, scopes.back().storage);
    });
  return exits;
}

void Lowering::declare(const VarDecl* variable) {
  at(variable->getLocation());
  if (!variable->hasLocalStorage() && (!canRemake(variable, decl) || variable->getInit()->isEvaluatable(ast))) return;
  const QualType type = variable->getType();
  if (type->isVariablyModifiedType()) unsupported("a variable-length array", "use std::vector");
  const bool isResult = variable->isNRVOVariable() && livesInMemory(decl->getReturnType());
  const bool hasName = !isLibrary(decl) && !variable->isImplicit();
  Value* place = isResult ? resultPlace : allocate(scopes.back(), type, hasName ? simpleName(variable) : "");
  if (!isResult) place->op->layout = unit.objectLayouts.of(variable);
  variables[variable] = place;
  if (const Expr* initializer = variable->getInit()) inScope([&] { initialize(place, type, initializer); }, true);
  addCleanup(scopes.back(), {.object = place, .type = type, .unless = isResult ? returned : nullptr});
  if (const auto* decomposition = dyn_cast<DecompositionDecl>(variable))
    for (const BindingDecl* binding : decomposition->bindings())
      if (const VarDecl* holder = binding->getHoldingVar()) declare(holder);
}

Lowering::Exits Lowering::lowerReturn(const ReturnStmt* statement) {
  const Expr* result = statement->getRetValue();
  const VarDecl* named = statement->getNRVOCandidate();
  if (result && !(named && variables.lookup(named) == resultPlace))
    inScope([&] { resultPlace ? initialize(resultPlace, decl->getReturnType(), result) : discard(result); }, true);
  b.store(returned, b.boolean(true));
  return Returns | Always;
}

Lowering::Exits Lowering::lowerIf(const IfStmt* statement) {
  if (statement->isConsteval())
    return lowerScoped(statement->isNegatedConsteval() ? statement->getThen() : statement->getElse());
  lowerStatement(statement->getInit());
  if (const VarDecl* variable = statement->getConditionVariable()) declare(variable);
  if (statement->isConstexpr()) return lowerScoped(statement->getNondiscardedCase(ast).value_or(nullptr));
  Value* test = condition(statement->getCond());
  if (test->integer()) return lowerScoped(test->integer() != 0 ? statement->getThen() : statement->getElse());
  const Op* op = b.createIf(test);
  Exits first = 0, second = 0;
  b.within(op->blocks[0], [&] { first = lowerScoped(statement->getThen()); });
  b.within(op->blocks[1], [&] { second = lowerScoped(statement->getElse()); });
  return ((first | second) & ~Always) | (first & second & Always);
}

// Each run of statements between labels goes under `if (entered && !left)`.
Lowering::Exits Lowering::lowerSwitch(const SwitchStmt* statement) {
  if (const auto* marker = dyn_cast<CallExpr>(statement->getCond()->IgnoreImplicit());
      marker && marker->getDirectCallee() && isRuntime(marker->getDirectCallee()) &&
      simpleName(marker->getDirectCallee()) == "checkpoint_marker") {
    const Stmt* loop = cast<DefaultStmt>(statement->getBody())->getSubStmt();
    if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(loop)) return lowerLoop(loop, condition(marker->getArg(0)));
    unit.diagnostics.error(b.location, "SG_CHECKPOINT must stand just before a loop");
    return lowerScoped(loop);
  }
  lowerStatement(statement->getInit());
  if (const VarDecl* variable = statement->getConditionVariable()) declare(variable);
  Value* key = condition(statement->getCond());
  const auto matches = [&](const CaseStmt* label) {
    const auto bound = [&](const Expr* e) { return b.integer(key->type, e->EvaluateKnownConstInt(ast).getExtValue()); };
    if (!label->getRHS()) return b.binary(Kind::Eq, key, bound(label->getLHS()));
    return b.binary(Kind::And, b.binary(Kind::Le, bound(label->getLHS()), key),
                    b.binary(Kind::Le, key, bound(label->getRHS())));
  };
  Value* anyCase = b.boolean(false);
  for (const SwitchCase* label = statement->getSwitchCaseList(); label; label = label->getNextSwitchCase())
    if (const auto* each = dyn_cast<CaseStmt>(label)) anyCase = b.binary(Kind::Or, anyCase, matches(each));

  llvm::SmallVector<const Stmt*> items{statement->getBody()};
  if (const auto* compound = dyn_cast<CompoundStmt>(items[0]))
    items.assign(compound->body_begin(), compound->body_end());
  const llvm::SaveAndRestore breakFlag(broke, makeFlag("broke"));
  Value* entered = b.boolean(false);
  Exits exits = 0, fallsWith = 0;
  for (auto* first = items.begin(); first != items.end();) {
    while (const auto* label = dyn_cast<SwitchCase>(*first)) {
      entered = b.binary(Kind::Or, entered, isa<CaseStmt>(label) ? matches(cast<CaseStmt>(label)) : b.invert(anyCase));
      *first = label->getSubStmt();
    }
    auto* last = std::find_if(first + 1, items.end(), llvm::IsaPred<SwitchCase>);
    Value* runs = b.binary(Kind::And, entered, b.invert(hasLeft(fallsWith)));
    Exits found = 0;
    b.within(b.createIf(runs)->body(),
             [&] { inScope([&] { found = lowerSequence({first, last}); }, false, scopes.back().storage); });
    exits |= found;
    fallsWith = (found & Always) != 0 ? 0 : fallsWith | found;
    if ((found & Always) != 0) entered = b.boolean(false);
    first = last;
  }
  return exits & (Continues | Returns);
}

// loop { again = test; if (again) { body; if (!left) step }; yield again && !left }
Lowering::Exits Lowering::lowerLoop(const Stmt* statement, Value* checkpointBudget) {
  const LoopParts parts = partsOf(statement);
  for (const Stmt* each : parts.setUp) lowerStatement(each);
  at(statement->getBeginLoc());
  Op* loop = b.create(Kind::Loop, {});
  Exits exits = 0;
  const auto lowerPass = [&] {
    const llvm::SaveAndRestore breakFlag(broke, makeFlag("broke")), continueFlag(continued, makeFlag("continued"));
    const auto goesOn = [&] { return b.invert(hasLeft(exits & (Breaks | Returns))); };
    const auto lowerBody = [&] {
      if (checkpointBudget) b.create(Kind::Checkpoint, checkpointBudget)->location = loop->location;
      exits = lowerScoped(parts.body);
    };
    if (isa<DoStmt>(statement)) {
      lowerBody();
      loop->body()->yields = {choose(goesOn(), [&](bool on) { return on ? condition(parts.test) : b.boolean(false); })};
      return;
    }
    if (parts.testVariable) declare(parts.testVariable);
    Value* test = parts.test ? condition(parts.test) : b.boolean(true);
    onlyIf(test, [&] {
      inScope([&] {
        if (parts.element) declare(parts.element);
        lowerBody();
      });
      onlyIf(goesOn(), [&] { lowerStatement(parts.step); });
    });
    loop->body()->yields = {b.binary(Kind::And, test, goesOn())};
  };
  b.within(unit.module.addBlock(loop), [&] { inScope(lowerPass); });
  return exits & Returns;
}

} // namespace sgc
