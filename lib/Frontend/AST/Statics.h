// Generated code cannot name a function's static variable, so it makes a constant one anew in each call.
#pragma once

#include <clang/AST/Decl.h>

namespace sgc {

// Whether nothing can tell the new one from the one that the first call made.
bool canRemake(const clang::VarDecl* variable, const clang::FunctionDecl* function);

} // namespace sgc
