#pragma once

#include "IR/Interface.h"

#include <llvm/Support/raw_ostream.h>

namespace sgc {

// Writes `struct Classes`, which shows the runtime's Fingerprint each class's members, in the namespace `scope`.
void emitComparedClasses(llvm::ArrayRef<ComparedClass> classes, llvm::StringRef scope, llvm::raw_ostream& out);

} // namespace sgc
