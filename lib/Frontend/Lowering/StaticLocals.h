// A function's static variable has no name outside it, nor has a private one. Generated code reaches it by its symbol,
// so it stays one object.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

Value* addressOfStatic(FunctionBuilder& b, const clang::VarDecl* variable);
// Runs the initialiser, unless some call has, be it plain or generated.
void declareStaticLocal(FunctionBuilder& b, const clang::VarDecl* variable);

} // namespace sgc
