#pragma once

#include "Frontend/Lowering/Unit.h"
#include "IR/Interface.h"

namespace sgc {

// Finds the entry points and custom rules of the main file, checks their signatures, and lowers them.
Interface lowerEntries(Unit& unit);

} // namespace sgc
