// Reverse-mode differentiation of an entry point and all that it calls.
#pragma once

#include "AD/ReverseOptions.h"
#include "IR/Diagnostics.h"

namespace sgc {

struct Derivative {
  Function* forward;  // takes the entry point's parameters, then a shadow for each differentiable one
  Function* backward; // takes nothing: all that it needs is on the tape
  bool readsData;
};

// Turns `entry` and its callees into the forward sweep, so give it a copy.
Derivative differentiate(Module& module, Function* entry, ReverseOptions options, Diagnostics& diagnostics);

} // namespace sgc
