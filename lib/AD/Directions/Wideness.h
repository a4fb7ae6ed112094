// Which values differ between the directions of a derivative, and which memory holds such values. Both are called wide.
//
// A shadow holds only pointers to shadows of its own kind. So all that a pointer is derived from, stored in or loaded
// from is as wide as it is, and no finer pointer analysis is needed.
#pragma once

#include "Ops/Ops.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class Wideness {
public:
  // `sources` are pointers to wide memory.
  Wideness(llvm::ArrayRef<Function*> functions, llvm::ArrayRef<Value*> sources);

  bool isWideNumber(const Value* value) const { return !value->type.isPointer() && wide.contains(value); }
  bool isWidePointer(const Value* value) const { return value->type.isPointer() && wide.contains(value); }
  // Whether it takes or gives either.
  bool touches(const Op* op) const;
  // Of a push or a pop, which agree.
  bool isWideSlot(const TapeTransfer* op, unsigned position) const { return wideSlots.contains({op->pair, position}); }

  // An op that can neither run once for all directions nor once for each. Null if there is none.
  const Op* findObstacle() const;

private:
  void visit(const Op* op);
  void visitTape(const TapeTransfer* op);
  void markIf(const Value* value, bool holds);
  void flow(const Value* from, const Value* to);
  bool isSupported(const Op* op) const;

  std::vector<Function*> functions;
  llvm::DenseSet<const Value*> wide;
  llvm::DenseSet<std::pair<std::int64_t, unsigned>> wideSlots;
  bool changed = false;
};

} // namespace sgc
