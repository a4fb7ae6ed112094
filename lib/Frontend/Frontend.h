// Parses a C++ file and lowers its entry points. Nothing outside this folder sees Clang.
#pragma once

#include "IR/Assumptions.h"
#include "IR/Diagnostics.h"
#include "IR/Interface.h"
#include "IR/Linkage.h"

namespace sgc {

struct ParseOptions {
  std::string source;
  std::string compiler; // that will build the generated file, or empty
  std::vector<std::string> compilerFlags;
  std::string buildFolder;     // with a compile_commands.json, or empty
  std::string runtimeHeaders;  // searched last
  std::string generatedSource; // to look for in compile_commands.json
};

struct LoweredFile {
  Module module;
  Interface interface;
  Diagnostics diagnostics;
  // These two work while the file is being compiled. The first lowers more of it, so the second comes last.
  Definitions* definitions = nullptr;
  std::function<Assumptions()> listAssumptions;
  MacroNames macros;
  std::vector<std::string> dependencies; // every file that was read
};

// Calls `compile` unless the source is not valid C++, then prints the diagnostics. Returns false after any error.
bool withLoweredFile(const ParseOptions& options, llvm::function_ref<void(LoweredFile&)> compile);

} // namespace sgc
