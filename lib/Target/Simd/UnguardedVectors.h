// The guards of `mul_or_zero` and of limits cost several times the products that they guard, and a C++ compiler may
// not vectorise a loop that has many. But they matter only where a plain product is not finite. So a vector of
// iterations can run without them, if it stores nothing until that is known.
#pragma once

#include "Target/Simd/LaneOps.h"

namespace sgc {

// Whether the loop has many guards, or a guard and a sum, which these vectors keep in a register. It must have nothing
// that lacks a form for lanes. Its accesses must each stay in place or go up by one scalar, which the caller checks.
bool gainsFromUnguardedVectors(const For* loop);

// `loop` is the last op of the builder's block. Its iterations are independent, fill one vector, and store only after
// all else. `sums` has a vector for each that it carries. Returns whether the vector succeeds, and then the sums after
// it. One that fails has done nothing.
Values replaceWithVector(Builder& b, const For* loop, llvm::ArrayRef<Value*> sums);

} // namespace sgc
