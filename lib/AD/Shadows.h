// Gives each object that may hold a derivative a shadow with the same offsets, and each pointer to one a second
// pointer into it. Where the object holds a pointer, its shadow holds that pointer's shadow, or null for data.
#pragma once

#include "Analysis/Activity.h"
#include "IR/Builder.h"

namespace sgc {

class Shadows {
public:
  enum Purpose : bool { ForCotangents, ForTangents };

  // Rewrites all the functions that the analysis covers. Their shadow parameters and results follow their own.
  Shadows(Module& module, const PointsTo& pointsTo, const Activity& activity, Purpose purpose = ForCotangents);

  // Null if the pointer leads only to data.
  Value* of(const Value* pointer) const { return shadows.lookup(pointer); }
  // Appends the test of whether that shadow is not null at run time.
  Value* isPresent(Builder& at, const Value* pointer) const;
  // For a load or a store of a shadow pointer, that of the pointer itself. Otherwise `access`.
  const Op* original(const Op* access) const;

private:
  void addWithin(Block* block);
  void addTo(Op* op);
  void addToControl(Op* op);
  void addToAccess(Op* op);
  Value* allocateFor(const Op* allocation);
  Value* orNull(const Value* pointer);
  void define(Value* pointer, Value* shadow);

  Builder b;
  const Activity& activity;
  Purpose purpose;
  llvm::DenseMap<const Value*, Value*> shadows;
  llvm::DenseMap<const Op*, const Op*> originals;
  llvm::DenseMap<const Function*, std::pair<unsigned, unsigned>> ownCounts; // of parameters and of results
};

} // namespace sgc
