// Gives each object that may hold a derivative a shadow with the same offsets, and each pointer to one a second
// pointer into it. Where the object holds a pointer, its shadow holds that pointer's shadow, or null for data.
#pragma once

#include "Analysis/Activity.h"
#include "Ops/Ops.h"

namespace sgc {

class Shadows final : Companions {
public:
  enum Purpose : bool { ForCotangents, ForTangents };

  // Rewrites all the functions that the analysis covers. Their shadow parameters and results follow their own.
  Shadows(Module& module, const PointsTo& pointsTo, const Activity& activity, Purpose purpose = ForCotangents);

  // Null if the pointer leads only to data.
  Value* find(const Value* pointer) const { return shadows.lookup(pointer); }

  // For a load or a store of a shadow pointer, that of the pointer itself. Otherwise `access`.
  const ScalarAccess* original(const ScalarAccess* access) const {
    return originals.lookup(access) ? originals.lookup(access) : access;
  }

private:
  bool needsOne(const Value* value) const override { return activity.hasShadow(value); }
  Value* of(Value* pointer) override { return find(pointer) ? find(pointer) : b.zero(Scalar::Ptr); }
  void define(const Value* pointer, Value* shadow) override;
  void addWithin(Block* block) override;

  void addToAccess(const ScalarAccess* op);
  Value* shadowOfResult(Op* op);
  Value* allocateFor(const Allocation* allocation);

  Builder b;
  const Activity& activity;
  Purpose purpose;
  llvm::DenseMap<const Value*, Value*> shadows;
  llvm::DenseMap<const Op*, const ScalarAccess*> originals;
};

} // namespace sgc
