#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Whether the op, or one that it holds, may look at the elements of a container. Copying a container does not.
bool mayReadElements(const Op* op);

} // namespace sgc
