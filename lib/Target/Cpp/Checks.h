// Writes the code that stops the build when the compiler does not see the program that the tool saw.
#pragma once

#include "IR/Assumptions.h"
#include "Target/Cpp/Files.h"

namespace sgc {

// Adds the checks to the text of the generated files, and hides `macros` from all but the checks of macros.
void insertChecks(Assumptions assumptions, const MacroNames& macros, const OutputNames& names, std::string& header,
                  std::string& source);

} // namespace sgc
