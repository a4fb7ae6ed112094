// The adjoint of a store clears a cotangent. Memory that starts as zeros and is then added to has had no store, so the
// adjoint of its allocation must clear it, or a second pullback would start with what the first one left.
#pragma once

#include "Analysis/Activity.h"

namespace sgc {

class ZeroedMemory {
public:
  ZeroedMemory() = default;
  // Call before shadows are added.
  ZeroedMemory(const PointsTo& pointsTo, const Activity& activity);

  // Appends what clears the reals of the shadow, if the allocation needs that.
  void clearCotangents(Adjoints& d, const Allocate* memory) const;

private:
  // Within each element. Without a type, it is the whole element.
  struct Run {
    std::int64_t offset = 0, count = 0;
    std::optional<Type> type = {};
    bool isCertain = true;
  };

  llvm::DenseMap<const Op*, llvm::SmallVector<Run, 1>> runs;
};

} // namespace sgc
