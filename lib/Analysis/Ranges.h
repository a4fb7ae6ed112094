// The least and the greatest of what an integer or an address will be within a stage, computed in front of it.
#pragma once

#include "Analysis/Precomputer.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// What it appends in vain is left for dead code removal.
class Ranges {
public:
  // Both are i64s. For an address they count bytes from `base`.
  struct Range {
    Value *least, *greatest, *base = nullptr;
    bool isLoose = false; // it spans values that a wrap or a choice leaves far apart
  };

  // `isSteady` says whether the stage leaves alone what a load reads.
  Ranges(Builder& b, const Stage* stage, std::function<bool(const Load*)> isSteady);
  Ranges(const Ranges&) = delete;

  // From now on, answers are for this one iteration of the stage, or of a loop in it that is sure to be reached.
  void enter(const Op* loop, Value* index);
  // Null unless it is the same throughout that iteration, and can be had in advance.
  Value* exactly(Value* value) { return before(value); }

  std::optional<Range> of(Value* value);
  // Of the first byte and the last.
  std::optional<Range> of(const Access& access);

private:
  Value* supply(Value* value);
  std::optional<Range> compute(Value* value);
  std::optional<Range> ofArithmetic(const Op* op);
  std::optional<Range> ofAddress(const AddressOp* op);
  std::optional<Range> join(Value* first, Value* second);
  Range point(Value* value);
  Range indicesBelow(const Range& count);
  Range sum(const Range& x, const Range& y);
  Range product(const Range& x, const Range& y);
  Value* least(Value* x, Value* y) { return b.select(b.lt(x, y), x, y); }
  Value* greatest(Value* x, Value* y) { return b.select(b.lt(x, y), y, x); }

  Builder& b;
  const Stage* stage;
  std::function<bool(const Load*)> isSteady;
  Precomputer before;
  llvm::DenseMap<const Value*, Value*> indices;
  llvm::DenseSet<const Op*> sureToRun;
  llvm::DenseMap<const Value*, std::optional<Range>> found;
};

} // namespace sgc
