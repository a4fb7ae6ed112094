// Where each element picks the reals of a shadow that it adds to, and the shadow turns out to be huge, the runtime
// keeps only the runs that a thread touches. The address of each addition then goes through `locate`.
#include "Ops/Ops.h"
#include "Target/Simd/Passes.h"
#include "Target/Simd/Uniformity.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// The operand through which the op adds to memory, if it does.
Value** targetOf(Op* op) {
  if (Contract* product = op->as<Contract>()) return &product->targetData();
  if (ScatterAddAdjacent* scatter = op->as<ScatterAddAdjacent>()) return &scatter->address();
  return op->is<Accumulate>() ? &op->as<Accumulate>()->address() : nullptr;
}

// Keeps those whose copies are only ever added to, at addresses that visibly come from them.
void dropEscaping(const Block* body, llvm::DenseSet<const Value*>& shadows) {
  const auto drop = [&](Value* pointer) {
    if (const ThreadCopy* copy = pointer->type.isPointer() ? sourceOf<ThreadCopy>(pointer) : nullptr)
      shadows.erase(copy->address());
  };
  walk(body, [&](Op* op) {
    if (op->is<AddressOp, Splat, FetchLater>()) return;
    for (Value* operand : op->operands)
      if (!targetOf(op) || operand != *targetOf(op)) drop(operand);
    for (const Block* nested : op->blocks) llvm::for_each(nested->yields, drop);
  });
}

// The reals from the lowest address that `op` adds to, as an offset from its address, up to the highest.
std::pair<Value*, Value*> addedSpan(Builder& b, const Op* op) {
  if (const Contract* product = op->as<Contract>()) return spanOf(b, product->matrix(Contract::Target));
  const ScatterAddAdjacent* scatter = op->as<ScatterAddAdjacent>();
  return {b.zero(Scalar::I64), b.integer(Scalar::I64, scatter ? std::ssize(scatter->values()) : 1)};
}

void locateWithin(Builder& b, Block* body, const llvm::DenseSet<const Value*>& shadows) {
  llvm::DenseMap<const Op*, Value*> sparseCopies;
  b.rewriteAll(body, [&](Op* op) {
    if (ThreadCopy* copy = op->as<ThreadCopy>(); copy && shadows.contains(copy->address())) {
      copy->maybeSparse = true;
      sparseCopies[copy] = b.compute<SparseCopy>(copy->address(), Scalar::Ptr, copy->size);
    }
    // A sparse copy has its reals elsewhere.
    if (Value* sparse = op->is<FetchLater>() ? sparseCopies.lookup(sourceOf<ThreadCopy>(op->operands[1])) : nullptr)
      return b.onlyIf(b.eq(sparse, b.zero(Scalar::Ptr)), [&] { b.block->append(op); });
    Value** target = targetOf(op);
    if (Value* sparse = target ? sparseCopies.lookup(sourceOf<ThreadCopy>(*target)) : nullptr) {
      const auto [first, count] = addedSpan(b, op);
      *target = b.compute<Locate>({sparse, *target, first, count}, (*target)->type);
    }
    b.block->append(op);
  });
}

} // namespace

llvm::DenseSet<const Value*> indexedShadows(const Stage* stage) {
  llvm::DenseSet<const Value*> shadows;
  if (!containsOp<ThreadCopy>(stage->body())) return shadows;
  const Uniformity uniformity(stage);
  walk(stage->body(), [&](Op* op) {
    Value** target = targetOf(op);
    const ThreadCopy* copy = target && uniformity.varies(*target) ? sourceOf<ThreadCopy>(*target) : nullptr;
    if (copy && !isInside(copy->address(), stage)) shadows.insert(copy->address());
  });
  return shadows;
}

bool locateSparseAdditions(Module& module, Function& function, Diagnostics& diagnostics) {
  Builder b(module, nullptr);
  bool changed = false;
  walkEach<Stage>(function.body, [&](Stage* stage) {
    if (stage->schedule != Schedule::chunks || stage->isNested()) return;
    llvm::DenseSet<const Value*> shadows = indexedShadows(stage);
    for (const Block* body : stage->blocks) dropEscaping(body, shadows);
    if (shadows.empty()) return;
    stage->sparse = true;
    for (Block* body : stage->blocks) locateWithin(b, body, shadows);
    diagnostics.remark(stage->location, "if a vector that this indexes is huge, each thread keeps only the part of its "
                                        "gradient that it touches");
    changed = true;
  });
  return changed;
}

} // namespace sgc
