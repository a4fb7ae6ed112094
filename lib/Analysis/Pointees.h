// What each pointer leads to, in the types of the user's program.
#pragma once

#include "Ops/Ops.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Whether the op gives its first operand, and does nothing else.
bool isIdentity(const Op* op);
// The same, or that pointer moved to a member.
bool onlyAddsOffset(const Op* op);
// A pointer as the base that it comes from by such ops, and the offset.
std::pair<const Value*, std::int64_t> splitFields(const Value* pointer);

class Pointees {
public:
  // A forward sweep must come before its reverse sweep.
  explicit Pointees(llvm::ArrayRef<Function*> functions);

  // The outermost object that starts there, or null.
  const SourceType* of(const Value* pointer) const { return types.lookup(pointer); }
  // From the object at the pointer's base, inward. Empty if that is unknown.
  SourceType::Path pathOf(const Value* pointer) const;
  // The same, as far as the first element of the array that the op moves in. Empty if there is none.
  SourceType::Path arrayOf(const Index* index) const;
  // The value of the forward sweep that a popped one restores, or null.
  const Value* savedAs(const Value* popped) const { return saved.lookup(popped); }

private:
  void infer(const Block* block);
  Values sourcesOf(const Op* op, unsigned k);
  const SourceType* inferFromOperands(const Op* op) const;

  llvm::DenseMap<const Value*, const SourceType*> types;
  llvm::DenseSet<const Value*> changing; // carried pointers whose pointee does not stay the same
  llvm::DenseMap<std::int64_t, llvm::SmallVector<const Op*, 1>> pushes;
  llvm::DenseMap<const Value*, const Value*> saved;
};

} // namespace sgc
