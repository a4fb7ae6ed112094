// What a native call may do. Each answer comes from the callee's declaration, or from the table of effects.
#pragma once

#include <clang/AST/Decl.h>

namespace sgc {

// What such a function is given can only end up as text, an integer, an exception or a deliberate constant.
bool isObserver(const clang::FunctionDecl* callee);
bool isPure(const clang::FunctionDecl* callee);
bool touchesOnlyArguments(const clang::FunctionDecl* callee);
// Whether it may free memory that it is given. The callee is null if it is not known.
bool mayAdopt(const clang::FunctionDecl* callee);
bool isThreadSafe(const clang::FunctionDecl* callee);
// Whether it depends on its arguments alone, and changes only what a checkpoint can put back.
bool isRepeatable(const clang::FunctionDecl* callee);
// Whether what it returns or writes may differ between ranks that pass the same arguments.
bool isVaryingSource(const clang::FunctionDecl* callee);
bool isCollectiveOperation(const clang::FunctionDecl* callee);

// A container, or one of the runtime's parts of one. A checkpoint copies these by their constructors.
bool isRuntimeValue(clang::QualType type);
bool canBeRestored(clang::QualType type, const clang::ASTContext& ast);

} // namespace sgc
