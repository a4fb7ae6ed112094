#pragma once

#include "Frontend/Lowering/Unit.h"
#include "IR/Bindings.h"

namespace sgc {

// Describes what the entry points take and give. A type that Python has no form for is an error.
Bindings describeBindings(Unit& unit, llvm::ArrayRef<const clang::FunctionDecl*> entries);

} // namespace sgc
