#pragma once

#include "Frontend/Lowering/EntryPoint.h"

namespace sgc {

// Describes what the entry points take and give. A type that Python has no form for is an error.
Bindings describeBindings(Unit& unit, llvm::ArrayRef<Entry> entries, llvm::ArrayRef<EntryDeclaration> declarations);

} // namespace sgc
