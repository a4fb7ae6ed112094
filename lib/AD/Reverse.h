// Reverse-mode differentiation of an entry point and all that it calls.
#pragma once

#include "IR/Diagnostics.h"

namespace sgc {

struct ReverseOptions {
  bool fuse = true;        // or else save every stage's intermediates
  bool mayReadData = true; // the backward function runs while the caller's data is as it was
};

struct Derivative {
  Function* forward;  // takes the entry point's parameters, then a shadow for each differentiable one
  Function* backward; // takes nothing: all that it needs is on the tape
  bool readsData;
};

// Turns `entry` and its callees into the forward pass, so give it a copy.
Derivative differentiate(Module& module, Function* entry, ReverseOptions options, Diagnostics& diagnostics);

} // namespace sgc
