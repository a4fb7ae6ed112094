#include "AD/Reverse/SaveInMemory.h"

#include "Analysis/Precomputer.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

Loop* loopAround(const Op* op) {
  for (Op* outer = op->parent->parent; outer; outer = outer->parent->parent)
    if (outer->is<Loop>()) return outer->as<Loop>();
  return nullptr;
}

// The reverse sweep mirrors the forward one, so a pop is within as many loops as its push.
class MemorySaver {
public:
  MemorySaver(Module& module, Function& function) : b(module, nullptr), body(function.body) {}

  void save(Op* push, Op* pop) {
    const Loop* loop = loopAround(push);
    if (!loop) saveInLocals(push, pop);
    else if (loop->is<For>()) saveInArrays(push, pop);
    else saveInList(push, pop);
    for (Op* op : {push, pop}) std::erase(op->parent->ops, op);
  }

private:
  void before(const Op* op, llvm::function_ref<void()> fill) {
    Block made;
    b.location = op->location;
    b.within(&made, fill);
    op->parent->take(llvm::find(op->parent->ops, op), made);
  }

  Value* variable(std::int64_t size) {
    Value* place = nullptr;
    before(body->ops.front(), [&] { place = b.local(size)->result(); });
    return place;
  }

  // `placeOf` is asked in front of each of the two ops in turn.
  void transfer(const Op* push, const Op* pop, llvm::function_ref<Value*(const Op*, unsigned)> placeOf) {
    before(push, [&] {
      for (const auto [k, value] : llvm::enumerate(push->operands)) b.store(placeOf(push, k), value);
    });
    before(pop, [&] {
      for (const auto [k, value] : llvm::enumerate(pop->results))
        value->replacement = b.load(placeOf(pop, k), value->type);
    });
  }

  void saveInLocals(const Op* push, const Op* pop) {
    const auto places = llvm::map_to_vector(push->operands, [&](const Value* x) { return variable(x->type.size()); });
    transfer(push, pop, [&](const Op*, unsigned k) { return places[k]; });
  }

  // One array for each value serves as many loops as form a rectangle. The arrays are then saved in their turn.
  void saveInArrays(const Op* push, const Op* pop) {
    using Nest = llvm::SmallVector<For*>; // from the inside
    Nest forward{loopAround(push)->as<For>()}, backward{loopAround(pop)->as<For>()};
    const auto outerOf = [](const Nest& nest) {
      Op* outer = nest.back()->parent->parent;
      return outer ? outer->as<For>() : nullptr;
    };
    while (outerOf(forward) && outerOf(backward) &&
           llvm::all_of(forward, [&](const For* loop) { return precedes(resolved(loop->count()), outerOf(forward)); }))
      forward.push_back(outerOf(forward)), backward.push_back(outerOf(backward));

    Op *arrays = nullptr, *arraysAgain = nullptr;
    before(forward.back(), [&] {
      Value* count = b.size(1);
      for (const For* loop : forward) count = b.mul(count, resolved(loop->count()));
      arrays = b.create<Push>(llvm::map_to_vector(
          push->operands, [&](const Value* x) { return b.allocate(Region::tape, count, x->type.size())->result(); }));
    });
    before(backward.back(),
           [&] { arraysAgain = b.create<Pop>({}, llvm::SmallVector<Type>(push->operands.size(), Scalar::Ptr)); });
    transfer(push, pop, [&](const Op* op, unsigned k) {
      Value* position = b.size(0);
      for (const For* loop : llvm::reverse(op == push ? forward : backward))
        position = b.add(b.mul(position, resolved(loop->count())), loop->index());
      return b.index((op == push ? arrays->operands : arraysAgain->results)[k], position,
                     push->operands[k]->type.size());
    });
    save(arrays, arraysAgain);
  }

  // For a loop whose length is not known in front of it. A node starts with a pointer to the one before.
  void saveInList(const Op* push, const Op* pop) {
    constexpr std::int64_t slot = 16;
    Value *head = variable(Type(Scalar::Ptr).size()), *added = nullptr, *taken = nullptr;
    before(*std::next(llvm::find(body->ops, head->op)), [&] { b.store(head, b.zero(Scalar::Ptr)); });
    before(push, [&] {
      added = b.allocate(Region::tape, b.size(1), slot * std::ssize(push->operands) + slot)->result();
      b.store(added, b.load(head, Scalar::Ptr));
      b.store(head, added);
    });
    before(pop, [&] {
      taken = b.load(head, Scalar::Ptr);
      b.store(head, b.load(taken, Scalar::Ptr));
    });
    transfer(push, pop, [&](const Op* op, unsigned k) { return b.field(op == push ? added : taken, slot * (k + 1)); });
  }

  Builder b;
  Block* body;
};

// The analyses take a loop's index to rise.
void countUpward(Module& module, For* loop) {
  loop->pairs.clear();
  if (!std::exchange(loop->reversed, false)) return;
  Value *index = loop->index(), *step = module.addArgument(loop->body(), index->type, "step");
  loop->body()->arguments[0] = loop->body()->arguments.pop_back_val();
  Builder b(module, nullptr, loop->location);
  b.atStartOf(loop->body(), [&] { index->replacement = b.sub(b.sub(loop->count(), b.size(1)), step); });
}

} // namespace

void saveInMemory(Module& module, Function& function) {
  llvm::DenseMap<std::int64_t, Op*> pushes;
  std::vector<std::pair<Op*, Op*>> pairs;
  walkEach<TapeTransfer>(function.body, [&](TapeTransfer* op) {
    if (op->is<Push>()) pushes[op->pair] = op;
    else pairs.emplace_back(pushes[op->pair], op);
  });
  MemorySaver saver(module, function);
  for (const auto& [push, pop] : pairs) saver.save(push, pop);
  walk(function.body, [&](Op* op) {
    if (Allocate* memory = op->as<Allocate>(); memory && memory->region == Region::tape && op->parent == function.body)
      memory->region = Region::block;
  });
  resolveUses(function.body);
  std::vector<For*> loops;
  walkEach<For>(function.body, [&](For* loop) { loops.push_back(loop); });
  for (For* loop : loops) countUpward(module, loop);
  resolveUses(function.body);
}

} // namespace sgc
