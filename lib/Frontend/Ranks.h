// Which native calls involve all ranks, and which values differ between ranks.
#pragma once

#include <clang/AST/Decl.h>

namespace sgc {

// A parameter or a field.
bool isMarkedLocal(const clang::Decl* decl);
// Whether what it returns or writes may differ between ranks that pass the same arguments.
bool isVaryingSource(const clang::FunctionDecl* callee);
bool isCollectiveOperation(const clang::FunctionDecl* callee);
bool holdsShards(clang::QualType type);

} // namespace sgc
