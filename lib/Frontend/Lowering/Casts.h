// Casts of pointers and references.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

Value* castPointer(FunctionBuilder& b, Value* pointer, const clang::CastExpr* cast);
// A pointer to reals, in place of one to void or to objects that hold nothing else.
Value* viewAsReals(FunctionBuilder& b, Value* pointer, clang::QualType real);
// The pointer that an argument was before it became void*.
const clang::Expr* beforeErasure(const clang::Expr* argument);

} // namespace sgc
