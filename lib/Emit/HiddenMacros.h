// Generated code is written with every macro expanded, so a macro such as `N` or `tape` could only break it.
#pragma once

#include "IR/Assumptions.h"

namespace sgc {

// Undefines the user's macros from the first of the runtime's headers to the end of a generated file.
void hideMacros(const MacroNames& macros, std::string& file);

} // namespace sgc
