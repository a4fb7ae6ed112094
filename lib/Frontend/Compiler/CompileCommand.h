// The command that will compile the generated file, from the tool's options or a compilation database.
#pragma once

#include "Frontend/Frontend.h"

#include <llvm/Support/Error.h>

namespace sgc {

// An option with its value, if that can be a separate word: {"-I", "include"}, {"-O2"}.
struct CompilerFlag {
  std::string name;
  std::optional<std::string> value = {};
};

struct CompileCommand {
  std::vector<std::string> program; // with any launcher; empty if there is no compiler on this machine
  bool isGuessed = false;           // nobody named the compiler, so the flags may be another's
  std::vector<CompilerFlag> flags;  // without the inputs, outputs and warnings
  std::string folder = ".";
  std::vector<std::string> responseFiles;
};

llvm::Expected<CompileCommand> findCompileCommand(const ParseOptions& options);

} // namespace sgc
