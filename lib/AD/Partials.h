// The derivative of each arithmetic op, for the forward and the reverse pass alike.
#pragma once

#include "AD/Limits.h"
#include "IR/Builder.h"

namespace sgc {

// `d` times the partial derivative of `op`'s result by operand `position`, or null if that is always zero.
// The product is zero where either factor is, even if the other is infinite or NaN.
// It uses what `computed` holds already, such as the cosine beside a sine.
Value* timesPartial(Builder& b, Value* d, const Op* op, unsigned position, const Block* computed, const Limits& limits);

} // namespace sgc
