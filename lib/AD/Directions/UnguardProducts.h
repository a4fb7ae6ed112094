#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Gives each independent loop a second form with plain products, for when the factors that it does not change are
// finite and not zero, and no limit applies.
bool unguardProducts(Module& module, Function& function);

} // namespace sgc
