// An index such as that into a triangle, or into a row of its own length, cannot be checked by its ends. But the loops
// that check it may be the same for every element. Then a copy with nothing but the checks runs once, in front.
#include "Transforms/Loops/InspectNests.h"

#include "IR/Clone.h"

namespace sgc {
namespace {

// What differs within the nest from one iteration of the loop to another.
class Changing {
public:
  Changing(const BlockOp* loop, Op* nest, Aliasing& aliasing) : loop(loop), nest(nest), aliasing(aliasing) {
    do {
      changed = false;
      visit(nest);
    } while (changed);
  }

  bool contains(Value* value) const {
    value = resolved(value);
    return values.contains(value) || (isInside(value, loop) && !isInside(value, nest));
  }
  // Such an op cannot be in the copy.
  bool contains(const Op* op) const { return ops.contains(op); }

private:
  void mark(const Value* value, bool holds) { changed |= holds && values.insert(value).second; }

  bool differs(const Op* op) const {
    const auto changes = [&](Value* value) { return contains(value); };
    if (const Fail* failure = failureOf(op))
      return changes(op->as<If>()->condition()) ||
             llvm::any_of(failure->parent->ops, [&](Op* x) { return contains(x); });
    if (op->is<If, Loop>()) return changes(op->as<BlockOp>()->decision());
    if (llvm::any_of(op->operands, changes)) return true;
    return op->is<Load>() ? aliasing.mayClobber(loop, op->as<Load>()) : !op->is<Fail>() && !op->isPure();
  }

  void visit(const Op* op) {
    changed |= (differs(op) || (op != nest && contains(op->parent->parent) && !failureOf(op->parent->parent))) &&
               ops.insert(op).second;
    for (const Value* result : op->results) mark(result, contains(op));
    if (op->is<If, Loop>())
      op->forEachTransfer([&](const Value* from, const Value* to) { mark(to, contains(const_cast<Value*>(from))); });
    for (const Block* block : op->blocks)
      for (const Op* inner : block->ops) visit(inner);
  }

  const BlockOp* loop;
  const Op* nest;
  Aliasing& aliasing;
  llvm::DenseSet<const Value*> values;
  llvm::DenseSet<const Op*> ops;
  bool changed = false;
};

// Of a nest and its copy, leaves the checks that do not change only in the copy, and all else that changes only in the
// nest.
void share(Builder& b, const Op* original, const Op* copy, const Changing& changing) {
  for (const auto [from, to] : llvm::zip(original->blocks, copy->blocks)) {
    b.rewrite(to, [&, twins = from->ops.begin()](Op* op) mutable {
      const Op* twin = *twins++;
      if (changing.contains(twin)) {
        for (Value* result : op->results) result->replacement = b.zero(result->type);
        return;
      }
      if (!failureOf(twin)) share(b, twin, op, changing);
      b.block->append(op);
    });
    std::erase_if(from->ops, [&](const Op* op) { return failureOf(op) && !changing.contains(op); });
  }
}

} // namespace

bool inspectInFront(Builder& b, const BlockOp* loop, Op* nest, Aliasing& aliasing) {
  const auto holds = [&](llvm::function_ref<bool(Op*)> test) {
    return llvm::any_of(nest->blocks, [&](const Block* block) { return anyOp(block, test); });
  };
  if (!nest->is<If, Loop>() || !holds([](const Op* op) { return failureOf(op) != nullptr; })) return false;
  const Changing changing(loop, nest, aliasing);
  if (!holds([&](const Op* op) { return failureOf(op) && !changing.contains(op); })) return false;

  Cloner copies(b.module);
  const auto standIn = [&](Value*& use, Block* = nullptr) {
    use = resolved(use);
    if (!isInside(use, nest) && changing.contains(use)) copies.map(use, b.zero(use->type));
  };
  for (Value*& operand : nest->operands) standIn(operand);
  for (Block* block : nest->blocks) forEachUse(block, standIn);
  b.onlyIf(loop->is<While>() ? b.boolean(true) : b.isPositive(loop->decision()),
           [&] { share(b, nest, copies.clone(nest, b.block), changing); });
  return true;
}

} // namespace sgc
