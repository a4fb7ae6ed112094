// A C++ compiler's time grows with the square of a function's length, so long blocks become several functions.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Moves the ops of each block that has more than `longest` into `outlined` ops, a third as long. It runs last.
bool outlineLongBlocks(Module& module, Function& function, std::size_t longest);

// Whether the op is part of a long block, and in no shorter loop there. Each such op is a small share of the block's
// work, so it can afford a call in place of inline code.
bool isInLongBlock(const Op* op);

} // namespace sgc
