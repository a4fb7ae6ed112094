// How a part of a tile uses the arrays from outside its stage, so that accesses may move past each other.
//
// What a body stores to is its element's alone, and it only reads or only adds to any other such array. So accesses can
// be in each other's way only if they begin at the same array, or if the body found or chose a pointer itself.
#pragma once

#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

class OutsideArrays {
public:
  using Users = llvm::SmallVector<const Op*, 2>;

  OutsideArrays(const Stage* stage, const Block* part);

  // For each array, in order. It is empty if the part may reach them in other ways.
  auto all() const { return llvm::make_second_range(users); }
  bool isOnlyRead(Value* pointer) const { return hasOnly<Load>(pointer); }
  bool isOnlyAddedTo(Value* pointer) const { return hasOnly<Accumulate>(pointer); }

private:
  template <class Kind> bool hasOnly(Value* pointer) const {
    const auto found = users.find(sourceOf(pointer));
    return found != users.end() && llvm::all_of(found->second, [](const Op* op) { return op->is<Kind>(); });
  }

  llvm::MapVector<const Value*, Users> users;
};

} // namespace sgc
