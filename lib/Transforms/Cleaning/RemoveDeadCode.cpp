// Marks what effects need, starting from nothing, so that a value which only feeds itself around a loop goes too.
#include "Analysis/Aliasing.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

class Liveness {
public:
  explicit Liveness(Function& function) : aliasing(function) {
    walk(function.body, [&](Op* op) {
      const Values roots = llvm::map_to_vector<4>(op->writtenPointers(), rootOf);
      if (op->effect() == Effect::Ordered ||
          !llvm::all_of(roots, [&](Value* root) { return aliasing.isPrivate(root); }))
        return opsToVisit.push_back(op);
      for (const Value* root : roots) writers[root].push_back(op);
    });
    llvm::append_range(valuesToVisit, function.body->yields);
    while (!opsToVisit.empty() || !valuesToVisit.empty()) {
      if (opsToVisit.empty()) need(valuesToVisit.pop_back_val());
      else need(opsToVisit.pop_back_val());
    }
  }

  bool isLive(const Op* op) const { return ops.contains(op); }
  bool isLive(const Value* value) const { return values.contains(value); }

private:
  void read(Value* pointer) {
    if (const auto found = writers.find(rootOf(pointer)); found != writers.end())
      llvm::append_range(opsToVisit, std::exchange(found->second, {}));
  }

  void need(Op* op) {
    if (!ops.insert(op).second) return;
    if (op->parent && op->parent->parent) opsToVisit.push_back(op->parent->parent);
    if (const Loop* loop = op->as<Loop>()) valuesToVisit.push_back(loop->decision());
    else llvm::append_range(valuesToVisit, op->operands);
    if (op->is<Stage>())
      for (const Block* body : op->blocks) llvm::append_range(valuesToVisit, body->yields);
    for (Value* pointer : op->readPointers()) read(pointer);
  }

  void need(Value* value) {
    if (value->isConstant() || !values.insert(value).second) return;
    Op* op = value->op ? value->op : value->owner->parent;
    if (!op) return;
    opsToVisit.push_back(op);
    const llvm::ArrayRef<Value*> siblings = value->op
                                                ? llvm::ArrayRef<Value*>(op->results)
                                                : llvm::ArrayRef(value->owner->arguments).take_back(op->results.size());
    if (op->effect() != Effect::Nested) return;
    const auto k = static_cast<unsigned>(llvm::find(siblings, value) - siblings.begin());
    if (k == siblings.size()) return;
    if (const Loop* loop = op->as<Loop>()) valuesToVisit.append({loop->carried(k), loop->initial(k), loop->next(k)});
    else valuesToVisit.append({op->blocks[0]->yields[k], op->blocks[1]->yields[k]});
  }

  Aliasing aliasing;
  llvm::DenseMap<const Value*, std::vector<Op*>> writers; // of memory that nothing is known to read yet
  llvm::DenseSet<const Op*> ops;
  llvm::DenseSet<const Value*> values;
  llvm::SmallVector<Op*> opsToVisit;
  llvm::SmallVector<Value*> valuesToVisit;
};

// Removes the writes to a block's own memory that come after its last read.
bool dropLateWrites(Block* block, const Aliasing& aliasing) {
  llvm::DenseSet<const Value*> read;
  bool changed = false;
  const auto dropWithin = [&](const auto& self, Op* op) -> bool {
    for (Block* nested : op->blocks) std::erase_if(nested->ops, [&](Op* inner) { return self(self, inner); });
    if (!op->is<ScalarWrite>()) return false;
    const Value* root = rootOf(op->as<ScalarWrite>()->address());
    const bool endsHere = root->block() == block && endsWithBlock(root->op);
    const bool isLate = endsHere && aliasing.isPrivate(root) && !read.contains(root);
    changed |= isLate;
    return isLate;
  };
  const auto noteReads = [&](const Op* op) {
    for (Value* pointer : op->readPointers()) read.insert(rootOf(pointer));
  };
  for (std::size_t position = block->ops.size(); position-- > 0;) {
    Op* op = block->ops[position];
    noteReads(op);
    for (const Block* nested : op->blocks) walk(nested, noteReads);
    if (dropWithin(dropWithin, op)) block->ops.erase(block->ops.begin() + static_cast<std::ptrdiff_t>(position));
  }
  return changed;
}

bool sweep(Block* block, const Liveness& liveness) {
  bool changed = std::erase_if(block->ops, [&](const Op* op) { return !liveness.isLive(op); }) > 0;
  for (Op* op : block->ops) {
    for (Block* nested : op->blocks) changed |= sweep(nested, liveness);
    for (unsigned k = op->effect() == Effect::Nested ? op->results.size() : 0; k-- > 0;) {
      Loop* loop = op->as<Loop>();
      if (liveness.isLive(loop ? loop->carried(k) : op->results[k])) continue;
      changed = true;
      if (loop) {
        loop->removeCarried(k);
        continue;
      }
      op->results.erase(op->results.begin() + k);
      for (Block* arm : op->blocks) arm->yields.erase(arm->yields.begin() + k);
    }
  }
  return changed;
}

} // namespace

bool removeLateWrites(Module& /*module*/, Function& function) {
  const Aliasing aliasing(function);
  bool changed = false;
  walk(function.body, [&](const Op* op) {
    if (op->is<Stage>())
      for (Block* body : op->blocks) changed |= dropLateWrites(body, aliasing);
  });
  return changed;
}

bool removeDeadCode(Module& /*module*/, Function& function) { return sweep(function.body, Liveness(function)); }

} // namespace sgc
