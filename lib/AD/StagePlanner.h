// How each stage is differentiated, and which shadows its threads and ranks must add up.
#pragma once

#include "AD/Reloading.h"
#include "AD/Shadows.h"
#include "AD/SharedReads.h"
#include "Analysis/BodyContents.h"

namespace sgc {

// Whether the op computes, makes or writes anything that has a derivative. What it holds or calls does not count.
bool touchesDerivative(const Op* op, const Activity& activity);

class StagePlanner {
public:
  // Call before shadows are added.
  StagePlanner(Module& module, const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayFuse);

  const StagePlan& planFor(const Stage* stage) const { return plans.at(stage); }
  // Whether a body may add to what the pointer's shadow leads to, so that each thread needs its own copy.
  bool isReduced(const Value* pointer) const;
  // Whether a block's reader adds straight to the shadow all the same.
  bool addsDirectly(const Op* reader, const Value* pointer) const { return directReads.contains({reader, pointer}); }
  // Tells the runtime which blocks of a parallel loop may be reversed side by side.
  void addSchedules(Diagnostics& diagnostics) const;
  // Tells the runtime about those shadows for as long as their objects live.
  void addReductions(const Shadows& shadows) const;

private:
  void plan(const Stage* stage, bool mayFuse);
  void planBlocks(const Stage* stage, StagePlan& plan);
  bool findReductions(const BodyContents& contents, StagePlan& plan);
  bool canRecompute(const Stage* stage) const;
  bool mayRunAgain(const Op* op, const Stage* stage) const;
  std::int64_t siteOf(const Object* object) const;

  Module& module;
  const PointsTo& pointsTo;
  const Activity& activity;
  Reloading& reloading;
  Values parameters;
  llvm::DenseMap<const Op*, StagePlan> plans;
  std::vector<SharedReads> sharedReads;
  llvm::DenseSet<SharedReads::Read> directReads;
  llvm::DenseMap<const Object*, unsigned> reduced; // with the Reals that bodies read from it
};

} // namespace sgc
