// Has Clang read one file, with the prelude, as its real compiler would.
#pragma once

#include "Frontend/Assumptions/MacroUses.h"
#include "Frontend/Compiler/Compiler.h"

#include <clang/Sema/Sema.h>

namespace sgc {

struct ParsedFile {
  clang::Sema& sema;
  const CompileCommand& command;
  const Compiler* compiler; // null if Clang stands in for it
  const FileOwners& owners;
  const MacroUses& macros;

  MacroNames macroNames() const;
  // Calls `visit(path, text)` for each of the files that were read, but for the tool's own.
  void forEachFile(llvm::function_ref<void(llvm::StringRef, llvm::StringRef)> visit) const;
};

// The file with the entry points follows the prelude. Any other comes before it, and so means what it always did.
enum class PreludePlace : std::uint8_t { First, Last };

// Calls `use` if the file is valid. Returns false, having printed why, after any error.
bool withParsedFile(const ParseOptions& options, const CompileCommand& command, PreludePlace prelude,
                    llvm::function_ref<void(const ParsedFile&)> use);

} // namespace sgc
