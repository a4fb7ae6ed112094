#pragma once

#include "IR/Interface.h"

#include <llvm/Support/raw_ostream.h>

namespace sgc {

// Writes `struct Classes`, which shows the runtime's Fingerprint each class's members.
void emitComparedClasses(llvm::ArrayRef<ComparedClass> classes, llvm::raw_ostream& out);

// The names of the globals that can change, and that may reach the function's result. One that is only printed,
// written or updated does not.
std::vector<std::string> globalsReadBy(Function* entry);

} // namespace sgc
