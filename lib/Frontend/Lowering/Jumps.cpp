#include "Frontend/Lowering/Jumps.h"

namespace sgc {
using namespace clang;

namespace {

bool anyStatement(const Stmt* statement, llvm::function_ref<bool(const Stmt*)> test) {
  return statement && !isa<Expr>(statement) &&
         (test(statement) ||
          llvm::any_of(statement->children(), [&](const Stmt* child) { return anyStatement(child, test); }));
}

const LabelStmt* targetOf(const Stmt* statement) {
  const auto* jump = dyn_cast<GotoStmt>(statement);
  return jump ? jump->getLabel()->getStmt() : nullptr;
}

} // namespace

void Jumps::withLabelsOf(ArrayRef<const Stmt*> statements, llvm::function_ref<void()> lower) {
  const std::size_t outer = reachable.size();
  for (const Stmt* each : statements)
    for (; const auto* label = dyn_cast<LabelStmt>(each); each = label->getSubStmt()) reachable.push_back(label);
  lower();
  reachable.resize(outer);
}

Value* Jumps::target() {
  if (place) return place;
  place = b.scopes.allocate(4, "label", &b.scopes.outermost());
  localAt(place)->zeroed = true;
  return place;
}

Value* Jumps::numberOf(const LabelStmt* label) {
  return b.integer(Scalar::U32, numbers.try_emplace(label, numbers.size() + 1).first->second);
}

void Jumps::jump(const GotoStmt* statement) {
  b.preferNative();
  if (!llvm::is_contained(reachable, targetOf(statement)))
    b.unsupported("a goto into another block", "move the label out of that block");
  b.store(target(), numberOf(targetOf(statement)));
}

void Jumps::land(const LabelStmt* label) {
  b.store(target(), b.select(isJumpingTo(label), b.zero(Scalar::U32), b.load(target(), Scalar::U32)));
}

bool hasJumpTo(const LabelStmt* label, ArrayRef<const Stmt*> statements) {
  return llvm::any_of(statements, [&](const Stmt* each) {
    return anyStatement(each, [&](const Stmt* inner) { return targetOf(inner) == label; });
  });
}

bool jumpsOutOf(const Stmt* statement) {
  return anyStatement(statement, [&](const Stmt* inner) {
    const Stmt* label = targetOf(inner);
    return label && !anyStatement(statement, [&](const Stmt* each) { return each == label; });
  });
}

} // namespace sgc
