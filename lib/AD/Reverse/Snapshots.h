// A copy of what some loops read, made once in front of them, can stand in for saving each value that they read.
#pragma once

#include "Analysis/Footprint.h"
#include "Analysis/PointsTo.h"

namespace sgc {

// What an access reaches in the loops that leave its memory alone: one entry for each point along the axes.
struct Snapshot {
  struct Axis {
    Value *index, *count;
    Polynomial stride; // in entries
  };

  Op* first; // the outermost of those loops, or else the op itself
  Value* root;
  Polynomial start; // in bytes
  Type type;
  llvm::SmallVector<Axis, 2> axes;      // along which it moves, innermost first
  llvm::SmallVector<Value*, 2> repeats; // the counts along which it does not
  std::int64_t before = 0, after = 0;   // further entries along the first axis, for neighbours

  // How many entries further along the first axis another is, if it is the same but for that.
  std::optional<std::int64_t> distanceTo(const Snapshot& other) const;

  // Inserts the copying in front of `first`, or after it if that is no loop.
  void take(Module& module);
  // In the copy, of the entry for these indices. The rest count as zero.
  Value* address(Builder& b, llvm::function_ref<Value*(Value*)> indexFor, std::int64_t distance = 0) const;
  // The step in the copy along an index.
  Value* stepAlong(Builder& b, const Value* index) const;

  Value* copy = nullptr;
  Values steps = {};
};

class Snapshots {
public:
  // Call before the functions change.
  explicit Snapshots(const PointsTo& pointsTo);

  // Null unless some loop around it leaves the memory alone.
  std::optional<Snapshot> of(Load* load) const;
  // A copy of the matrix as `reader` leaves it.
  MatrixRef take(Builder& b, Op& reader, const MatrixRef& matrix) const;

private:
  Snapshot describe(Op* reader, const Access& access) const;

  // For an op and a pointer, how many counted loops right around it neither change that memory nor throw.
  llvm::DenseMap<std::pair<const Op*, const Value*>, unsigned> quietLoops;
};

} // namespace sgc
