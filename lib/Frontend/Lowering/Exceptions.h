// Throwing and catching. The block of a `try` becomes a function, and the inliner has that return what it would throw.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

#include <clang/AST/StmtCXX.h>

namespace sgc {

void lowerThrow(FunctionBuilder& b, const clang::CXXThrowExpr* expression);
// `lowerPart` lowers the block or a handler.
void lowerTry(FunctionBuilder& b, const clang::CXXTryStmt* statement,
              llvm::function_ref<void(const clang::Stmt*)> lowerPart);

} // namespace sgc
