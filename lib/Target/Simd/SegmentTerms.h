// The arrays in which a segment of a loop's iterations keeps the terms that are added after it.
#pragma once

#include "Target/Simd/Stream.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

// A segment's terms should stay in the first-level cache.
inline constexpr std::int64_t segmentLength = 256;
// Neighbours at most this many elements apart are added to in one loop. A split loop is longer, so it touches all that
// lie between them.
inline constexpr std::int64_t widestGroup = 8;

class SegmentTerms {
public:
  explicit SegmentTerms(Builder& b) : b(b) {}

  // Each copy of the loop's body uses the same arrays, and must keep its terms in the same order.
  void beginCopy() { arrayOfTerm.clear(); }
  // `target` is the address or the carried sum that the term is for. Its iteration is `start + position` in the
  // segment.
  void keep(const Value* target, Value* term, Value* start, Value* position);

  // These follow the `length` iterations of a segment, which began at `first`.
  Value* sumFor(const Value* target, Type type, Value* length);
  void addToDeferred(const llvm::MapVector<Value*, Stream>& streams, Value* first, Value* length);

  // Puts the arrays at the start of the builder's block.
  void declareArrays() { b.block->take(b.block->ops.begin(), declarations); }

private:
  // An array, and how many elements above the lowest of its group its terms go.
  using Member = std::pair<Value*, std::int64_t>;

  void addGroup(const Stream& lowest, llvm::ArrayRef<Member> group, Value* first, Value* length);
  Value* after(Value* array, std::int64_t elements, Type type);

  Builder& b;
  Block declarations;
  Values arrays;
  llvm::DenseMap<const Value*, Value*> arrayOfTerm, arrayOfTarget;
};

} // namespace sgc
