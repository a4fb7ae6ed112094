// The arguments of a call, and the operands of arithmetic. C++ leaves their order to the compiler, so they are lowered
// in the real compiler's.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

bool runsRightOperandFirst(FunctionBuilder& b, const clang::BinaryOperator* binary);
bool runsLastArgumentFirst(FunctionBuilder& b, llvm::ArrayRef<const clang::Expr*> arguments);
void addArguments(FunctionBuilder& b, CallSite& call, const clang::FunctionProtoType* signature,
                  llvm::ArrayRef<const clang::Expr*> arguments, bool backward);

} // namespace sgc
