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

// Replaces a push or a pop. The arrays follow one another, widest values first so that all are aligned.
void accessArrays(Builder& b, Op* op) {
  const For* loop = op->parent->parent->as<For>();
  Value *count = loop->count(), *index = loop->index();
  Values values;
  for (const std::int64_t size : {8, 4, 2, 1})
    llvm::copy_if(op->is<Push>() ? op->operands : op->results, std::back_inserter(values),
                  [&](const Value* value) { return value->type.size() == size; });
  std::int64_t bytes = 0;
  for (const Value* value : values) bytes += value->type.size();

  Value* all =
      callRuntime(b, op->is<Push>() ? RuntimeFunction::push_array : RuntimeFunction::pop_array, {count, b.size(bytes)})
          ->result();

  Values arrays{all};
  for (const Value* value : llvm::drop_end(values)) arrays.push_back(b.index(arrays.back(), count, value->type.size()));
  b.rewrite(loop->body(), [&](Op* each) {
    if (each != op) return b.block->append(each);
    for (const auto [value, array] : llvm::zip(values, arrays)) {
      array->nameIfUnnamed(b.module.keep("saved_" + value->name.str()));
      Value* place = b.index(array, index, value->type.size());
      if (op->is<Push>()) b.store(place, resolved(value));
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
        for (Op* inner : straight.contains(op) ? loop->body()->ops : std::vector<Op*>()) {
          if (!inner->is<TapeTransfer>() || onStack.contains(inner->as<TapeTransfer>()->pair)) continue;
          // Nothing else will tell that the two sweeps have the same value.
          for (Value* value : inner->is<Push>() ? inner->operands : inner->results)
            value->nameIfUnnamed(module.keep(describeValue(value, pointees)));
          accessArrays(b, inner);
          loop->splittable = true;
        }
      }
      b.block->append(op);
    });
}

} // namespace sgc
