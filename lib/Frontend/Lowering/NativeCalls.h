// Calls that generated code makes natively, and that therefore have no derivative.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// `refusal` says why a function that has source is not lowered. Nothing is then assumed of its effects.
Value* callNatively(FunctionBuilder& b, const CallSite& call, const Refusal* refusal = nullptr);
// Whether C++ in another function could make the call.
bool canBeNative(const CallSite& call);
// Whether it constructs or destroys a base that has virtual functions or bases.
bool isDynamicBase(const CallSite& call);
std::string refusalFor(const clang::FunctionDecl* callee, bool isVirtual = false);
Value* lowerAtomic(FunctionBuilder& b, const clang::AtomicExpr* expression);
// Adds an operand to a native call, and returns the C++ that passes it as a parameter of `type`.
std::string passNatively(FunctionBuilder& b, NativeCall* op, Value* operand, clang::QualType type);

} // namespace sgc
