// Writes what a Python module needs of one source.
#pragma once

#include "Target/Cpp/Files.h"

namespace sgc {

// The names, types and comments, as JSON. The `shardgrad` Python package makes functions, classes and stubs of it.
std::string emitPythonDescription(llvm::ArrayRef<CompiledEntry> entries, Bindings bindings);

// The C++ side of each call, which needs nothing of Python. It embeds the description.
std::string emitPythonBindings(const OutputNames& names, llvm::ArrayRef<CompiledEntry> entries,
                               const Bindings& bindings, llvm::StringRef description);

} // namespace sgc
