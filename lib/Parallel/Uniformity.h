// Which values of a body differ from element to element, and which pointers lead to the body's own memory.
#pragma once

#include "IR/IR.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class Uniformity {
public:
  explicit Uniformity(const Op* stage);

  bool varies(const Value* value) const { return varying.contains(value); }
  bool isOwn(const Value* pointer) const { return own.contains(pointer); }
  const Op* popOf(const Op* push) const { return pops.contains(push->imm) ? pops.at(push->imm).front() : nullptr; }
  // Whether elements may take different paths through an if or a loop.
  bool diverges(const Op* op) const;

  // Why the body cannot run a tile at a time, and where. Null if it can.
  struct Obstacle {
    const Op* op = nullptr;
    llvm::StringRef reason;
  };
  Obstacle obstacle() const { return obstacleIn(stage->body(), false); }

private:
  void visit(const Block* block);
  void mark(llvm::DenseSet<const Value*>& set, const Value* value, bool holds);
  Obstacle obstacleIn(const Block* block, bool isMasked) const;
  llvm::StringRef reasonAgainst(const Op* op, bool isMasked) const;

  const Op* stage;
  llvm::DenseSet<const Value*> varying, own;
  llvm::DenseMap<std::int64_t, llvm::SmallVector<const Op*, 1>> pops; // several, once a loop is unrolled
  bool changed = false;
};

} // namespace sgc
