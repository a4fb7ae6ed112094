// Where each element picks the reals of a shadow that it adds to, and the shadow turns out to be huge, the runtime
// keeps only the runs that a thread touches. The address of each addition then goes through `locate`.
#include "Analysis/Aliasing.h"
#include "IR/Builder.h"
#include "Parallel/Batch.h"
#include "Parallel/Uniformity.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool addsToMemory(const Op* op) {
  return op->is(Kind::Accumulate) || op->is(Kind::Contract) || op->is(Kind::ScatterRun);
}

Op* privateCopyOf(Value* pointer) {
  Value* root = rootOf(pointer);
  return root->definedBy(Kind::Splat) ? privateCopyOf(root->op->operands[0]) : root->definedBy(Kind::Private);
}

// The shadows, from outside the stage, whose copies some element indexes in its own way.
llvm::DenseSet<const Value*> indexedShadows(const Op* stage) {
  llvm::DenseSet<const Value*> shadows;
  if (!anyOp(stage->body(), [](const Op* op) { return op->is(Kind::Private); })) return shadows;
  const Uniformity uniformity(stage);
  walk(stage->body(), [&](const Op* op) {
    const Op* copy = addsToMemory(op) && uniformity.varies(op->address()) ? privateCopyOf(op->address()) : nullptr;
    if (copy && !isInside(copy->operands[0], stage)) shadows.insert(copy->operands[0]);
  });
  return shadows;
}

// Keeps those whose copies are only ever added to, at addresses that visibly come from them.
void dropEscaping(const Block* body, llvm::DenseSet<const Value*>& shadows) {
  const auto drop = [&](Value* pointer) {
    if (const Op* copy = pointer->type.isPointer() ? privateCopyOf(pointer) : nullptr) shadows.erase(copy->operands[0]);
  };
  walk(body, [&](const Op* op) {
    if (derivesAddress(op) || op->is(Kind::Splat)) return;
    for (Value* operand : op->operands)
      if (!addsToMemory(op) || operand != op->address()) drop(operand);
    for (const Block* nested : op->blocks) llvm::for_each(nested->yields, drop);
  });
}

// The reals from the lowest address that `op` adds to, as an offset from its address, up to the highest.
std::pair<Value*, Value*> spanOf(Builder& b, const Op* op) {
  Value *first = b.zero(Scalar::I64), *count = b.integer(Scalar::I64, 1);
  if (op->is(Kind::ScatterRun)) count = b.integer(Scalar::I64, static_cast<std::int64_t>(op->operands.size()) - 2);
  for (unsigned k = 0; k < 2 && op->is(Kind::Contract); ++k) {
    Value* passes = b.select(b.isPositive(op->operands[k]), b.sub(op->operands[k], b.size(1)), b.size(0));
    Value* reach = b.mul(b.cast(passes, Scalar::I64), op->operands[ContractTarget + 1 + k]);
    Value* isBackward = b.binary(Kind::Lt, reach, b.zero(Scalar::I64));
    first = b.add(first, b.select(isBackward, reach, b.zero(Scalar::I64)));
    count = b.add(count, b.select(isBackward, b.neg(reach), reach));
  }
  return {first, count};
}

void locateWithin(Builder& b, Block* block, const llvm::DenseSet<const Value*>& shadows,
                  llvm::DenseMap<const Op*, Value*>& sparseCopies) {
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) locateWithin(b, nested, shadows, sparseCopies);
    if (op->is(Kind::Private) && shadows.contains(op->operands[0]))
      sparseCopies[op->set(Flag::Sparse)] = b.compute(Kind::SparseCopy, op->operands[0], Scalar::Ptr, op->imm);
    if (Value* sparse = addsToMemory(op) ? sparseCopies.lookup(privateCopyOf(op->address())) : nullptr) {
      Value*& address = op->operands[op->is(Kind::Contract) ? ContractTarget : 0];
      const auto [first, count] = spanOf(b, op);
      address = b.compute(Kind::Locate, {sparse, address, first, count}, address->type);
    }
    block->append(op);
  });
}

} // namespace

bool locateSparseAdditions(Module& module, Function& function, Diagnostics& diagnostics) {
  Builder b(module, nullptr);
  bool changed = false;
  walk(function.body, [&](Op* stage) {
    if (!stage->is(Kind::Stage) || static_cast<Schedule>(stage->imm) != Schedule::Chunks) return;
    llvm::DenseSet<const Value*> shadows = indexedShadows(stage);
    for (const Block* body : stage->blocks) dropEscaping(body, shadows);
    if (shadows.empty()) return;
    llvm::DenseMap<const Op*, Value*> sparseCopies;
    for (Block* body : stage->set(Flag::Sparse)->blocks) locateWithin(b, body, shadows, sparseCopies);
    diagnostics.remark(stage->location, "if a vector that this indexes is huge, each thread keeps only the part of its "
                                        "gradient that it touches");
    changed = true;
  });
  return changed;
}

} // namespace sgc
