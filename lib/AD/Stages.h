// How each stage is differentiated, and which shadows its threads and ranks must add up.
#pragma once

#include "AD/Reload.h"
#include "AD/Shadows.h"

namespace sgc {

enum class StagePlan : std::uint8_t {
  Passive,   // nothing in it has a derivative
  Fuse,      // run each element's adjoint at once, with seed 1, and scale the total later
  Recompute, // run each element again once its cotangent is known
  Save,      // keep each chunk's tape on its rank
};

// Whether the op computes or moves anything that has a derivative. What it holds or calls does not count.
bool touchesDerivative(const Op* op, const Activity& activity);

class StagePlanner {
public:
  // Call before shadows are added.
  StagePlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayFuse);

  StagePlan planFor(const Op* stage) const { return plans.lookup(stage).plan; }
  llvm::ArrayRef<std::int64_t> sitesOf(const Op* stage) const { return plans.find(stage)->second.sites; }
  // Of a fused stage: it runs again with another seed if its totals overflow, or are all below this power of two.
  // Zero if the body has effects, so that it must run only once.
  int lowestExponentOf(const Op* stage) const { return plans.find(stage)->second.lowestExponent; }
  // Whether a body may add to what the pointer's shadow leads to, so that each thread needs its own copy.
  bool isExposed(const Value* pointer) const;
  // Tells the runtime about those shadows for as long as their objects live.
  void addExposures(Module& module, const Shadows& shadows) const;

private:
  struct Entry {
    StagePlan plan = StagePlan::Passive;
    llvm::SmallVector<std::int64_t, 4> sites;
    int lowestExponent = 0;
  };

  void plan(const Op* stage, bool mayFuse);
  bool canRecompute(const Op* stage) const;
  std::int64_t siteOf(const Object* object) const;

  const PointsTo& pointsTo;
  const Activity& activity;
  Reloading& reloading;
  Values parameters;
  llvm::DenseMap<const Op*, Entry> plans;
  llvm::DenseMap<const Object*, unsigned> exposed; // with the Reals that bodies read from it
};

} // namespace sgc
