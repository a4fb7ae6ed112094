// Which reals depend on a differentiable parameter, and which memory therefore needs a shadow.
#pragma once

#include "Analysis/Flow.h"
#include "IR/Diagnostics.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class Activity : public Flow {
public:
  explicit Activity(const PointsTo& pointsTo);

  bool isActive(const Value* value) const { return of(value) != nullptr; }
  // An object has a shadow if it holds an active real, or a pointer to an object with a shadow.
  bool hasShadow(const Object* object) const { return shadowed.contains(object); }
  bool hasShadow(const Value* pointer) const;
  // Whether a pointer with a shadow may also point to data, whose shadow is null.
  bool mayPointToData(const Value* pointer) const;

  // Reports each place where a derivative would go somewhere that it cannot be followed.
  void check(Diagnostics& diagnostics) const;

private:
  void visit(const Op* op) override;
  void checkDerivedClasses(const ExternalOp* op, Diagnostics& diagnostics) const;
  void checkForeign(const ForeignCall* call, Diagnostics& diagnostics) const;
  void checkWrite(const Op* op, const Access& write, Diagnostics& diagnostics) const;
  void checkClaim(const Op* op, Diagnostics& diagnostics) const;

  Varying parameter; // stands for the cause of a parameter's own activity
  llvm::DenseSet<const Object*> shadowed;
  llvm::DenseSet<const Value*> nullTangents; // pointers of forward mode that may be null
};

} // namespace sgc
