#pragma once

#include "IR/IR.h"

namespace sgc {

// The names of the globals that can change, and that may reach the function's result. One that is only printed,
// written or updated does not.
std::vector<std::string> globalsReadBy(Function* entry);

} // namespace sgc
