// What --check-indices adds to the user's code. Without it, none of these appends anything.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// For a subscript of a built-in array.
void checkSubscript(FunctionBuilder& b, const clang::ArraySubscriptExpr* expression, Value* index);
// For a member of a standard class, whose `object` is given, or for a standard algorithm.
void checkArguments(FunctionBuilder& b, const clang::CallExpr* expression, const clang::Expr* object,
                    const CallSite& call);
void checkArguments(FunctionBuilder& b, llvm::ArrayRef<const clang::Expr*> arguments, const CallSite& construction);
void checkDivisor(FunctionBuilder& b, Value* divisor);
// If the call is how an assertion stops the program, appends a `fail` in its place and returns true.
bool lowerFailedAssertion(FunctionBuilder& b, const clang::CallExpr* expression);

} // namespace sgc
