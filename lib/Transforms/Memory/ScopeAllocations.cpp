// Moves memory off the heap.
#include "Analysis/Aliasing.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

constexpr std::int64_t largestLocal = 512;

bool scopeWithin(Block* block, llvm::function_ref<bool(const Delete*)> mayDrop) {
  bool changed = false;
  for (Op* op : std::vector(block->ops)) {
    for (Block* nested : op->blocks) changed |= scopeWithin(nested, mayDrop);
    const Delete* release = op->as<Delete>();
    Allocate* allocation = release ? release->address()->definedBy<Allocate>() : nullptr;
    if (!isOnHeap(allocation) || allocation->parent != block || !mayDrop(release)) continue;
    allocation->region = Region::block;
    std::erase(block->ops, op);
    changed = true;
  }
  return changed;
}

// Small arrays of a known length, which may then be promoted.
bool makeLocals(Function& function) {
  bool changed = false;
  walkEach<Allocate>(function.body, [&](Allocate* op) {
    const auto count = op->region == Region::block && op->count() ? op->count()->integer() : std::nullopt;
    if (!count || *count <= 0 || *count > largestLocal / op->size) return;
    op->size *= *count;
    op->operands.clear();
    changed = true;
  });
  return changed;
}

} // namespace

bool scopeAllocations(Module& /*module*/, Function& function) {
  // An exception passes over the delete, and other code may then free whatever it can reach.
  std::optional<Aliasing> aliasing;
  const bool freesWhenThrowing = mayFreeWhenThrowing(function.body);
  const bool scoped = scopeWithin(function.body, [&](const Delete* release) {
    const Value* memory = release->address();
    const std::vector<Op*>& ops = release->parent->ops;
    if (!freesWhenThrowing && (memory->definedBy<Allocate>()->confined ||
                               std::none_of(llvm::find(ops, memory->op), llvm::find(ops, release), mayThrow)))
      return true;
    const auto alsoFrees = [&](const Op* op) {
      return op != release && op->is<Delete>() && op->as<Delete>()->address() == memory;
    };
    if (!aliasing) aliasing.emplace(function);
    return aliasing->isPrivate(memory) && !anyOp(release->parent, alsoFrees);
  });
  return makeLocals(function) || scoped;
}

} // namespace sgc
