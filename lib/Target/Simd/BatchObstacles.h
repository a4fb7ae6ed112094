// What keeps a body from running a tile at a time.
#pragma once

#include "Analysis/PointsTo.h"

namespace sgc {

struct BatchObstacle {
  const Op* op = nullptr; // null if there is none
  llvm::StringRef reason = {};
};

// The stages share a tape, so all or none of them run in tiles.
BatchObstacle findBatchObstacle(llvm::ArrayRef<const Stage*> stages);

} // namespace sgc
