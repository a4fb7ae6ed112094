#include "Target/Simd/Passes.h"

#include "Analysis/ValueNames.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

bool mayBeBatched(const Stage* stage) {
  return stage && stage->schedule == Schedule::chunks && !stage->isNested() &&
         !anyOp(stage->body(), [](const Op* op) { return traitsOf(op).usesTape; });
}

bool isStraightLoop(const Op* op) {
  return op->is<For>() && !anyOp(op->body(), usesLongDouble) &&
         llvm::all_of(op->body()->ops,
                      [](const Op* inner) { return inner->is<TapeTransfer>() || inner->effect() < Effect::Nested; }) &&
         !mayBeBatched(enclosingStage(op->parent));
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
  llvm::DenseMap<std::int64_t, int> straightEnds; // of each pair of a push and a pop
  for (const Function* function : functions)
    walk(function->body, [&](const Op* op) {
      if (isStraightLoop(op)) straight.insert(op);
      if (!op->is<TapeTransfer>() || !straight.contains(op->parent->parent)) return;
      ++straightEnds[op->as<TapeTransfer>()->pair];
      // Nothing else will tell that the two sweeps have the same value.
      for (Value* value : op->is<Push>() ? op->operands : op->results)
        value->nameIfUnnamed(module.keep(describeValue(value, pointees)));
    });

  Builder b(module, nullptr);
  for (const Function* function : functions)
    b.rewriteAll(function->body, [&](Op* op) {
      if (For* loop = straight.contains(op) ? op->as<For>() : nullptr) {
        loop->splittable = loop->reversed;
        for (Op* inner : std::vector(loop->body()->ops)) {
          if (!inner->is<TapeTransfer>() || straightEnds.lookup(inner->as<TapeTransfer>()->pair) != 2) continue;
          accessArrays(b, inner);
          loop->splittable = true;
        }
      }
      b.block->append(op);
    });
}

} // namespace sgc
