// A copy of what some loops read, made once in front of them, can stand in for saving each value that they read.
#pragma once

#include "Analysis/Footprint.h"
#include "Analysis/PointsTo.h"

namespace sgc {

inline constexpr std::int64_t farthestNeighbour = 8; // in steps along an axis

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
  llvm::SmallVector<Axis, 2> axes;         // along which it moves, innermost first
  llvm::SmallVector<Value*, 2> repeats;    // the counts along which it does not
  bool isWhole = false;                    // the axes leave few gaps, so the copy has those too, and keeps the strides
  std::vector<Polynomial> neighbours = {}; // how far from it others are that the copy must serve, in entries

  // Of another that is the same but for a few steps along the first axis, or if it is whole along any.
  std::optional<Polynomial> distanceTo(const Snapshot& other) const;

  // Inserts the copying in front of `first`, or after it if that is no loop.
  void take(Module& module);
  // In the copy, of the entry for these indices. The rest count as zero.
  Value* address(Builder& b, llvm::function_ref<Value*(Value*)> indexFor, const Polynomial& distance = 0) const;
  // The step in the copy along an index.
  Value* stepAlong(Builder& b, const Value* index) const;

  Value* copy = nullptr;
  Values steps = {};
  Value* origin = nullptr; // the place in the copy of its first entry
};

class Snapshots {
public:
  // Call before the functions change.
  explicit Snapshots(const PointsTo& pointsTo);

  // Null unless some loop around it leaves the memory alone.
  std::optional<Snapshot> of(Load* load) const;
  // Null unless several such loops go through all of an array between two places, as those of a stencil do.
  std::optional<Snapshot> wholeOf(Load* load) const;
  // A copy of the matrix as `reader` leaves it.
  MatrixRef take(Builder& b, Op& reader, const MatrixRef& matrix) const;

private:
  Snapshot describe(Op* reader, const Access& access, bool isWhole = false) const;

  // For an op and a pointer, how many counted loops right around it neither change that memory nor throw.
  llvm::DenseMap<std::pair<const Op*, const Value*>, unsigned> quietLoops;
};

} // namespace sgc
