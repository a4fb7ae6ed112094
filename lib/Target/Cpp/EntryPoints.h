// Writes the functions that users call for an entry point, such as f_grad and f_vjp, and their result types.
#pragma once

#include "Target/Cpp/Files.h"
#include "Target/Cpp/Names.h"

#include <llvm/Support/raw_ostream.h>

namespace sgc {

void declareEntryPoint(const Entry& entry, llvm::raw_ostream& out);
// `scope` is the namespace that holds the sweeps and the compared classes.
void defineEntryPoint(const CompiledEntry& compiled, Names& names, llvm::StringRef scope, llvm::raw_ostream& out);

} // namespace sgc
