// The function that calls an entry point on the caller's arguments and hands its result back.
#pragma once

#include "Frontend/Lowering/Unit.h"

namespace sgc {

// An entry point as its generated functions take it.
struct EntryDeclaration {
  const clang::FunctionDecl* function;
  llvm::SmallVector<const clang::ParmVarDecl*> parameters; // the first is made up, if it stands for a member's object
};

void lowerEntry(Unit& unit, Function* function, const EntryDeclaration& declaration);

// What its generated functions give as its value. For a Map or a Ref, that is a plain matrix.
clang::QualType deliveredType(Unit& unit, const clang::FunctionDecl* entry);

} // namespace sgc
