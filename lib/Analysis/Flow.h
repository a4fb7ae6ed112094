// Follows a property of values forward, through arithmetic, memory and calls, and remembers where it came from.
#pragma once

#include "Analysis/PointsTo.h"

namespace sgc {

class Flow {
public:
  virtual ~Flow() = default;

  // Each returns the op to blame, or null if the property does not hold.
  const Op* of(const Value* value) const { return values.lookup(value); }
  const Op* at(const Value* pointer) const;                         // of the scalar that it points to
  const Op* within(const Value* pointer, std::int64_t bytes) const; // of anything that it leads to

protected:
  explicit Flow(const PointsTo& pointsTo) : pointsTo(pointsTo) {}

  // Calls `visit` on every op until nothing changes.
  void solve();
  virtual void visit(const Op* op) = 0;

  void mark(const Value* value, const Op* cause);
  void mark(const Cell* cell, const Op* cause);
  void markTargets(const Value* pointer, const Op* cause);
  const Op* ofAny(llvm::ArrayRef<Value*> operands) const;
  const Op* atAny(llvm::ArrayRef<Value*> pointers) const;
  const Op* withinArguments(const ExternalOp* op) const;
  void followTransfers(const Op* op);
  // What an op that has rules is computed from, if the property holds for any of that.
  const Op* ofInputs(const Op* op) const;
  // Marks the reals that such an op gives or writes.
  void markOutputs(const Op* op, const Op* cause);

  const PointsTo& pointsTo;
  llvm::DenseMap<const Cell*, const Op*> cells;
  bool changed = false;

private:
  llvm::DenseMap<const Value*, const Op*> values;
};

} // namespace sgc
