// Has each access to memory in a kernel's body go through the window, the array or the heap that holds its address.
#pragma once

#include "Analysis/PointsTo.h"
#include "Target/Cuda/Launch.h"
#include "Target/Cuda/TileProducts.h"

namespace sgc {

// The windows that a kernel takes, each a parameter of its function.
class WindowList {
public:
  struct Entry {
    Launch::Use use;
    Value *input, *window;
  };

  WindowList(Module& module, Function& kernel) : module(module), kernel(kernel) {}

  // `root` is an input, or for an array its allocation.
  std::size_t position(const Launch::Use& use, Value* root);
  Value* window(const Launch::Use& use, Value* root) { return all[position(use, root)].window; }
  // That of a product's operand.
  std::size_t positionFor(const DeviceBody& body, Value* root, Type type, bool isTarget);
  llvm::ArrayRef<Entry> entries() const { return all; }

private:
  Module& module;
  Function& kernel;
  llvm::SmallVector<Entry> all;
  llvm::SmallVector<const Value*> roots;
};

// The tile's products stay, but their operands no longer mean anything.
void routeAccesses(Module& module, const DeviceBody& body, const TileProducts& products, const PointsTo& pointsTo,
                   WindowList& windows, Value* arrayOrigin);

} // namespace sgc
