// Quick answers about memory within one function, for the passes that run before the points-to analysis can.
#pragma once

#include "IR/IR.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Whether operand 0 and the result are addresses in the same object.
bool derivesAddress(const Op* op);
// Where a pointer comes from, once all address arithmetic is taken off.
Value* rootOf(Value* pointer);
// A pointer as a base plus a constant number of bytes.
std::pair<Value*, std::int64_t> splitOffset(Value* pointer);
bool isAllocation(const Value* pointer);
inline bool endsWithBlock(const Op* op) { return op && (op->is(Kind::Local) || op->is(Kind::Scratch)); }
// The `elements` op that a pointer leads back to, through any nested vectors.
Op* elementsOf(Value* pointer);
// The pointers through which a load or a contract reads.
Values readPointers(const Op* op);
// Whether control never reaches the end of the block.
bool endsInThrow(const Block* block);
// Whether the op is anywhere within such a block.
bool isOnWayToThrow(const Op* op);
bool mayThrow(const Op* op);
// Whether it is a division that may stop the program.
bool mayTrap(const Op* op);
// Whether heap memory may be freed on the way to a throw: by a delete, or by code that is handed what points to it.
bool mayFreeWhenThrowing(const Block* block);
// Whether an opaque op does the same each time that it is handed the same, and nothing else.
bool isRepeatable(const Op* op);

class Aliasing {
public:
  explicit Aliasing(const Function& function);

  // Whether an allocation is reached only through addresses that visibly come from it.
  bool isPrivate(const Value* root) const { return privateRoots.contains(root); }
  bool isSafeToLoad(Value* pointer, Type type) const;
  // Whether `op`, or anything in it that completes, may change what `load` reads.
  bool mayClobber(const Op* op, const Op* load);
  // The same for any element of the array at `pointer`.
  bool mayChangeArray(const Op* op, Value* pointer, Type type);
  void forget(const Op* changed) { writers.erase(changed); }

private:
  bool isImmutable(Value* pointer) const;
  bool mayOverlap(const Op* writer, const Op* load) const;
  bool isApartFrom(const Value* allocation, const Value* other) const;
  llvm::ArrayRef<const Op*> writersIn(const Op* op);

  const Function& function;
  llvm::DenseSet<const Value*> privateRoots;
  llvm::DenseMap<const Op*, unsigned> order;
  llvm::DenseMap<const Op*, std::vector<const Op*>> writers;
};

} // namespace sgc
