// Expressions that name an object.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// A prvalue is made in a temporary.
Value* lowerAddress(FunctionBuilder& b, const clang::Expr* expression);
Value* lowerAddressOf(FunctionBuilder& b, const clang::Expr* operand); // of the operator &
Value* castPointer(FunctionBuilder& b, Value* pointer, const clang::CastExpr* cast);
Value* functionAddress(FunctionBuilder& b, const clang::FunctionDecl* callee);
Value* thisPointer(FunctionBuilder& b);

} // namespace sgc
