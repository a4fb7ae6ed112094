// Describes the user's types, so that generated code can use them and their members.
#pragma once

#include "Frontend/AST/Spelling.h"
#include "IR/IR.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

class Unit;

class SourceTypes {
public:
  // Says that `pointer` leads to an object of this type, or to an array of them. Returns it.
  Value* tag(Value* pointer, clang::QualType type);
  // The same for a parameter or a result of this type, if that is passed as a pointer.
  Value* tagPassed(Value* value, clang::QualType type);
  // Fills in the descriptions, once lowering has completed all the types that it will.
  void describeAll(const Unit& unit, llvm::function_ref<bool(clang::QualType)> canSpell);
  const SourceType* of(clang::QualType type);

private:
  std::size_t next = 0; // to be described
  llvm::MapVector<const clang::Type*, std::unique_ptr<SourceType>> types;
};

} // namespace sgc
