#include "Transforms/Passes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <map>

namespace sgc {
namespace {

class Promoter {
public:
  Promoter(Module& module, Function& function) : b(module, function.body), function(function) {}

  bool run() {
    findCandidates();
    if (locals.empty()) return false;
    findWrites(function.body);
    promote(function.body);
    return true;
  }

private:
  struct Slot {
    Type type;
    Value* current = nullptr;
    llvm::StringRef name = {};
  };
  using Slots = llvm::SmallSetVector<Slot*, 4>;

  void reject(Value* pointer) {
    if (pointer->type.isPointer()) locals.erase(splitOffset(pointer).first);
  }

  static bool isPlainAccess(const Op* op) {
    return op->is<Load>() || (op->is<ScalarWrite>() && !op->as<ScalarWrite>()->mask());
  }

  void noteAccess(const ScalarAccess* op) {
    const auto [base, offset] = splitOffset(op->address());
    const auto local = locals.find(base);
    if (local == locals.end()) return;
    const Type type = op->type();
    auto& slots = local->second;
    const auto slot = slots.try_emplace(offset, Slot{type}).first;
    const bool overlaps =
        (slot != slots.begin() && std::prev(slot)->first + std::prev(slot)->second.type.size() > offset) ||
        (std::next(slot) != slots.end() && std::next(slot)->first < offset + type.size());
    // A body that writes its caller's variable must stay visible, to be reported.
    const bool leavesBody = !op->is<Load>() && enclosingStage(op->parent) != enclosingStage(base->block());
    if (overlaps || leavesBody || slot->second.type != type || type.lanes) locals.erase(local);
  }

  void findCandidates() {
    walk(function.body, [&](const Op* op) {
      if (op->is<Allocate>() && localAt(op->result())) locals[op->result()];
      const bool isConstantStep = op->is<AddressOp>() && splitOffset(op->result()).first != op->result();
      if (isPlainAccess(op)) noteAccess(op->as<ScalarAccess>());
      for (Value* operand : llvm::drop_begin(op->operands, isPlainAccess(op) || isConstantStep ? 1 : 0))
        reject(operand);
    });
    walk(function.body, [&](const Op* op) {
      for (const Block* block : op->blocks)
        for (Value* yield : block->yields) reject(yield);
    });
    for (Value* yield : function.body->yields) reject(yield);
    // Before any load is replaced: what an address resolves to then is for the next round.
    walk(function.body, [&](const Op* op) {
      if (!isPlainAccess(op) && !op->is<AddressOp>()) return;
      const auto [base, offset] = splitOffset(op->operands[0]);
      if (const auto local = locals.find(base); local != locals.end())
        accesses[op] = op->is<AddressOp>() ? nullptr : &local->second.at(offset);
    });
  }

  // The slots that a block writes and that outlive it.
  Slots findWrites(const Block* block) {
    Slots found;
    for (const Op* op : block->ops) {
      if (Slot* slot = op->is<Load>() ? nullptr : accesses.lookup(op)) found.insert(slot);
      Slots nested;
      for (const Block* inner : op->blocks) nested.set_union(findWrites(inner));
      found.set_union(nested);
      if (!nested.empty()) written[op] = nested.takeVector();
    }
    llvm::SmallPtrSet<Slot*, 8> own;
    for (const Op* op : block->ops)
      if (const auto local = op->is<Allocate>() ? locals.find(op->result()) : locals.end(); local != locals.end())
        for (auto& [offset, slot] : local->second) own.insert(&slot);
    found.remove_if([&](Slot* slot) { return own.contains(slot); });
    return found;
  }

  void promoteIf(Op* op, llvm::ArrayRef<Slot*> slots) {
    const auto before = llvm::to_vector(llvm::map_range(slots, [](const Slot* slot) { return slot->current; }));
    for (Block* arm : op->blocks) {
      promote(arm);
      for (const auto [slot, old] : llvm::zip(slots, before)) arm->yields.push_back(std::exchange(slot->current, old));
    }
    for (Slot* slot : slots) slot->current = b.module.addResult(op, slot->type, slot->name);
  }

  void promoteLoop(Loop* op, llvm::ArrayRef<Slot*> slots) {
    const unsigned first = op->results.size();
    for (Slot* slot : slots) slot->current = op->carried(op->addCarried(b.module, slot->current, slot->name));
    promote(op->body());
    for (const auto [k, slot] : llvm::enumerate(slots))
      op->next(first + k) = std::exchange(slot->current, op->results[first + k]);
  }

  // A vector's elements go by the vector's own name.
  llvm::StringRef nameOfSlot(const Allocate* local, std::int64_t offset) {
    const SourceType* type = local->result()->pointee;
    if (local->result()->name.empty() || !type || type->size == 0) return local->result()->name;
    SourceType::Path path = type->pathTo(offset % type->size);
    if (local->size > type->size) path[0].word = std::to_string(offset / type->size);
    if (path.back().word == "data") path.pop_back();
    return b.module.keep(nameAlong(local->result()->name, path));
  }

  void access(Op* op, Slot& slot) {
    if (op->is<Load>()) {
      op->result()->replacement = slot.current;
      slot.current->nameIfUnnamed(op->result()->name);
      return;
    }
    Value* stored = op->as<ScalarWrite>()->value();
    slot.current = op->is<Store>() || slot.current->real() == 0.0 ? stored : b.add(slot.current, stored);
    slot.current->nameIfUnnamed(slot.name);
  }

  void promote(Block* block) {
    b.rewrite(block, [&](Op* op) {
      if (const auto local = op->is<Allocate>() ? locals.find(op->result()) : locals.end(); local != locals.end()) {
        for (auto& [offset, slot] : local->second)
          slot = {slot.type, b.zero(slot.type), nameOfSlot(op->as<Allocate>(), offset)};
        return;
      }
      if (const auto found = accesses.find(op); found != accesses.end()) {
        if (found->second) access(op, *found->second);
        return;
      }
      block->append(op);
      const llvm::SmallVector<Slot*, 4> slots = written.lookup(op);
      if (op->is<If>()) promoteIf(op, slots);
      else if (Loop* loop = op->as<Loop>()) promoteLoop(loop, slots);
      else
        for (Block* body : op->blocks) promote(body);
    });
  }

  Builder b;
  Function& function;
  llvm::DenseMap<const Value*, std::map<std::int64_t, Slot>> locals;
  llvm::DenseMap<const Op*, Slot*> accesses; // null for address arithmetic
  llvm::DenseMap<const Op*, llvm::SmallVector<Slot*, 4>> written;
};

} // namespace

bool promoteLocals(Module& module, Function& function) { return Promoter(module, function).run(); }

} // namespace sgc
