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

// Its input, on the way into a union. Copies pass a mark on as they do any cotangent, and this reports it.
struct UnionWord final : Op {
  DECLARE_OP;
  OPERAND(0, Real, input);
  static constexpr llvm::StringRef message = "the bits of a real that has a derivative are reached through another "
                                             "member of this union; use its real member, or assign the whole union";
  bool isOverwritten = false; // in part, so it must not be read again
  ATTRIBUTES(isOverwritten);

  void declareEffects(Effects& e) const override { e.isOrdered(), e.mayThrow = true; }
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
  std::optional<Values> expand(Builder& /*b*/) const override { return operands; }
};

} // namespace sgc
