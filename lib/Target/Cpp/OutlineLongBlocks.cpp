#include "Target/Cpp/OutlineLongBlocks.h"

#include "Target/Cuda/Launch.h"
#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {
namespace {

// About how many statements the op adds to the C++ function that it is in.
std::size_t lengthOf(const Op* op) {
  if (op->is<Outlined, Stage>()) return 1;
  std::size_t length = std::max({std::size_t{1}, op->results.size(), op->operands.size() / 2});
  for (const Block* block : op->blocks)
    for (const Op* nested : block->ops) length += lengthOf(nested);
  return length;
}

// A loop that the C++ compiler could vectorise has more to lose.
bool isLong(const Block* block, std::size_t longest) {
  std::size_t length = 0;
  for (const Op* op : block->ops) length += lengthOf(op);
  const For* loop = block->parent ? block->parent->as<For>() : nullptr;
  return length > (loop && loop->independent ? 4 : 1) * longest;
}

// Whether it lasts to the end of its block, or leaves the function that it is in.
bool cannotBeOutlined(const Op* op) {
  if (endsWithBlock(op) || op->is<Guard, Bail, Launch, VectorWidth>() || op->effects().neverReturns) return true;
  return !op->is<Stage>() && llvm::any_of(op->blocks, containsOp<Bail>);
}

void cutIntoParts(Module& module, Block* block, std::size_t longestPart) {
  std::ranges::stable_partition(block->ops, [](const Op* op) { return endsWithBlock(op) && op->operands.empty(); });
  Builder b(module, block);
  std::vector<Op*> run;
  std::size_t length = 0;
  const auto endRun = [&] {
    Block* target = block;
    if (std::exchange(length, 0) > longestPart / 6) {
      b.location = run.front()->location;
      target = module.addBlock(b.create<Outlined>({}));
    }
    for (Op* op : std::exchange(run, {})) target->append(op);
  };
  for (Op* op : std::exchange(block->ops, {})) {
    const bool stays = cannotBeOutlined(op);
    if (stays || length + lengthOf(op) > longestPart) endRun();
    if (stays) block->append(op);
    else run.push_back(op), length += lengthOf(op);
  }
  endRun();
}

// A scalar takes less memory than a tile of it, so each part makes its own tile.
void repeatSplats(Module& module, Block* block) {
  for (const Op* part : block->ops) {
    if (!part->is<Outlined>()) continue;
    Builder b(module, nullptr, part->location);
    llvm::MapVector<const Splat*, llvm::SmallVector<Value**>> uses;
    forEachUse(part->body(), [&](Value*& use, const Block*) {
      if (use->definedBy<Splat>() && !isInside(use, part)) uses[use->definedBy<Splat>()].push_back(&use);
    });
    b.atStartOf(part->body(), [&] {
      for (const auto& [splat, places] : uses) {
        Value* copy = b.createLike(splat, splat->operands)->result();
        for (Value** place : places) *place = copy;
      }
    });
  }
}

// Has each part yield the values that are used after it.
void yieldLaterUses(Module& module, Block* block) {
  llvm::DenseMap<const Value*, Value*> results;
  forEachUse(block, [&](Value*& use, const Block* user) {
    Op* part = use->op ? use->op->parent->parent : nullptr;
    if (!part || part->parent != block || !part->is<Outlined>() || isInside(user, part)) return;
    Value*& result = results[use];
    if (!result) {
      part->body()->yields.push_back(use);
      result = module.addResult(part, use->type, use->name);
    }
    use = result;
  });
}

bool outlineWithin(Module& module, Block* block, std::size_t longest) {
  bool changed = false;
  for (const Op* op : block->ops)
    for (Block* nested : op->blocks) changed |= outlineWithin(module, nested, longest);
  if (!isLong(block, longest)) return changed;
  cutIntoParts(module, block, longest / 3);
  repeatSplats(module, block);
  yieldLaterUses(module, block);
  return true;
}

} // namespace

bool outlineLongBlocks(Module& module, Function& function, std::size_t longest) {
  return outlineWithin(module, function.body, longest);
}

bool isInLongBlock(const Op* op) {
  const Op* outer = op->parent->parent;
  return outer && (outer->is<Outlined>() || (outer->is<If>() && isInLongBlock(outer)));
}

} // namespace sgc
