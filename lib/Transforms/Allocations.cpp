// Moves memory off the heap and out of loops.
#include "Analysis/Aliasing.h"
#include "Transforms/Transforms.h"

namespace sgc {
namespace {

constexpr std::int64_t largestLocal = 512;

bool scopeWithin(Block* block, llvm::function_ref<bool(const Op*)> mayDrop) {
  bool changed = false;
  for (Op* op : std::vector(block->ops)) {
    for (Block* nested : op->blocks) changed |= scopeWithin(nested, mayDrop);
    Op* allocation = op->is(Kind::Delete) ? op->address()->definedBy(Kind::New) : nullptr;
    if (!allocation || allocation->parent != block || !mayDrop(op)) continue;
    allocation->kind = Kind::Scratch;
    std::erase(block->ops, op);
    changed = true;
  }
  return changed;
}

// Small arrays of a known length, which may then be promoted.
bool makeLocals(Function& function) {
  bool changed = false;
  walk(function.body, [&](Op* op) {
    const auto count = op->is(Kind::Scratch) ? op->operands[0]->integer() : std::nullopt;
    if (!count || *count <= 0 || *count > largestLocal / op->imm) return;
    op->kind = Kind::Local;
    op->imm *= *count;
    op->operands.clear();
    changed = true;
  });
  return changed;
}

// Moves the allocations of `block`'s nested blocks in front of the ops that hold them.
void hoistLocalsWithin(Builder& b, Block* block) {
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) {
      hoistLocalsWithin(b, nested);
      // A checkpointed loop would count them as its state.
      const auto isMarker = [](const Op* inner) { return inner->is(Kind::Checkpoint); };
      if (op->is(Kind::Stage) || (op->isLoop() && anyOp(nested, isMarker))) continue;
      std::erase_if(nested->ops, [&](Op* inner) {
        const bool isSameEachPass =
            inner->is(Kind::Scratch) && op->is(Kind::For) && !isInside(inner->operands[0], op) && !mayThrow(op);
        if ((!inner->is(Kind::Local) && !isSameEachPass) || inner->has(Flag::Zeroed)) return false;
        if (isSameEachPass) inner->operands[0] = b.select(b.isPositive(op->operands[0]), inner->operands[0], b.size(0));
        block->append(inner);
        return true;
      });
    }
    block->append(op);
  });
}

} // namespace

bool scopeAllocations(Module& /*module*/, Function& function) {
  // An exception passes over the delete, and other code may then free whatever it can reach.
  std::optional<Aliasing> aliasing;
  const bool freesWhenThrowing = mayFreeWhenThrowing(function.body);
  const bool scoped = scopeWithin(function.body, [&](const Op* release) {
    const Value* memory = release->address();
    const std::vector<Op*>& ops = release->parent->ops;
    if (!freesWhenThrowing && (memory->op->has(Flag::Confined) ||
                               std::none_of(llvm::find(ops, memory->op), llvm::find(ops, release), mayThrow)))
      return true;
    const auto alsoFrees = [&](const Op* op) {
      return op != release && op->is(Kind::Delete) && op->address() == memory;
    };
    if (!aliasing) aliasing.emplace(function);
    return aliasing->isPrivate(memory) && !anyOp(release->parent, alsoFrees);
  });
  return makeLocals(function) || scoped;
}

bool hoistLocals(Module& module, Function& function) {
  Builder b(module, function.body);
  hoistLocalsWithin(b, function.body);
  return true;
}

} // namespace sgc
