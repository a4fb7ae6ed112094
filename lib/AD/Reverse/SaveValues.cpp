#include "AD/Reverse/SaveValues.h"

#include "IR/Clone.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

constexpr std::size_t mostInOnePush = 16;

class BlockSaver {
public:
  BlockSaver(Module& module, Block* forward, Block* reverse, const Shadows& shadows, Reloading& reloading)
      : b(module, reverse), copies(module), forward(forward), reverse(reverse), shadows(shadows), reloading(reloading) {
  }

  // Returns what was saved.
  Values run() {
    forEachUse(reverse, [&](Value*& use, Block*) {
      if (use->block() == forward) needed.insert(use);
    });
    decide();
    std::vector<Op*> rest = std::exchange(reverse->ops, {});
    saveAndRestore();
    const auto provide = [&](Value*& use, Block*) { use = materialize(use); };
    for (Op* op : rest) {
      for (Value*& operand : op->operands) operand = materialize(operand);
      for (Block* nested : op->blocks) forEachUse(nested, provide);
      reverse->append(op);
    }
    for (Value*& yield : reverse->yields) yield = materialize(yield);
    return saved;
  }

private:
  // Recomputing a real may round differently, so whatever decides a branch or an address is never rederived from one.
  bool isCheap(const Op* op) const {
    if (op->is<Load>()) {
      const ScalarAccess* load = shadows.original(op->as<Load>());
      return isInLoop(op->parent) && reloading.isUnchanged(load, load->address());
    }
    if (!op->isPure() || op->is<Elements, Varying>()) return false;
    if (op->result()->type.isReal()) return isInLoop(op->parent) && !op->is<Math, Special, Div>();
    return llvm::none_of(op->operands, [](const Value* operand) { return operand->type.isReal(); });
  }

  void decide() {
    const bool hasIndex = forward->parent && forward->parent->is<For, Stage>();
    if (hasIndex) {
      copies.map(forward->arguments[0], reverse->arguments[0]);
      available.insert(forward->arguments[0]);
    }
    std::ptrdiff_t reals = 0;
    const auto saveIfNeeded = [&](Value* value) {
      // Reals first, which keeps them aligned once they are tiles.
      if (needed.contains(value) && available.insert(value).second)
        saved.insert(value->type.isReal() ? saved.begin() + reals++ : saved.end(), value);
    };
    llvm::for_each(forward->arguments, saveIfNeeded);
    for (const Op* op : forward->ops) {
      const auto isAvailable = [&](const Value* operand) {
        return operand->block() != forward || available.contains(operand);
      };
      if (llvm::all_of(op->operands, isAvailable) && isCheap(op)) available.insert(op->result());
      llvm::for_each(op->results, saveIfNeeded);
    }
  }

  void saveAndRestore() {

    llvm::SmallVector<Push*> pushes;
    b.within(forward, [&] {
      b.location = forward->parent ? forward->parent->location : nullptr;
      for (std::size_t first = 0; first < saved.size(); first += mostInOnePush)
        pushes.push_back(
            b.create<Push>(llvm::ArrayRef(saved).slice(first).take_front(mostInOnePush), {}, b.module.freshNumber()));
    });
    for (const Push* push : llvm::reverse(pushes)) {
      b.location = push->location;
      Op* pop = b.create<Pop>({}, {}, push->pair);
      for (const Value* value : push->operands) copies.map(value, b.module.addResult(pop, value->type, value->name));
    }
  }

  Value* materialize(Value* value) {
    if (value->block() != forward || copies[value] != value) return copies[value];
    for (Value* operand : value->op->operands) materialize(operand);
    if (const Load* load = value->definedBy<Load>())
      reloading.keep(shadows.original(load), shadows.original(load)->address());
    return copies.clone(value->op, reverse)->result();
  }

  Builder b;
  Cloner copies;
  Block *forward, *reverse;
  const Shadows& shadows;
  Reloading& reloading;
  llvm::DenseSet<const Value*> needed, available;
  Values saved;
};

void reportSaved(const Op* loop, const Values& saved, Diagnostics& diagnostics) {
  std::int64_t bytes = 0;
  llvm::SetVector<llvm::StringRef> names;
  for (const Value* value : saved) {
    bytes += value->type.size();
    if (!value->name.empty() && value->type.isReal()) names.insert(value->name);
  }
  diagnostics.remark(loop->location, "saves " + std::to_string(bytes) + (bytes == 1 ? " byte " : " bytes ") +
                                         (loop->is<Stage>() ? "an element" : "an iteration") +
                                         (names.empty() ? "" : ", for " + llvm::join(names, ", ")));
}

} // namespace

void saveForwardValues(Module& module, Block* block, const ForwardBlocks& forwardBlocks, const Shadows& shadows,
                       Reloading& reloading, Diagnostics& diagnostics) {
  // Inner blocks first: what they recompute needs more of the outer ones.
  for (const Op* op : block->ops)
    for (Block* nested : op->blocks) saveForwardValues(module, nested, forwardBlocks, shadows, reloading, diagnostics);
  Block* forward = forwardBlocks.lookup(block);
  if (!forward) return;
  const Values saved = BlockSaver(module, forward, block, shadows, reloading).run();
  if (!saved.empty() && forward->parent && repeats(forward->parent)) reportSaved(forward->parent, saved, diagnostics);
}

} // namespace sgc
