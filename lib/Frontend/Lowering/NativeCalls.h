// Calls that generated code makes natively, and that therefore have no derivative.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// `refusal` says why a function that has source is not lowered. Nothing is then assumed of its effects.
Value* callNatively(FunctionBuilder& b, const CallSite& call, const Refusal* refusal = nullptr);
void lowerThrow(FunctionBuilder& b, const clang::CXXThrowExpr* expression);
// Adds an operand to a native call, and returns the C++ that passes it as a parameter of `type`.
std::string passNatively(FunctionBuilder& b, NativeCall* op, Value* operand, clang::QualType type);

} // namespace sgc
