// The runtime's kernels take one shape for the whole tile and know no masks. A product that does not fit them gets
// operands that do, or becomes loops again.
#include "Analysis/Aliasing.h"
#include "Parallel/Tile.h"
#include "Transforms/ContractLoops.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

class ProductFitter {
public:
  ProductFitter(Module& module, const Op* stage, const Uniformity& uniformity)
      : b(module, nullptr), stage(stage), uniformity(uniformity) {}

  void fitWithin(Block* block) {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) fitWithin(nested);
      if (!op->is(Kind::Contract) || fitsKernels(op)) block->append(op);
      else if (isWorthPacking(op)) pack(op);
      else expandContract(b, op);
    });
  }

private:
  bool isInterleaved(const Value* pointer) const { return uniformity.memory.isInterleaved(pointer); }
  bool isShared(const Value* pointer) const { return !uniformity.varies(pointer) && !isInterleaved(pointer); }
  bool hasOneShape(const Op* op) const {
    return llvm::none_of(op->operands, [&](const Value* x) { return !x->type.isPointer() && uniformity.varies(x); });
  }

  // The padding of a tile would add to an element's result twice. Its cotangents are zero, so those do no harm.
  bool mayAddToResult(const Op* op) const {
    return uniformity.memory.leadsOutside(op->address()) && !stage->has(Flag::Fused) && !stage->has(Flag::Adjoint);
  }

  bool fitsKernels(const Op* op) const {
    return hasOneShape(op) && !uniformity.isMasked(op) && !mayAddToResult(op) &&
           llvm::none_of(op->operands, [&](const Value* x) { return uniformity.varies(x) && isInterleaved(x); });
  }

  // Copying vectors is cheap beside multiplying a matrix that the tile shares.
  bool isWorthPacking(const Op* op) const {
    unsigned matrices = 0;
    for (const unsigned position : {ContractTarget, ContractLeft, ContractRight}) {
      const Strided x = Strided::of(op, position);
      const bool isMatrix = x.rowStep->integer() != 0 && x.columnStep->integer() != 0;
      if (isMatrix != isShared(x.pointer)) return false;
      matrices += isMatrix ? 1 : 0;
    }
    return matrices == 1 && hasOneShape(op);
  }

  Strided zerosLike(const Op* op, const Strided& x) {
    const Strided copy = allocateLike(b, op, x, Kind::Scratch);
    copy.pointer->op->set(Flag::Zeroed);
    return copy;
  }

  // The idle lanes of a copied factor stay zero, and those of a temporary target are never added to the real one.
  void pack(Op* op) {
    const Strided target = Strided::of(op, ContractTarget);
    const bool sumsLanes = isShared(target.pointer);
    for (const unsigned position : {ContractLeft, ContractRight}) {
      const Strided factor = Strided::of(op, position);
      if (!sumsLanes && !uniformity.varies(factor.pointer)) continue;
      const Strided copy = zerosLike(op, factor);
      transferEntries(b, op, factor, copy, Kind::Store);
      copy.pointer->op->set(Flag::Masked);
      copy.assignTo(op, position);
    }
    if (sumsLanes) return b.block->append(op);
    const Strided sums = zerosLike(op, target);
    sums.assignTo(op, ContractTarget);
    b.block->append(op);
    transferEntries(b, op, sums, target, Kind::Accumulate);
  }

  Builder b;
  const Op* stage;
  const Uniformity& uniformity;
};

} // namespace

void fitProductsToTiles(Module& module, llvm::ArrayRef<const Op*> stages) {
  const Uniformity uniformity(stages);
  for (const Op* stage : stages) ProductFitter(module, stage, uniformity).fitWithin(stage->body());
}

} // namespace sgc
