// Ops that catch, at run time, a tagged union whose real is reached through another member. Only then is it known
// which member is in use.
#pragma once

#include "Ops/Markers.h"

namespace sgc {

// A union whose integers may show the bits of a real. The `watch-unions` pass replaces it.
struct TaggedUnion final : Marker {
  DECLARE_OP;
  OPERAND(0, Pointer, object);
  std::int64_t bytes = 0;
  ATTRIBUTES(bytes);
};

NAMED_ENUM(WordUse, Stored, ReadAsBits, PartlyOverwritten);

// Bits have no slope, so reading them gives a real a marked NaN for its cotangent. Copies pass that on as they do any
// cotangent, and the store that put a derivative there reports it.
struct UnionWord final : Op {
  DECLARE_OP;
  OPERAND(0, Real, input);
  WordUse use = {};
  ATTRIBUTES(use);

  void declareEffects(Effects& e) const override { e.isOrdered(), e.mayThrow = true; }
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
  std::optional<Values> expand(Builder& /*b*/) const override { return operands; }
};

} // namespace sgc
