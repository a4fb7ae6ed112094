#include "AD/SavedArrays.h"

#include "AD/RuntimeCalls.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

bool mayBeBatched(const Op* stage) {
  return stage && static_cast<Schedule>(stage->imm) == Schedule::Chunks &&
         !anyOp(stage->body(), [](const Op* op) { return op->is(Kind::Opaque) && op->has(Flag::Retained); });
}

bool isStraightLoop(const Op* op) {
  return op->is(Kind::For) &&
         llvm::all_of(op->body()->ops,
                      [](const Op* inner) {
                        return inner->is(Kind::Push) || inner->is(Kind::Pop) || inner->effect() < Effect::Nested;
                      }) &&
         !mayBeBatched(enclosingStage(op->parent));
}

// Replaces a push or a pop. The arrays follow one another, widest values first so that all are aligned.
void accessArrays(Builder& b, Op* op) {
  Op* loop = op->parent->parent;
  Value *count = loop->operands[0], *index = loop->body()->arguments[0];
  Values values;
  for (const std::int64_t size : {8, 4, 2, 1})
    llvm::copy_if(op->is(Kind::Push) ? op->operands : op->results, std::back_inserter(values),
                  [&](const Value* value) { return value->type.size() == size; });
  std::int64_t bytes = 0;
  for (const Value* value : values) bytes += value->type.size();

  Value* all =
      askRuntime(b, (op->is(Kind::Push) ? "tape.push_array($0, " : "tape.pop_array($0, ") + llvm::Twine(bytes) + ")",
                 count, Type(Scalar::Ptr))
          ->result();
  all->op->set(Flag::Derived);
  all->name = "saved";
  Values arrays{all};
  for (const Value* value : llvm::drop_end(values)) arrays.push_back(b.index(arrays.back(), count, value->type.size()));
  b.rewrite(loop->body(), [&](Op* each) {
    if (each != op) return b.block->append(each);
    for (const auto [value, array] : llvm::zip(values, arrays)) {
      Value* place = b.index(array, index, value->type.size());
      if (op->is(Kind::Push)) b.store(place, resolved(value));
      else (value->replacement = b.load(place, value->type))->name = value->name;
    }
  });
}

} // namespace

void saveInArrays(Module& module, const Derivative& derivative) {
  llvm::SetVector<Function*> functions;
  for (Function* root : {derivative.forward, derivative.backward}) functions.set_union(reachableFrom(root));
  llvm::DenseSet<const Op*> straight;
  llvm::DenseMap<std::int64_t, int> straightEnds; // of each pair of a push and a pop
  for (const Function* function : functions)
    walk(function->body, [&](const Op* op) {
      if (isStraightLoop(op)) straight.insert(op);
      if ((op->is(Kind::Push) || op->is(Kind::Pop)) && straight.contains(op->parent->parent)) ++straightEnds[op->imm];
    });

  Builder b(module, nullptr);
  const auto rewrite = [&](const auto& self, Block* block) -> void {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      if (straight.contains(op)) {
        op->set(Flag::Derived, op->has(Flag::Reversed));
        for (Op* inner : std::vector(op->body()->ops)) {
          if ((!inner->is(Kind::Push) && !inner->is(Kind::Pop)) || straightEnds.lookup(inner->imm) != 2) continue;
          accessArrays(b, inner);
          op->set(Flag::Derived);
        }
      }
      block->append(op);
    });
  };
  for (const Function* function : functions) rewrite(rewrite, function->body);
}

} // namespace sgc
