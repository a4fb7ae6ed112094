// Gives a native call the symbol by which its source is found, and offers that source if it is here.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// Null if no derivative could pass through the call, or it is never lowered.
const Symbol* symbolFor(Unit& unit, const CallSite& call);
void offerFunction(Unit& unit, const clang::FunctionDecl* function);

} // namespace sgc
