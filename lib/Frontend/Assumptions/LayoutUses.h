// Says what the lowered code assumes of the layouts of types.
#pragma once

#include "Frontend/Assumptions/MacroUses.h"
#include "Frontend/Assumptions/UsedCode.h"

namespace sgc {

// Whether both compilers have the type, and it has a name, though that may be private.
bool canSpell(clang::QualType type, const MacroUses& macros);

// A type with no name at all is left out: native code can neither make one nor be handed one.
void addLayoutAssumptions(const Unit& unit, const UsedCode& used, const FileOwners& owners, const MacroUses& macros,
                          Assumptions& assumptions);

} // namespace sgc
