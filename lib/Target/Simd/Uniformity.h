// Which values of a body differ among the elements of a tile that compute them.
#pragma once

#include "Target/Simd/LaneOps.h"
#include "Target/Simd/TileMemory.h"

namespace sgc {

class Uniformity {
public:
  explicit Uniformity(llvm::ArrayRef<const Stage*> stages);

  const TileMemory memory;

  bool varies(const Value* value) const { return varying.contains(value); }
  // Whether elements may take different paths through an if or a loop.
  bool diverges(const Op* op) const {
    return varies(op->as<BlockOp>()->decision()) && !(op->is<If>() && op->as<If>()->shortcut);
  }
  // Whether only some of the elements that reach `outer`, or the body if that is null, may reach `op`.
  bool isMasked(const Op* op, const Block* outer = nullptr) const;
  // Whether a write must leave alone the lanes that are not running. They never see memory allocated without them.
  bool sparesIdleLanes(const Op* write, Value* pointer) const;
  // Whether the op has no form for a whole tile, and so runs for each lane in turn.
  bool runsByLane(const Op* op) const;

private:
  void noteTruncated(const Op* op);
  void visit(const Op* op);
  void visitControl(const Op* op);

  bool anyVaries(llvm::ArrayRef<Value*> values) const;
  void mark(const Value* value, bool holds) { changed |= holds && varying.insert(value).second; }

  llvm::DenseSet<const Value*> varying;
  llvm::DenseSet<const Value*> truncated; // the reals on which a whole number depends
  llvm::DenseSet<const Cell*> varyingCells, truncatedCells;
  bool changed = false;
};

} // namespace sgc
