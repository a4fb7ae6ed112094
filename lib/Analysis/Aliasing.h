// Whether one op may change what another reads, within one function. PointsTo tells objects apart, and this adds what
// the offsets, the types and the order of the ops say.
#pragma once

#include "Analysis/PointsTo.h"

namespace sgc {

inline bool isAllocation(const Value* pointer) { return pointer->definedBy<Allocation>() != nullptr; }
// Whether heap memory may be freed on the way to a throw: by a delete, or by code that is handed what points to it.
bool mayFreeWhenThrowing(const Block* block);

class Aliasing {
public:
  explicit Aliasing(const Function& function);

  // Whether an allocation is reached only through addresses that visibly come from it.
  bool isPrivate(const Value* root) const;
  bool isSafeToLoad(Value* pointer, Type type) const;
  // Whether `op`, or anything in it that completes, may change the memory of an access. If the op computes the
  // address, that is about one iteration of it.
  bool mayClobber(const Op* op, const Access& access);
  bool mayClobber(const Op* op, const ScalarAccess* access) { return mayClobber(op, access->effects().accesses[0]); }
  void forget(const Op* changed) { writers.erase(changed); }

private:
  bool isImmutable(Value* pointer) const;
  bool mayWrite(const Op* writer, const Access& access) const;
  bool mayOverlap(const Access& write, const Access& other) const;
  bool isApartFrom(const Value* allocation, const Value* other) const;
  llvm::ArrayRef<const Op*> writersIn(const Op* op);

  const Function& function;
  const PointsTo pointsTo;
  llvm::DenseMap<const Op*, unsigned> order;
  llvm::DenseMap<const Op*, std::vector<const Op*>> writers;
};

} // namespace sgc
