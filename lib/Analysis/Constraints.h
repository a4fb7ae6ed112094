// Inequalities between polynomials, and what they rule out.
#pragma once

#include "Analysis/Polynomial.h"

namespace sgc {

class Constraints {
public:
  Constraints& requireAtLeast(const Polynomial& greater, const Polynomial& less) {
    nonNegative.push_back(greater - less);
    return *this;
  }

  // False only if that is proved. `strides` are likely steps between the rows of an array that `x` is an index of.
  bool mayBeZero(const Polynomial& x, llvm::ArrayRef<Polynomial> strides) const;

private:
  bool mayHold() const;
  bool mayHoldWith(std::initializer_list<Polynomial> more) const;

  llvm::SmallVector<Polynomial, 0> nonNegative;
};

} // namespace sgc
