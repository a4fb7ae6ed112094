// Copies of ops and blocks.
#pragma once

#include "IR/IR.h"

#include <llvm/ADT/DenseMap.h>

namespace sgc {

class Cloner {
public:
  // With a `callSite`, the copies' locations say that they were inlined there.
  explicit Cloner(Module& module, const Location* callSite = nullptr) : module(module), callSite(callSite) {}

  void map(const Value* from, Value* to) {
    copies[from] = to;
    to->nameIfUnnamed(from->name);
  }
  // The copy of a value, or the value itself if it was defined outside what was copied.
  Value* operator[](Value* value) const;

  Op* clone(const Op* op, Block* into);
  template <class T> T* clone(const T* op, Block* into) {
    return static_cast<T*>(clone(static_cast<const Op*>(op), into));
  }
  // Appends the ops of a block whose arguments are already mapped, and returns what it yields.
  Values cloneOps(const Block* from, Block* into);
  // Fills an empty block with the arguments, ops and yields of another.
  void cloneBlock(const Block* from, Block* into);

private:
  const Location* inlined(const Location* location);

  Module& module;
  const Location* callSite;
  llvm::DenseMap<const Value*, Value*> copies;
  llvm::DenseMap<const Location*, const Location*> locations;
};

} // namespace sgc
