#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Passes over the adjoint of an inner loop if all its cotangents are zero, as for each distance but the least.
void skipZeroCotangents(Module& module, Block* block);

} // namespace sgc
