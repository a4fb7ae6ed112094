// Which reals depend on a differentiable parameter, and which memory therefore needs a shadow.
#pragma once

#include "Analysis/Flow.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class Activity : public Flow {
public:
  using Flow::ofInputs, Flow::withinArguments;

  explicit Activity(const PointsTo& pointsTo);

  bool isActive(const Value* value) const { return of(value) != nullptr; }
  // An object has a shadow if it holds an active real, or a pointer to an object with a shadow.
  bool hasShadow(const Object* object) const { return shadowed.contains(object); }
  bool hasShadow(const Value* pointer) const;
  // Whether a pointer with a shadow may also point to data, whose shadow is null.
  bool mayPointToData(const Value* pointer) const;

  bool holdsRealsAndPointers(const Value* pointer, Type type) const;
  bool isActive(const Cell& cell) const { return cells.contains(&cell); }
  // Whether a derivative is among what the call can read.
  bool isGivenDerivative(const ForeignCall* call) const;

  bool sendsDerivative() const;
  // Whether some rank may send a derivative to this message.
  bool mayReceiveDerivative(const Message* message) const;

  // Whether native code may write reals in an object that holds derivatives at another time. No op's adjoint then
  // clears their cotangents, so that of the allocation clears its whole shadow.
  bool canBeFilledNatively(const Object& object) const;
  bool isFilledNatively(const Op* allocation) const { return filledNatively.contains(allocation); }

private:
  void findStoppedLoads();
  void visit(const Op* op) override;

  Varying parameter; // stands for the cause of a parameter's own activity
  std::vector<const Message*> messages;
  llvm::DenseSet<const Object*> shadowed;
  llvm::DenseSet<const Op*> filledNatively;
  llvm::DenseSet<const Op*> stoppedLoads;    // whose results only `stop_gradient` takes
  llvm::DenseSet<const Value*> nullTangents; // pointers of forward mode that may be null
};

} // namespace sgc
