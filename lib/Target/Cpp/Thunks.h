// Text that came from another file means something only at the end of that file. A thunk is a function that is
// compiled there, takes and returns only scalars, and so can be called from the generated file.
#pragma once

#include "IR/IR.h"

namespace sgc {

struct Thunk {
  std::string name;
  std::string declaration; // for the generated file
  std::string preamble;    // that the definition needs, at global scope
  std::string definition;  // in the language of its file
};

// Replaces all such text in the functions, which came from the file at `path`, by calls of the thunks that it returns.
std::vector<Thunk> callThroughThunks(Module& module, llvm::ArrayRef<Function*> functions, llvm::StringRef path,
                                     bool isC);

} // namespace sgc
