// Gives the user's code the real compiler's macros. System headers keep Clang's, or they would not parse.
#pragma once

#include "Frontend/Compiler/Compiler.h"
#include "Frontend/Compiler/FileOwners.h"

namespace sgc {

// With `forLibraries`, the libraries that are not system headers get the real compiler's too.
std::unique_ptr<clang::PPCallbacks> switchCompilerMacros(clang::Preprocessor& preprocessor, const FileOwners& owners,
                                                         Compiler& compiler, bool forLibraries);

// Undefines the macros that could clash with ordinary names, while the file at `path` is read.
std::unique_ptr<clang::PPCallbacks> hideMacrosFrom(llvm::StringRef path, clang::Preprocessor& preprocessor,
                                                   const FileOwners& owners);

} // namespace sgc
