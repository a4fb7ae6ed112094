#pragma once

#include "Target/Cuda/TileProducts.h"

namespace sgc {

// Moves a body into its kernel's function, as a branch for each step between the tile's products. The function's first
// parameters are as `Launch` says. Returns how many words of the frame carry values between steps.
std::int64_t cutIntoSteps(Module& module, const DeviceBody& body, const TileProducts& products, Function& kernel);

} // namespace sgc
