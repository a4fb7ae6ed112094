// Writes the code that stops the build when the compiler does not see the program that the tool saw.
#pragma once

#include "IR/Assumptions.h"
#include "Target/Cpp/Files.h"

namespace sgc {

// Adds the checks to the text of the generated files, and hides `macros` from all but the checks of macros.
void insertChecks(Assumptions assumptions, const MacroNames& macros, const OutputNames& names, std::string& header,
                  std::string& source);

// What goes before and after the #include of another file, whose macros are hidden from `code`, which comes last.
struct CheckedText {
  std::string before, after;
};
CheckedText withChecks(Assumptions assumptions, const MacroNames& macros, bool isC, std::string code);

} // namespace sgc
