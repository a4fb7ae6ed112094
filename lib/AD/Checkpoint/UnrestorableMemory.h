// The memory that a checkpoint cannot put back, and the ops that therefore must not run again: globals, the caller's
// data, and all that code with effects is handed.
#pragma once

#include "AD/Reloading.h"
#include "Analysis/BodyContents.h"
#include "Analysis/Flow.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

// The pointers that it marks are those which only the first run of a step can follow.
class UnrestorableMemory : public Flow {
public:
  // `loops` are those that run again. `reloading` must know which stages are fused.
  UnrestorableMemory(const PointsTo& pointsTo, const Reloading& reloading, llvm::ArrayRef<const Op*> loops);

  bool isReplayed(const Op* op) const { return loopsAround.contains(op); }
  // Whether `op` could find other contents in these bytes, or none, when it runs again.
  bool holds(const Op* op, Value* pointer, std::int64_t bytes) const;
  // The same for all that unseen code can reach through an argument.
  bool isHanded(const Op* op, const HandedArgument& argument) const;
  bool runsOnce(const Op* op) const;
  // Whether code with effects may keep or free the object.
  bool owns(const Object* object) const { return owned.contains(object); }

private:
  using Range = std::pair<std::int64_t, std::int64_t>;

  void visit(const Op* op) override;
  void visitForeign(const ForeignCall* call);
  void visitWrite(const Op* op, const Access& write);
  void lose(Place place, std::int64_t bytes);
  void loseAll(const Object* object);
  bool mayChange(const Op* op, Place place) const;

  const Reloading& reloading;
  llvm::DenseMap<const Op*, llvm::SmallVector<const Op*, 1>> loopsAround;
  llvm::DenseMap<const Op*, std::vector<std::pair<const Stage*, BodyContents>>> stagesAround; // each loop
  llvm::DenseMap<const Object*, llvm::SmallVector<Range, 1>> lost;
  llvm::DenseSet<const Object*> owned;
};

} // namespace sgc
