// Writes the generated header and source.
#pragma once

#include "IR/Interface.h"
#include "Ops/Ops.h"

namespace sgc {

struct CompiledEntry {
  struct Pair {
    Function *forward, *backward;
  };

  const Entry* entry;
  Pair gradient; // with no reverse sweep if the forward one does both, and returns the value
  Pair pullback; // which may outlive the caller's data; often the same functions
  Function *value = nullptr, *jvp = nullptr;
  Pair hvp = {};
  Pair wideJvp = {}, wideVjp = {}, wideHvp = {}; // for many directions at once, where that is possible
  bool rereadsShards = false;                    // in the pullback: a step that runs again does, and a custom rule may
  bool mayChangeArguments = false;               // by another way to their memory
};

// Each path is as an #include in the output folder would spell it.
struct OutputNames {
  std::string source;                    // the user's file
  std::string header;                    // the generated one
  std::vector<std::string> declarations; // the files that declare the entry points
  bool hasLineDirectives = false;
};

void writeBanner(const OutputNames& names, llvm::raw_ostream& out);
// The sweeps, and all that they call.
std::vector<Function*> functionsOf(llvm::ArrayRef<CompiledEntry> entries);
// The name of the namespace that keeps those apart from another generated file's.
std::string scopeFor(const OutputNames& names, llvm::ArrayRef<CompiledEntry> entries);

std::string emitHeader(const OutputNames& names, const Interface& interface);
std::string emitSource(const OutputNames& names, llvm::ArrayRef<CompiledEntry> entries, const Interface& interface);

// For a user's header that only one translation unit may include. The generated header then includes the generated
// source, whose name is `sourceName`, and that is empty when it is compiled on its own.
void compileSourceWithHeader(llvm::StringRef sourceName, std::string& header, std::string& source);

} // namespace sgc
