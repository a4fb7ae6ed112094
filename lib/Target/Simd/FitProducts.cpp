// The runtime's kernels take one shape for the whole tile and know no masks. A product that does not fit them gets
// operands that do, or becomes loops again.
#include "Target/Simd/WriteTile.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

class ProductFitter {
public:
  ProductFitter(Module& module, const Stage* stage, const Uniformity& uniformity)
      : b(module, nullptr), stage(stage), uniformity(uniformity) {}

  void fitWithin(Block* block) {
    b.rewriteAll(block, [&](Op* op) {
      Contract* product = op->as<Contract>();
      if (!product || fitsKernels(product)) b.block->append(op);
      else if (isWorthPacking(product)) pack(product);
      else product->writeAsLoops(b);
    });
  }

private:
  bool isInterleaved(const Value* pointer) const { return uniformity.memory.isInterleaved(pointer); }
  bool isShared(const Value* pointer) const { return !uniformity.varies(pointer) && !isInterleaved(pointer); }
  bool hasOneShape(const Contract* op) const {
    return llvm::none_of(op->operands, [&](const Value* x) { return !x->type.isPointer() && uniformity.varies(x); });
  }

  // The padding of a tile would add to an element's result twice. Its cotangents are zero, so those do no harm.
  bool mayAddToResult(const Contract* op) const {
    return uniformity.memory.pointsTo.leadsOutside(op->targetData()) && !stage->fused && !stage->adjoint;
  }

  bool fitsKernels(const Contract* op) const {
    return hasOneShape(op) && !uniformity.isMasked(op) && !mayAddToResult(op) &&
           llvm::none_of(op->operands, [&](const Value* x) { return uniformity.varies(x) && isInterleaved(x); });
  }

  // Copying vectors is cheap beside multiplying a matrix that the tile shares.
  bool isWorthPacking(const Contract* op) const {
    unsigned matrices = 0;
    for (const Contract::Role role : Contract::roles) {
      const MatrixRef x = op->matrix(role);
      const bool isMatrix = x.rowStep->integer() != 0 && x.columnStep->integer() != 0;
      if (isMatrix != isShared(x.pointer)) return false;
      matrices += isMatrix ? 1 : 0;
    }
    return matrices == 1 && hasOneShape(op);
  }

  MatrixRef zerosLike(const MatrixRef& x) {
    const MatrixRef copy = allocateLike(b, x, Region::block);
    copy.pointer->definedBy<Allocate>()->zeroed = true;
    return copy;
  }

  // The idle lanes of a copied factor stay zero, and those of a temporary target are never added to the real one.
  void pack(Contract* op) {
    const MatrixRef target = op->matrix(Contract::Target);
    const bool sumsLanes = isShared(target.pointer);
    for (const Contract::Role role : Contract::factors) {
      const MatrixRef factor = op->matrix(role);
      if (!sumsLanes && !uniformity.varies(factor.pointer)) continue;
      const MatrixRef copy = zerosLike(factor);
      transferEntries(b, factor, copy, Access::Write);
      copy.pointer->definedBy<Allocate>()->idleLanesRead = true;
      op->setMatrix(role, copy);
    }
    if (sumsLanes) return b.block->append(op);
    const MatrixRef sums = zerosLike(target);
    op->setMatrix(Contract::Target, sums);
    b.block->append(op);
    transferEntries(b, sums, target, Access::Add);
  }

  Builder b;
  const Stage* stage;
  const Uniformity& uniformity;
};

} // namespace

void fitProductsToTiles(Module& module, llvm::ArrayRef<const Stage*> stages) {
  const Uniformity uniformity(stages);
  for (const Stage* stage : stages) ProductFitter(module, stage, uniformity).fitWithin(stage->body());
}

} // namespace sgc
