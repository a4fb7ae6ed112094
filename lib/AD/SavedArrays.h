// Readies the innermost counted loops of a derivative for `separateIterations`.
#pragma once

#include "AD/Reverse.h"

namespace sgc {

// Such a loop saves each value in an array that is pushed once, in place of a push for each pass. Call straight after
// `differentiate`, while each loop still has its twin. Bodies that may be batched stay as they are.
void saveInArrays(Module& module, const Derivative& derivative);

} // namespace sgc
