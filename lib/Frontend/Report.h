// Prints diagnostics as Clang prints its own.
#pragma once

#include "IR/Diagnostics.h"

#include <clang/Basic/Diagnostic.h>

namespace sgc {

void report(const Diagnostics& diagnostics, clang::DiagnosticsEngine& engine);

} // namespace sgc
