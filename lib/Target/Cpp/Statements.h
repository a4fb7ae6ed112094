#pragma once

#include "Target/Cpp/Names.h"

#include <llvm/Support/raw_ostream.h>

namespace sgc {

struct FunctionStyle {
  llvm::function_ref<bool(llvm::StringRef)> isReserved;
  bool hasLineDirectives;
  llvm::StringRef qualifiers = "";
};

// Every function takes the tape first, and returns its results as a tuple if it has several.
// Declares and defines the functions, and the destructors of their guards. Returns the names that they were given.
Names emitFunctions(llvm::ArrayRef<Function*> called, const FunctionStyle& style, llvm::raw_ostream& out);
// Completes the #line directives that return to the generated file, once all its lines are in place.
std::string withOwnLines(llvm::StringRef file, llvm::StringRef path);

// Text that cannot end the `//` comment that it is put in, nor continue it onto the next line.
std::string commentText(llvm::StringRef text);

// What the native calls in those need at global scope.
void emitGlobalDeclarations(llvm::ArrayRef<Function*> called, llvm::raw_ostream& out);
// Whether the C++ for it would use the tape.
bool needsTape(const Function& function);

} // namespace sgc
