// Where a derivative would be lost, and only the run can tell whether there is one.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// The program goes on without this real's derivative, as when it reads the bits. So the real gets NaN for its
// cotangent, and must have no tangent.
struct Drop final : Op {
  DECLARE_OP;
  OPERAND(0, Real, input);
  llvm::StringRef message;
  bool leavesMark = false; // in the NaN, for a union to find. That takes a call, which keeps a body out of tiles
  ATTRIBUTES(message, leavesMark);

  void declareEffects(Effects& e) const override { e.isOrdered(), e.mayThrow = true; }
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
  std::optional<Values> expand(Builder& /*b*/) const override { return Values(); }
};

// False for a mark, and for the shadow of a pointer that was in the word before.
Value* isNonZeroDerivative(Builder& b, Value* derivative);
Value* markOfBits(Builder& b, Type type);
void failIf(Builder& b, Value* condition, llvm::StringRef message);

} // namespace sgc
