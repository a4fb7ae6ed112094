#include "AD/Directions/UnguardProducts.h"

#include "IR/Clone.h"

#include <llvm/ADT/SetVector.h>

#include <limits>

namespace sgc {
namespace {

// A product of more might leave the range of a float for no reason.
constexpr std::size_t mostInOneTest = 4;

// The operand that decides whether the op must do more than its plain form, if the loop does not change it.
Value* guardOf(const Op* op, const For* loop) {
  if (op->is<Limit>()) return isInside(op->as<Limit>()->condition(), loop) ? nullptr : op->as<Limit>()->condition();
  if (!op->is<MulOrZero>()) return nullptr;
  const auto* found = llvm::find_if(op->operands, [&](const Value* factor) { return !isInside(factor, loop); });
  return found == op->operands.end() ? nullptr : *found;
}

// A product is finite and not zero only if all its factors are.
Value* buildNeedsGuards(Builder& b, llvm::ArrayRef<Value*> guards) {
  Value* needs = b.boolean(false);
  Values factors;
  for (Value* guard : guards)
    if (guard->type.isBool()) needs = b.either(needs, guard);
    else factors.push_back(b.cast(guard, Scalar::F64));
  for (std::size_t first = 0; first < factors.size(); first += mostInOneTest) {
    Value* product = b.real(Scalar::F64, 1);
    for (Value* factor : llvm::ArrayRef(factors).slice(first).take_front(mostInOneTest))
      product = b.mul(product, factor);
    Value* size = b.math(MathFunction::fabs, product);
    Value* isFinite = b.lt(size, b.real(Scalar::F64, std::numeric_limits<double>::infinity()));
    needs = b.either(needs, b.invert(b.both(b.isPositive(size), isFinite)));
  }
  return needs;
}

void appendUnguarded(Builder& b, const For* loop) {
  const For* copy = Cloner(b.module).clone(loop, b.block);
  b.rewrite(copy->body(), [&](Op* op) {
    if (!guardOf(op, copy)) b.block->append(op);
    else op->result()->replacement = op->is<Limit>() ? op->operands[0] : b.mul(op->operands[0], op->operands[1]);
  });
}

} // namespace

bool unguardProducts(Module& module, Function& function) {
  Builder b(module, nullptr);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    const For* loop = op->as<For>();
    const Stage* stage = enclosingStage(b.block); // whose tiles, if it is fused, have no guards anyway
    llvm::SetVector<Value*> guards;
    if (loop && loop->independent && loop->results.empty() && !(stage && stage->fused))
      for (const Op* each : loop->body()->ops)
        if (Value* guard = guardOf(each, loop)) guards.insert(guard);
    if (guards.empty()) return b.block->append(op);
    If* choice = b.createIf(buildNeedsGuards(b, guards.getArrayRef()));
    choice->shortcut = true;
    choice->blocks[0]->append(op);
    b.within(choice->blocks[1], [&] { appendUnguarded(b, loop); });
    changed = true;
  });
  return changed;
}

} // namespace sgc
