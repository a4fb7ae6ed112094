// Has functions compute each wide value for several directions, and all else once. What was at offset n of wide memory
// goes to n * count, with each direction's real after the one before.
#pragma once

#include "AD/Directions/Wideness.h"

namespace sgc {

// `count` is a value of the sweep, and is at most `most_directions` of <shardgrad/ad/directions.h>.
void widenSweep(Module& module, const Function& sweep, const Wideness& wideness, Value* count);

// It then takes an array for each wide number, and after its parameters one for each wide result, and the count.
void widenCallee(Module& module, const Function& callee, const Wideness& wideness);

} // namespace sgc
