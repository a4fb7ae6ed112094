#pragma once

#include "Frontend/Lowering/Unit.h"

namespace sgc {

// A parameter's default, as text for the namespace of its function or of that one's class. Empty if there is none.
std::string spellDefault(Unit& unit, const clang::ParmVarDecl* parameter);

} // namespace sgc
