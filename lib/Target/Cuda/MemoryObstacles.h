#pragma once

#include "Analysis/PointsTo.h"
#include "Target/Cuda/DeviceBody.h"

namespace sgc {

// The first use of memory that a kernel cannot make. `pointsTo` is of the body and any that it shares a tape with.
KernelObstacle findMemoryObstacle(const DeviceBody& body, const PointsTo& pointsTo);

} // namespace sgc
