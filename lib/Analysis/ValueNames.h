#pragma once

#include "Analysis/Pointees.h"

namespace sgc {

// The value's name, or else one that says how it is computed, such as `exp_z` or `w_j`, or at least what it is.
std::string describeValue(const Value* value, const Pointees& pointees);

} // namespace sgc
