// Eigenvalues and singular values that are exactly zero may be lifted to a tiny number, so that a function which
// vanishes there still shows its slope. This keeps the program from seeing that.
#pragma once

#include "IR/IR.h"

namespace sgc {

// Has comparisons take a lifted value as zero. Where nothing else could tell either, more zeros may be lifted.
bool watchZeroValues(Module& module, Function* entry);

} // namespace sgc
