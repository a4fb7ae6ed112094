// How a tile lays out the memory that its body allocates for each element.
#pragma once

#include "Analysis/PointsTo.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class TileMemory {
public:
  const PointsTo pointsTo;

  // Several stages, if one pops what another pushed.
  explicit TileMemory(llvm::ArrayRef<const Stage*> stages);

  // Whether a tile widens each scalar there to all its lanes. Otherwise each lane has its own plain memory.
  bool isInterleaved(const Value* pointer) const;
  // The cells of the body's own memory that a pointer may lead to.
  llvm::SmallVector<const Cell*, 2> ownCellsOf(const Value* pointer) const;

private:
  bool keepPlain(const Value* pointer);

  llvm::DenseSet<const Object*> plain;
};

} // namespace sgc
