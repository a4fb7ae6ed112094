// The steps that turn a body for one element into a body for a tile.
#pragma once

#include "Target/Simd/Uniformity.h"

namespace sgc {

// Leaves in the bodies only the products that the kernels for a tile can run.
void fitProductsToTiles(Module& module, llvm::ArrayRef<const Stage*> stages);
// Gives the stage its second block.
void addTileBody(Module& module, Stage* stage, const Uniformity& uniformity);

} // namespace sgc
