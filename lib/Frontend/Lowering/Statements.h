// Statements. `return`, `break` and `continue` set a flag, and whatever they skip is put under an `if`.
#pragma once

#include "Frontend/Lowering/Initialization.h"

namespace sgc {

void lowerFunctionBody(FunctionBuilder& b, const clang::Stmt* body, const ReturnSlot& result);

// GNU's ({ ... }), which `assert` uses in C.
Value* lowerStatementExpression(FunctionBuilder& b, const clang::StmtExpr* expression);

} // namespace sgc
