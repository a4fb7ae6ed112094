#pragma once

#include "Analysis/Polynomial.h"
#include "Ops/Ops.h"

namespace sgc {

inline constexpr std::int64_t cacheLine = 64;

// All that an iteration of a loop does at one address.
struct Stream {
  Value* base = nullptr;   // the address in iteration 0
  std::int64_t stride = 0; // in elements
  Type type;
  bool isLoaded = false, isStored = false, isAddedTo = false;
  bool isDeferred = false;

  std::int64_t step() const { return std::abs(stride) * type.size(); }
  bool writes() const { return isStored || isAddedTo; }
  bool onlyAdds() const { return !isLoaded && !isStored; }

  Value* at(Builder& b, Value* iteration) const { return b.index(base, elementsIn(b, iteration), type.size()); }

  // At `first + position`. Folded into one index, the two steps would be too much for g++ to see through.
  Value* at(Builder& b, Value* first, Value* position) const {
    Value* offset = elementsIn(b, position);
    Index* address = b.create<Index>({at(b, first), offset}, Type(Scalar::Ptr), type.size());
    address->pinned = true;
    return address->result();
  }

  // If they are the same in every iteration and every run.
  std::optional<std::int64_t> bytesTo(const Stream& other) const {
    if (rootOf(base) != rootOf(other.base)) return std::nullopt;
    return (Polynomial::offsetOf(other.base) - Polynomial::offsetOf(base)).constant();
  }

private:
  Value* elementsIn(Builder& b, Value* iterations) const {
    return b.mul(b.cast(iterations, Scalar::I64), b.integer(Scalar::I64, stride));
  }
};

} // namespace sgc
