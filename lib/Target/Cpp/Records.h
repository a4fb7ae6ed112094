// Shows the runtime the members of the user's classes.
#pragma once

#include "IR/Interface.h"

#include <llvm/Support/raw_ostream.h>

namespace sgc {

// Specialises `Members`, which ties them so that the runtime can walk a value and its derivative side by side.
void emitMembers(llvm::ArrayRef<Record> records, llvm::raw_ostream& out);
// Specialises `Owning` for those that hold views, with the struct that is their gradient.
void emitOwners(llvm::ArrayRef<Record> records, llvm::raw_ostream& out);
// Specialises the `Fields` of the current namespace, which visits them. That suits even bit-fields and private members.
void emitFields(llvm::ArrayRef<Record> records, llvm::raw_ostream& out);

} // namespace sgc
