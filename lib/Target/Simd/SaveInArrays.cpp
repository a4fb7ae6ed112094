#include "Target/Simd/Passes.h"

#include "Analysis/ValueNames.h"
#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetOperations.h>

namespace sgc {
namespace {

bool isStraightLoop(const Op* op) {
  const For* loop = op->as<For>();
  return loop && !anyOp(op->body(), usesLongDouble) && llvm::all_of(op->body()->ops, [&](const Op* inner) {
           const TapeTransfer* transfer = inner->as<TapeTransfer>();
           return transfer ? llvm::is_contained(loop->pairs, transfer->pair) : inner->effect() < Effect::Nested;
         });
}

// Splitting would hide such additions from `locate-sparse`.
bool addsToAny(const Op* loop, const llvm::DenseSet<const Value*>& shadows) {
  return anyOp(loop->body(), [&](const Op* op) {
    const ThreadCopy* copy = op->is<Accumulate>() ? sourceOf<ThreadCopy>(op->operands[0]) : nullptr;
    return copy && shadows.contains(copy->address());
  });
}

// A C++ compiler vectorises the rest by itself.
bool needsSplitting(const For* loop) {
  const auto accesses = llvm::count_if(loop->body()->ops, [](const Op* op) { return op->is<ScalarAccess>(); });
  return loop->carriedCount() > 0 || containsOp<Math>(loop->body()) || (loop->reversed && accesses > 1);
}

// A C++ compiler cannot see that a saved copy is apart from what it is a copy of.
bool replaceWithCopy(Builder& b, const For* loop) {
  const auto accesses =
      llvm::to_vector(llvm::make_filter_range(loop->body()->ops, [](const Op* op) { return !op->isPure(); }));
  if (accesses.size() != 2 || loop->carriedCount() > 0 || loop->count()->integer().value_or(64) < 64) return false;
  const Load* load = accesses[0]->as<Load>();
  const Store* store = accesses[1]->as<Store>();
  if (!load || !store || store->value() != load->result() || load->mask() || store->mask() || !load->isPlain() ||
      !store->isPlain() || load->type().lanes || !rootOf(store->address())->definedBy<Allocate>() ||
      !rootOf(store->address())->definedBy<Allocate>()->isCopy)
    return false;
  Nest nest(b, nullptr, loop);
  const std::int64_t size = load->type().size();
  const auto to = nest.address(store->address(), size), from = nest.address(load->address(), size);
  if (!to || !from || to->strides[1]->integer() != 1 || from->strides[1]->integer() != 1) return false;
  callRuntime(b, RuntimeFunction::copy_bytes, {to->base, from->base, b.mul(loop->count(), b.size(size))})->arguments = {
      {.bytes = size}, {.bytes = size, .readOnly = true}};
  return true;
}

// Tiles are left as they are.
void walkPlainCode(const Block* block, llvm::function_ref<void(Op*)> visit) {
  for (Op* op : block->ops) {
    visit(op);
    for (const Block* nested : llvm::ArrayRef(op->blocks).take_front(op->is<Stage>() ? 1 : 2))
      walkPlainCode(nested, visit);
  }
}

// By pair, so that both sweeps list them alike.
llvm::SmallVector<TapeTransfer*> transfersOf(const Op* loop) {
  llvm::SmallVector<TapeTransfer*> transfers;
  walkEach<TapeTransfer>(loop->body(), [&](TapeTransfer* op) { transfers.push_back(op); });
  std::ranges::sort(transfers, {}, &TapeTransfer::pair);
  return transfers;
}

// Replaces the loop's pushes or pops. Their arrays take one piece of the tape, since taking a second could move the
// first. They follow one another, widest values first so that all are aligned.
void accessArrays(Builder& b, const For* loop, llvm::ArrayRef<TapeTransfer*> transfers, const Pointees& pointees) {
  struct Column {
    const Op* transfer;
    Value *value, *array = nullptr;
  };
  const bool pushes = transfers.front()->is<Push>();
  llvm::SmallVector<Column> columns;
  std::int64_t bytes = 0;
  for (const Op* op : transfers)
    for (Value* value : pushes ? op->operands : op->results) {
      // Nothing else will tell that the two sweeps have the same value.
      value->nameIfUnnamed(b.module.keep(describeValue(value, pointees)));
      columns.push_back({op, value});
      bytes += value->type.size();
    }
  std::ranges::stable_sort(columns, std::greater(), [](const Column& each) { return each.value->type.size(); });

  const RuntimeFunction takeAll = pushes ? RuntimeFunction::push_array : RuntimeFunction::pop_array;
  for (const Column* last = nullptr; Column & each : columns) {
    each.array = last ? b.index(last->array, loop->count(), last->value->type.size())
                      : callRuntime(b, takeAll, {loop->count(), b.size(bytes)})->result();
    each.array->nameIfUnnamed(b.module.keep("saved_" + each.value->name.str()));
    last = &each;
  }
  b.rewrite(loop->body(), [&](Op* op) {
    if (!op->is<TapeTransfer>()) return b.block->append(op);
    for (const auto& [transfer, value, array] : columns) {
      if (transfer != op) continue;
      Value* place = b.index(array, loop->index(), value->type.size());
      if (pushes) b.store(place, resolved(value));
      else (value->replacement = b.load(place, value->type))->name = value->name;
    }
  });
}

} // namespace

void saveInArrays(Module& module, llvm::ArrayRef<Function*> functions) {
  const Pointees pointees(functions);
  llvm::DenseSet<const Op*> straight;
  llvm::DenseSet<std::int64_t> onStack; // the pairs with a push or a pop in some other place
  llvm::DenseSet<const Value*> indexed;
  for (const Function* function : functions)
    walkPlainCode(function->body, [&](const Op* op) {
      if (const Stage* stage = op->as<Stage>(); stage && containsOp<For>(stage->body()))
        llvm::set_union(indexed, indexedShadows(stage));
      if (isStraightLoop(op) && !addsToAny(op, indexed)) straight.insert(op);
      if (op->is<TapeTransfer>() && !straight.contains(op->parent->parent))
        onStack.insert(op->as<TapeTransfer>()->pair);
    });

  Builder b(module, nullptr);
  for (const Function* function : functions)
    b.rewriteAll(function->body, [&](Op* op) {
      if (straight.contains(op) && replaceWithCopy(b, op->as<For>())) return;
      if (For* loop = op->as<For>()) {
        loop->splittable = straight.contains(op) && (loop->reversed || loop->splittable) && needsSplitting(loop);
        const auto transfers = straight.contains(op) ? transfersOf(op) : llvm::SmallVector<TapeTransfer*>();
        if (!transfers.empty() && llvm::none_of(transfers, [&](auto* each) { return onStack.contains(each->pair); })) {
          accessArrays(b, loop, transfers, pointees);
          loop->splittable = true;
        }
      }
      b.block->append(op);
    });
}

} // namespace sgc
