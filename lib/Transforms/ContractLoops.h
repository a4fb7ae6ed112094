// The operands of a `contract` op, and loops over their entries.
#pragma once

#include "IR/Builder.h"

namespace sgc {

// x(i, j) = pointer[i * rowStep + j * columnStep], for the reals of one contraction.
struct Strided {
  Value *pointer, *rowStep, *columnStep;

  static Strided of(const Op* contract, unsigned position);
  void assignTo(Op* contract, unsigned position) const;
  Value* at(Builder& b, const Op* contract, Value* i, Value* j) const;
};

// Appends the loops that a contraction stands for.
void expandContract(Builder& b, const Op* contract);
// Allocates contiguous memory for the entries of `x` that the contraction touches.
Strided allocateLike(Builder& b, const Op* contract, const Strided& x, Kind allocation);
// Appends loops that store or accumulate each entry of `from` into `to`, which was allocated like it or the reverse.
void transferEntries(Builder& b, const Op* contract, const Strided& from, const Strided& to, Kind write);

} // namespace sgc
