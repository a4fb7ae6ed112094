// The steps that turn a body for one element into a body for a tile.
#pragma once

#include "Parallel/Uniformity.h"

namespace sgc {

// Leaves in the bodies only the products that the kernels for a tile can run.
void fitProductsToTiles(Module& module, llvm::ArrayRef<const Op*> stages);
// Gives the stage its second block.
void addTileBody(Module& module, Op* stage, const Uniformity& uniformity);

} // namespace sgc
