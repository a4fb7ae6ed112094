// Has, in front of an op, the integers and addresses that it will compute.
#pragma once

#include "Analysis/Polynomial.h"

namespace sgc {

// Whether the value is in scope just before the op.
bool precedes(const Value* value, const Op* op);

// What it appends in vain is left for dead code removal.
class Precomputer {
public:
  Builder& b;

  // `known` gives what stands for a value at the builder's place, or null.
  Precomputer(Builder& b, std::function<Value*(Value*)> known) : b(b), known(std::move(known)) {}
  // For the values that an op uses. The builder must be in front of it.
  Precomputer(Builder& b, const Op* op)
      : Precomputer(b, [op](Value* value) { return isInside(value, op) ? nullptr : value; }) {}

  // Each is null if it cannot be had there.
  Value* operator()(Value* value);
  Value* operator()(const Polynomial& x) {
    return x.build(b, [&](Value* atom) { return (*this)(atom); });
  }

private:
  Value* repeat(const Op* op);

  std::function<Value*(Value*)> known;
  llvm::DenseMap<const Value*, Value*> repeated;
};

} // namespace sgc
