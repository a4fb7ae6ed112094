// The definitions that a translation unit has for the symbols of native calls.
#pragma once

#include "Frontend/Lowering/Unit.h"
#include "IR/Linkage.h"

namespace sgc {

// Lowers those for one symbol, which may be from another file.
std::vector<Definition> lowerDefinitions(Unit& unit, const Symbol& symbol);
// Lowers all that another file could ask for, and all that those could.
std::vector<Definition> lowerAllDefinitions(Unit& unit);

} // namespace sgc
