// The reverse sweep is first written as if it could use any forward value. This makes that true.
#pragma once

#include "AD/Reloading.h"
#include "AD/Reverse/Snapshots.h"
#include "AD/Shadows.h"

namespace sgc {

// For each block of the reverse sweep that runs apart from its forward block, that forward block.
using ForwardBlocks = llvm::DenseMap<const Block*, Block*>;

// Each forward value that `block` or a block within it uses is rederived, reloaded or recomputed, from as few
// saved bytes as pays. Those are pushed at the end of their own block and popped at the start of its adjoint.
void saveForwardValues(Module& module, Block* block, const ForwardBlocks& forwardBlocks, const Shadows& shadows,
                       Reloading& reloading, const Snapshots& snapshots);

} // namespace sgc
