// Derivatives that differentiated code takes itself.
#pragma once

#include "Ops/External.h"
#include "Ops/Markers.h"

namespace sgc {

NAMED_ENUM(InnerKind,
           tangent,      // gives the slope along the companion
           add_gradient, // adds to the companion and gives true, or does nothing and gives false
           linearize,    // makes the companion a `LinearSystem` for the Jacobian
           on_values);   // only calls the callee, and stops the gradient of all that it reads

// A derivative of `callee(point, closure)` by what the first leads to. Driver/InnerDerivatives.h replaces it with
// ordinary code before any analysis runs. To linearize, the callee is an entry point.
struct InnerDerivative final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, point);
  OPERAND(1, Pointer, closure);
  OPTIONAL_OPERAND(2, Pointer, companion);
  InnerKind kind = {};
  Function* callee = nullptr;
  llvm::StringRef type; // of the point, to linearize
  Argument system;
  ATTRIBUTES(kind, callee, type, system);

  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = e.mayThrow = true; }
  Function* referencedFunction() const override { return callee; }
};

// A solver's result gets its derivative from a residual here, so the solver's own derivatives are not wanted.
struct Solved final : Marker {
  DECLARE_OP;
};

} // namespace sgc
