// Expressions that name an object.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// A prvalue is made in a temporary.
Value* lowerAddress(FunctionBuilder& b, const clang::Expr* expression);

Value* lowerAddressOf(FunctionBuilder& b, const clang::Expr* operand); // of the operator &

Value* thisPointer(FunctionBuilder& b);

} // namespace sgc
