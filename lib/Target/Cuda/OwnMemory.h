// Where a kernel keeps what an element allocates. Memory that is reached only through addresses that visibly come from
// its allocation can be laid out for speed. The rest is on the element's heap.
#pragma once

#include "Target/Cuda/DeviceBody.h"

namespace sgc {

class OwnMemory {
public:
  explicit OwnMemory(const DeviceBody& body);

  // Whether it can be a variable of the kernel, if only one step uses it.
  bool suitsLocal(const Allocate* op) const;
  // The type of its scalars, if it can be an array that the runtime allocates for all threads, interleaved.
  std::optional<Type> arrayType(const Allocate* op) const;

private:
  struct Uses {
    bool escapes = false, isAligned = true;
    llvm::SmallVector<Type, 1> types;
  };

  void noteAccess(Value* pointer, Type type);

  const DeviceBody& body;
  llvm::DenseMap<const Value*, Uses> uses; // by root
};

// Calls `visit` for each pointer that the block's ops do more with than reach memory, compare it or move it.
void forEachEscaping(const Block* block, llvm::function_ref<void(Value*)> visit);

} // namespace sgc
