#include "Target/Cuda/CutSteps.h"

#include "IR/Clone.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {
namespace {

constexpr std::int64_t wordSize = 8;

class StepCutter {
public:
  StepCutter(Module& module, const DeviceBody& body, Function& kernel)
      : b(module, kernel.body, body.stage->location), body(body), kernel(kernel), frame(kernel.body->arguments[1]) {}

  std::int64_t run(const TileProducts& products) {
    body.block()->arguments[0]->replacement = kernel.body->arguments[2];
    beginStep();
    for (Op* op : std::exchange(body.block()->ops, {})) products.contains(op) ? beginStep() : steps.back()->append(op);
    b.within(steps.back(), [&] {
      for (const auto [k, term] : llvm::enumerate(body.block()->yields)) b.accumulate(word(k), term);
    });
    resolveUses(kernel.body);
    for (Block* step : steps) takeFromEarlierSteps(step);
    for (const auto& [value, position] : carried) b.within(value->block(), [&] { b.store(word(position), value); });
    kernel.body->yields = {b.boolean(true)};
    return std::ssize(carried);
  }

private:
  void beginStep() { steps.push_back(b.createIf(b.eq(kernel.body->arguments[0], b.size(std::ssize(steps))))->body()); }
  Value* word(std::size_t position) { return b.field(frame, static_cast<std::int64_t>(position) * wordSize); }
  bool isOfAStep(const Value* value) const { return llvm::is_contained(steps, value->block()); }

  // Addresses and indices cost less to compute again than to keep in registers.
  bool isCheap(const Value* value, unsigned depth = 0) const {
    constexpr unsigned deepest = 6;
    if (!isOfAStep(value)) return true;
    return depth < deepest && !value->type.isReal() && value->op->is<AddressOp, Cast, Add, Mul>() &&
           llvm::all_of(value->op->operands, [&](const Value* x) { return isCheap(x, depth + 1); });
  }

  void takeFromEarlierSteps(Block* step) {
    Block* taken = b.module.addBlock(nullptr);
    Cloner copies(b.module);
    const auto take = [&](const auto& self, Value* value) -> Value* {
      if (!isOfAStep(value) || value->block() == step || copies[value] != value) return copies[value];
      if (isCheap(value)) {
        for (Value* operand : value->op->operands) self(self, operand);
        copies.clone(value->op, taken);
      } else {
        const std::size_t position =
            carried.try_emplace(value, body.block()->yields.size() + carried.size()).first->second;
        b.within(taken, [&] { copies.map(value, b.load(word(position), value->type)); });
      }
      return copies[value];
    };
    forEachUse(step, [&](Value*& use, Block*) { use = take(take, use); });
    step->take(step->ops.begin(), *taken);
  }

  Builder b;
  const DeviceBody& body;
  Function& kernel;
  Value* frame;
  llvm::SmallVector<Block*> steps;
  llvm::MapVector<Value*, std::size_t> carried;
};

} // namespace

std::int64_t cutIntoSteps(Module& module, const DeviceBody& body, const TileProducts& products, Function& kernel) {
  return StepCutter(module, body, kernel).run(products);
}

} // namespace sgc
