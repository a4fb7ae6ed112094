// The function that calls an entry point on the caller's arguments and hands its result back.
#pragma once

#include "Frontend/Lowering/Unit.h"

namespace sgc {

void lowerEntry(Unit& unit, Function* function, const clang::FunctionDecl* entry);

} // namespace sgc
