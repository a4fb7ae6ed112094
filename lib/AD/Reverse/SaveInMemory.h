// Takes the tape out of a function that holds both of its sweeps, so that it can be differentiated again.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Turns pushes and pops into stores and loads, and has every loop count upward.
void saveInMemory(Module& module, Function& function);

} // namespace sgc
