// Parses a file and lowers it. Nothing outside this folder sees Clang.
#pragma once

#include "Frontend/Compiler/CompileCommand.h"
#include "IR/Assumptions.h"
#include "IR/Diagnostics.h"
#include "IR/Interface.h"
#include "IR/Linkage.h"

namespace sgc {

// The file with the entry points.
struct LoweredFile {
  Module module;
  Interface interface;
  Diagnostics diagnostics;
  // These two work while the file is being compiled. The first lowers more of it, so the second comes last.
  Definitions* definitions = nullptr;
  std::function<Assumptions()> listAssumptions;
  MacroNames macros;
  std::vector<std::string> dependencies; // every file that was read
  std::vector<std::string> keysWithRules;
  const Location* strongDefinition = nullptr; // the first that only one translation unit may have
};

// Calls `compile` unless the source is not valid C++, then prints the diagnostics. Returns false after any error.
bool withLoweredFile(const ParseOptions& options, const CompileCommand& command,
                     llvm::function_ref<void(LoweredFile&)> compile);

// What any other file offers to that one.
struct ExportedFile {
  struct Dependency {
    std::string path, hash;
  };

  std::string ir; // as text, whose first function holds an `exports` op
  Assumptions assumptions;
  MacroNames macros;
  std::vector<Dependency> dependencies; // every file that was read
};

// Returns nothing, having printed why, after any error.
std::optional<ExportedFile> exportFile(const ParseOptions& options, const CompileCommand& command,
                                       llvm::ArrayRef<std::string> keysWithRules);

} // namespace sgc
