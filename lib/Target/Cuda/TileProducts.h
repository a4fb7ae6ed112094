// Finds the products that a kernel can run for many elements at once: by a block's threads together, with coalesced
// reads, or in cuBLAS. Every element must reach such a product, and the host must be able to say where its operands
// are.
#pragma once

#include "Target/Cuda/OwnMemory.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

// root + offset + element * step, in bytes. The last two are the host's.
struct AffineAddress {
  Value *root, *offset, *step;
};

using TileProducts = llvm::MapVector<const Op*, std::array<AffineAddress, 3>>; // by Contract::Role

// Any other product becomes loops.
TileProducts chooseTileProducts(Module& module, DeviceBody& body);

} // namespace sgc
