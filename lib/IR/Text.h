// The IR as text. docs/architecture.md describes the syntax.
#pragma once

#include "IR/IR.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

namespace sgc {

void print(const Function& function, llvm::raw_ostream& out);

// The shortest text that reads back as the same number.
std::string shortestDigits(double number);

// Adds the functions in `text` to the module. `text` must outlive it.
llvm::Error parse(llvm::StringRef text, llvm::StringRef fileName, Module& module);

} // namespace sgc
