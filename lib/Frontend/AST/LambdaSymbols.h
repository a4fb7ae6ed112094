// What the real compiler calls the code behind a pointer to a lambda, which has no name in C++.
#pragma once

#include "Frontend/AST/Keys.h"

namespace sgc {

// For a lambda's own static function, or std::function's for calling one. Empty unless the symbol surely is no other
// function's, and the closure is laid out as here. There may be no such symbol.
std::string lambdaSymbol(const clang::FunctionDecl* function, const Keys& keys, bool isGcc);

// Of a function that has such a symbol: the variable whose initialiser has the lambda, or null.
const clang::VarDecl* variableAround(const clang::FunctionDecl* function);

} // namespace sgc
