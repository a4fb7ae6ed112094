// Makes Clang lay out classes as the real compiler does.
#pragma once

#include "Frontend/Compiler/Compiler.h"

#include <clang/AST/ASTContext.h>

namespace sgc {

// The ABI lets members go in the padding at the end of a base, unless that is "a POD in the sense of C++03". Compilers
// differ on what newer features do to that, so this asks the real one. Call it just before parsing: it replaces
// the reader of modules, which has read none.
void reuseTailPaddingLike(const Compiler& compiler, clang::ASTContext& ast);

} // namespace sgc
