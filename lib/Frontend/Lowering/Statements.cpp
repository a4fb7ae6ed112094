#include "Frontend/Lowering/Statements.h"

#include "Frontend/Lowering/Arrays.h"
#include "Frontend/Lowering/Exceptions.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Jumps.h"
#include "Frontend/Lowering/OpenMP.h"

#include <clang/AST/StmtCXX.h>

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

// How control may leave a statement, besides at its end.
enum Exit : std::uint8_t { Breaks = 1, Continues = 2, Returns = 4, Goes = 8, Always = 16 };
using Exits = unsigned;

class StatementLowering {
public:
  StatementLowering(FunctionBuilder& b, const ReturnSlot& slot)
      : b(b), slot(slot), openMP(b, [this](const Stmt* part) { lowerStatement(part); }), jumps(b) {}

  Exits lowerScoped(const Stmt* statement);
  Exits lowerStatement(const Stmt* statement);

private:
  Exits lowerBlock(llvm::SmallVector<const Stmt*> items);
  Exits lowerSequence(llvm::MutableArrayRef<const Stmt*> rest, Exits exits = 0);
  Exits lowerFromLabel(llvm::MutableArrayRef<const Stmt*> rest, Exits exits);
  Exits lowerIf(const IfStmt* statement);
  Exits lowerSwitch(const SwitchStmt* statement);
  Exits lowerLoop(const Stmt* statement, Value* checkpointBudget = nullptr);
  Exits lowerReturn(const ReturnStmt* statement);
  Value* evaluate(const Expr* expression);
  Value* condition(const Expr* expression);
  Value* hasLeft(Exits exits);

  FunctionBuilder& b;
  ReturnSlot slot;
  OpenMPLowering openMP;
  Jumps jumps;
  Value *broke = nullptr, *continued = nullptr; // flags of the innermost loop or switch
  unsigned depth = 0;
};

Value* StatementLowering::condition(const Expr* expression) {
  Value* result = nullptr;
  b.scopes.inFullExpression([&] { result = lowerCondition(b, expression); });
  return result;
}

Value* StatementLowering::evaluate(const Expr* expression) {
  Value* result = nullptr;
  b.scopes.inFullExpression([&] { result = lowerValue(b, expression); });
  return result;
}

Value* StatementLowering::hasLeft(Exits exits) {
  Value* left = b.boolean(false);
  for (const auto& [exit, flag] : {std::pair(Returns, slot.isSet), {Breaks, broke}, {Continues, continued}})
    if ((exits & exit) != 0) left = b.either(left, b.load(flag, Scalar::Bool));
  return (exits & Goes) != 0 ? b.either(left, jumps.isJumping()) : left;
}

Exits StatementLowering::lowerScoped(const Stmt* statement) {
  Exits exits = 0;
  if (statement) b.scopes.inBlock([&] { exits = lowerStatement(statement); });
  return exits;
}

Exits StatementLowering::lowerStatement(const Stmt* statement) {
  if (!statement) return 0;
  b.at(statement->getBeginLoc());
  const llvm::SaveAndRestore nesting(depth, depth + 1);
  if (depth > deepestStatement) {
    b.unsupported("statements nested more than " + llvm::Twine(deepestStatement) + " deep", "flatten them");
    return 0;
  }
  if (const auto* expression = dyn_cast<Expr>(statement)) {
    b.scopes.inFullExpression([&] { lowerDiscarded(b, expression); });
    return 0;
  }
  if (const auto* directive = dyn_cast<OMPExecutableDirective>(statement)) {
    openMP.lower(directive);
    return 0;
  }
  Exits exits = 0;
  switch (statement->getStmtClass()) {
  case Stmt::NullStmtClass: break;
  case Stmt::CompoundStmtClass:
    b.scopes.inBlock(
        [&] { exits = lowerBlock(llvm::SmallVector<const Stmt*>(cast<CompoundStmt>(statement)->body())); });
    if ((exits & Goes) != 0 && !jumpsOutOf(statement)) exits &= ~Goes;
    break;
  case Stmt::DeclStmtClass:
    for (const Decl* each : cast<DeclStmt>(statement)->decls())
      if (const auto* variable = dyn_cast<VarDecl>(each)) declareVariable(b, variable, slot);
      else if (const auto* alias = dyn_cast<TypedefNameDecl>(each)) bindArrayLengths(b, alias->getUnderlyingType());
    break;
  case Stmt::AttributedStmtClass: return lowerStatement(cast<AttributedStmt>(statement)->getSubStmt());
  case Stmt::LabelStmtClass: return lowerStatement(cast<LabelStmt>(statement)->getSubStmt());
  case Stmt::IfStmtClass: b.scopes.inBlock([&] { exits = lowerIf(cast<IfStmt>(statement)); }); break;
  case Stmt::SwitchStmtClass: b.scopes.inBlock([&] { exits = lowerSwitch(cast<SwitchStmt>(statement)); }); break;
  case Stmt::ForStmtClass:
  case Stmt::WhileStmtClass:
  case Stmt::DoStmtClass:
  case Stmt::CXXForRangeStmtClass: b.scopes.inBlock([&] { exits = lowerLoop(statement); }); break;
  case Stmt::ReturnStmtClass: return lowerReturn(cast<ReturnStmt>(statement));
  case Stmt::BreakStmtClass: b.store(broke, b.boolean(true)); return Breaks | Always;
  case Stmt::ContinueStmtClass: b.store(continued, b.boolean(true)); return Continues | Always;
  case Stmt::CXXTryStmtClass:
    // The standard library's handlers only tidy up and rethrow.
    if (isStandard(b.decl)) return lowerStatement(cast<CXXTryStmt>(statement)->getTryBlock());
    b.scopes.inBlock([&] {
      lowerTry(b, cast<CXXTryStmt>(statement), [&](const Stmt* part) { exits |= lowerScoped(part) & ~Always; });
    });
    break;
  case Stmt::GotoStmtClass: jumps.jump(cast<GotoStmt>(statement)); return Goes | Always;
  case Stmt::GCCAsmStmtClass:
    b.unsupported("inline assembly", "put it in a function with an SG_PULLBACK_OF rule");
    break;
  case Stmt::CaseStmtClass:
  case Stmt::DefaultStmtClass:
    b.unsupported("a case label inside a nested statement", "move it up to the switch");
    break;
  default: b.unsupported(llvm::Twine("this statement (") + statement->getStmtClassName() + ")", "write it another way");
  }
  return exits;
}

Exits StatementLowering::lowerBlock(llvm::SmallVector<const Stmt*> items) {
  Exits exits = 0;
  jumps.withLabelsOf(items, [&] { exits = lowerSequence(items); });
  return exits;
}

// Statements after a possible exit go under `if (!left)`. Those ifs follow one another, so that many exits do not
// nest deeply, unless an object declared in one must outlive it.
Exits StatementLowering::lowerSequence(llvm::MutableArrayRef<const Stmt*> rest, Exits exits) {
  const auto hasLabel = [&] { return llvm::any_of(rest, llvm::IsaPred<LabelStmt>); };
  const auto lowerUpToExit = [&] {
    Exits found = 0;
    for (; found == 0 && !rest.empty() && !isa<LabelStmt>(rest.front()); rest = rest.drop_front())
      found = lowerStatement(rest.front());
    if ((found & Always) != 0 && hasLabel()) found &= ~Always;
    if ((found & Always) != 0) rest = {};
    exits |= found;
  };
  while (!rest.empty()) {
    if (const auto* label = dyn_cast<LabelStmt>(rest.front())) {
      if (hasJumpTo(label, rest)) return lowerFromLabel(rest, exits);
      if ((exits & Goes) != 0) jumps.land(label);
      rest.front() = label->getSubStmt();
    } else if (exits == 0) {
      lowerUpToExit();
    } else {
      // No goto may pass the declaration of an object that needs destroying.
      b.onlyIf(b.invert(hasLeft(exits)), [&] {
        b.scopes.inBlock(
            [&] {
              lowerUpToExit();
              if (rest.empty() || b.scopes.innermost().cleanups.empty()) return;
              if (hasLabel()) return b.scopes.inBlock([&] { exits |= lowerSequence(std::exchange(rest, {}), exits); });
              b.onlyIf(b.invert(hasLeft(exits)),
                       [&] { b.scopes.inBlock([&] { exits |= lowerSequence(std::exchange(rest, {})); }); });
            },
            b.scopes.innermost().storage);
      });
    }
  }
  return exits;
}

// A goto that goes back makes a loop of all that follows its label.
Exits StatementLowering::lowerFromLabel(llvm::MutableArrayRef<const Stmt*> rest, Exits exits) {
  const auto* label = cast<LabelStmt>(rest.front());
  rest.front() = label->getSubStmt();
  While* loop = b.create<While>({});
  b.within(b.module.addBlock(loop), [&] {
    jumps.land(label);
    b.scopes.inBlock([&] { exits = lowerSequence(rest, exits); });
    loop->body()->yields = {jumps.isJumpingTo(label)};
  });
  return exits & ~Always;
}

Exits StatementLowering::lowerReturn(const ReturnStmt* statement) {
  const Expr* result = statement->getRetValue();
  const VarDecl* named = statement->getNRVOCandidate();
  if (result && !(named && b.names.variables.lookup(named) == slot.place))
    b.scopes.inFullExpression(
        [&] { slot.place ? initialize(b, slot.place, b.decl->getReturnType(), result) : lowerDiscarded(b, result); });
  b.store(slot.isSet, b.boolean(true));
  return Returns | Always;
}

Exits StatementLowering::lowerIf(const IfStmt* statement) {
  if (statement->isConsteval())
    return lowerScoped(statement->isNegatedConsteval() ? statement->getThen() : statement->getElse());
  lowerStatement(statement->getInit());
  if (const VarDecl* variable = statement->getConditionVariable()) declareVariable(b, variable, slot);
  if (statement->isConstexpr()) return lowerScoped(statement->getNondiscardedCase(b.ast).value_or(nullptr));
  Value* test = condition(statement->getCond());
  if (test->integer()) return lowerScoped(test->integer() != 0 ? statement->getThen() : statement->getElse());
  const If* op = b.createIf(test);
  Exits first = 0, second = 0;
  b.within(op->blocks[0], [&] { first = lowerScoped(statement->getThen()); });
  b.within(op->blocks[1], [&] { second = lowerScoped(statement->getElse()); });
  return ((first | second) & ~Always) | (first & second & Always);
}

// Each run of statements between labels goes under `if (entered && !left)`.
Exits StatementLowering::lowerSwitch(const SwitchStmt* statement) {
  if (const auto* marker = dyn_cast<CallExpr>(statement->getCond()->IgnoreImplicit());
      marker && marker->getDirectCallee() && isRuntime(marker->getDirectCallee()) &&
      simpleName(marker->getDirectCallee()) == "checkpoint_marker") {
    const Stmt* loop = cast<DefaultStmt>(statement->getBody())->getSubStmt();
    if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(loop)) return lowerLoop(loop, evaluate(marker->getArg(0)));
    b.unit.diagnostics.error(b.location, "SG_CHECKPOINT must stand just before a loop");
    return lowerScoped(loop);
  }
  lowerStatement(statement->getInit());
  if (const VarDecl* variable = statement->getConditionVariable()) declareVariable(b, variable, slot);
  Value* key = evaluate(statement->getCond());
  const auto matches = [&](const CaseStmt* label) {
    const auto bound = [&](const Expr* e) {
      return b.integer(key->type,
                       static_cast<std::int64_t>(e->EvaluateKnownConstInt(b.ast).extOrTrunc(64).getZExtValue()));
    };
    if (!label->getRHS()) return b.eq(key, bound(label->getLHS()));
    return b.both(b.le(bound(label->getLHS()), key), b.le(key, bound(label->getRHS())));
  };
  Value* anyCase = b.boolean(false);
  for (const SwitchCase* label = statement->getSwitchCaseList(); label; label = label->getNextSwitchCase())
    if (const auto* each = dyn_cast<CaseStmt>(label)) anyCase = b.either(anyCase, matches(each));

  llvm::SmallVector<const Stmt*> items{statement->getBody()};
  if (const auto* compound = dyn_cast<CompoundStmt>(items[0]))
    items.assign(compound->body_begin(), compound->body_end());
  const llvm::SaveAndRestore breakFlag(broke, b.scopes.makeFlag("broke"));
  Value* entered = b.boolean(false);
  Exits exits = 0, fallsWith = 0;
  for (auto* first = items.begin(); first != items.end();) {
    while (const auto* label = dyn_cast<SwitchCase>(*first)) {
      entered = b.either(entered, isa<CaseStmt>(label) ? matches(cast<CaseStmt>(label)) : b.invert(anyCase));
      *first = label->getSubStmt();
    }
    auto* last = std::find_if(first + 1, items.end(), llvm::IsaPred<SwitchCase>);
    Value* runs = b.both(entered, b.invert(hasLeft(fallsWith)));
    Exits found = 0;
    b.within(b.createIf(runs)->body(),
             [&] { b.scopes.inBlock([&] { found = lowerBlock({first, last}); }, b.scopes.innermost().storage); });
    exits |= found;
    fallsWith = (found & Always) != 0 ? 0 : fallsWith | found;
    if ((found & Always) != 0) entered = b.boolean(false);
    first = last;
  }
  return exits & (Continues | Returns | Goes);
}

// loop { again = test; if (again) { body; if (!left) step }; yield again && !left }
Exits StatementLowering::lowerLoop(const Stmt* statement, Value* checkpointBudget) {
  const LoopParts parts = partsOf(statement);
  for (const Stmt* each : parts.setUp) lowerStatement(each);
  b.at(statement->getBeginLoc());
  While* loop = b.create<While>({});
  openMP.markLoop(statement, loop);
  Exits exits = 0;
  const auto lowerIteration = [&] {
    const llvm::SaveAndRestore breakFlag(broke, b.scopes.makeFlag("broke")),
        continueFlag(continued, b.scopes.makeFlag("continued"));
    const auto goesOn = [&] { return b.invert(hasLeft(exits & (Breaks | Returns | Goes))); };
    const auto lowerBody = [&] {
      if (checkpointBudget) b.create<Checkpoint>(checkpointBudget)->location = loop->location;
      openMP.lowerIteration(statement, [&] { exits = lowerScoped(parts.body); });
    };
    if (isa<DoStmt>(statement)) {
      lowerBody();
      loop->body()->yields = {
          b.choose(goesOn(), [&](bool on) { return on ? condition(parts.test) : b.boolean(false); })};
      return;
    }
    if (parts.testVariable) declareVariable(b, parts.testVariable, slot);
    Value* test = parts.test ? condition(parts.test) : b.boolean(true);
    b.onlyIf(test, [&] {
      b.scopes.inBlock([&] {
        if (parts.element) declareVariable(b, parts.element, slot);
        lowerBody();
      });
      b.onlyIf(goesOn(), [&] { lowerStatement(parts.step); });
    });
    loop->body()->yields = {b.both(test, goesOn())};
  };
  b.within(b.module.addBlock(loop), [&] { b.scopes.inBlock(lowerIteration); });
  return exits & (Returns | Goes);
}

} // namespace

void lowerFunctionBody(FunctionBuilder& b, const Stmt* body, const ReturnSlot& result) {
  StatementLowering(b, result).lowerScoped(body);
}

Value* lowerStatementExpression(FunctionBuilder& b, const StmtExpr* expression) {
  const bool givesValue = !expression->getType()->isVoidType();
  const auto leaves = [](const auto& self, const Stmt* statement) -> bool {
    return statement && (isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement) ||
                         llvm::any_of(statement->children(), [&](const Stmt* child) { return self(self, child); }));
  };
  if (leaves(leaves, expression->getSubStmt()))
    return b.unsupported("a statement expression with an early exit", "use a function",
                         b.unit.passedAs(expression->getType()));
  Value* result = nullptr;
  b.scopes.inBlock([&] {
    StatementLowering statements(b, {});
    for (const Stmt* each : expression->getSubStmt()->body())
      if (givesValue && each == expression->getSubStmt()->body_back())
        result = lowerValue(b, cast<ValueStmt>(each)->getExprStmt());
      else statements.lowerStatement(each);
  });
  return result;
}

} // namespace sgc
