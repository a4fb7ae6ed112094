// The flags and extra files with which Clang reads the user's code as the real compiler will.
#pragma once

#include "Frontend/Compiler/Compiler.h"

#include <map>

namespace sgc {

constexpr llvm::StringRef virtualFolder = "/shardgrad-prelude/";
// Defines the real compiler's macros, before any other file is read.
constexpr llvm::StringRef compilerMacrosFile = "/shardgrad-prelude/compiler-macros.h";
// Undefines `ordinaryWordsDefinedBy` the command, while the prelude is read.
constexpr llvm::StringRef hideMacrosFile = "/shardgrad-prelude/hide-macros.h";

// The macros such as N that -D sets, which could clash with names in the runtime. Its settings have underscores.
std::vector<std::string> ordinaryWordsDefinedBy(const CompileCommand& command);

// CMake's header to precompile, which Clang is given a changed copy of.
bool isPrecompiledHeader(llvm::StringRef path);

struct ClangInvocation {
  std::vector<std::string> flags;
  std::map<std::string, std::string> files; // by path: those that exist only for Clang, or read differently for it
};

// Without a `compiler`, Clang stands in for it.
ClangInvocation clangInvocation(const CompileCommand& command, const Compiler* compiler, const std::string& resources);

} // namespace sgc
