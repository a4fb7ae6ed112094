// What keeps a body from running a tile at a time.
#pragma once

#include "Parallel/OwnMemory.h"

namespace sgc {

struct BatchObstacle {
  const Op* op = nullptr; // null if there is none
  llvm::StringRef reason = {};
};

BatchObstacle findBatchObstacle(const Op* stage);

} // namespace sgc
