// Expressions that give a scalar, and assignments.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// Null for an expression of type void.
Value* lowerValue(FunctionBuilder& b, const clang::Expr* expression);
Value* lowerCondition(FunctionBuilder& b, const clang::Expr* expression); // C has no conversions to bool
Value* lowerValueOrAddress(FunctionBuilder& b, const clang::Expr* expression);
void lowerDiscarded(FunctionBuilder& b, const clang::Expr* expression);
// Null unless it is a constant scalar.
Value* foldConstant(FunctionBuilder& b, const clang::Expr* expression);
// Takes off one layer that means nothing at run time.
const clang::Expr* unwrap(const clang::Expr* expression);

// The operators that can also give an object.
Value* lowerAssignment(FunctionBuilder& b, const clang::BinaryOperator* assignment);
Value* lowerIncrement(FunctionBuilder& b,
                      const clang::UnaryOperator* unary); // the address if prefix, else the old value
Value* lowerConditional(FunctionBuilder& b, const clang::AbstractConditionalOperator* conditional, Value* place);
Value* lowerThreeWayComparison(FunctionBuilder& b,
                               const clang::BinaryOperator* comparison); // the ordering's one member

} // namespace sgc
