#pragma once

#include "Analysis/Aliasing.h"

namespace sgc {

// `nest` holds blocks, runs in every iteration of `loop`, and throws only by its checks. Takes out of it those that are
// the same in every iteration, and appends what makes them once. Returns whether there were any.
bool inspectInFront(Builder& b, const BlockOp* loop, Op* nest, Aliasing& aliasing);

} // namespace sgc
