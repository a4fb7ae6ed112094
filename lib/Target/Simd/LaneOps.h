// The ops that only tiles and vector loops have. The C++ target calls the runtime function of each one's name.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

struct Splat final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Any, scalar);
  Value* fold(Builder& b) const override;
};

// 0, 1, 2, ..., as many as another tile has lanes.
struct LaneNumbers final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Any, like);
};

struct Extract final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Any, tile);
  OPERAND(1, Size, lane);
  Value* fold(Builder& b) const override;
};

struct Insert final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Any, tile);
  OPERAND(1, Size, lane);
  OPERAND(2, Any, scalar);
};

struct AnyLane final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Bool, mask);
};

struct LaneMax final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Size, tile);
};

struct LaneSum final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Real, tile);
};

// The lanes of values outside tiles, which are those of one vector of doubles.
struct VectorWidth final : GeneratedOp {
  DECLARE_OP;
};

// Each moves consecutive scalars, one for each of those lanes.
struct LoadVector final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  void declareEffects(Effects& e) const override { e.readsUnlisted(); }
};

struct StoreVector final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  OPERAND(1, Any, vector);
  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = true; }
};

// Reads or adds to some adjacent reals for each lane.
struct AdjacentAccess : GeneratedOp {
  OPERAND(0, Pointer, address);
  OPERAND(1, Bool, mask);
  void declareEffects(Effects& e) const final { e.isOrdered(); }
};

struct GatherAdjacent final : AdjacentAccess {
  DECLARE_OP;
};

struct ScatterAddAdjacent final : AdjacentAccess {
  DECLARE_OP;
  OPERANDS(2, Real, values);
};

// Moves the entry of each lane's row that a loop has come to, by way of a block that the runtime fills or empties.
struct RowAccess : GeneratedOp {
  OPERAND(0, Pointer, rows);
  OPERAND(1, Pointer, block);
  OPERAND(2, Size, position);
  OPERAND(3, Size, count);
  OPERAND(4, Bool, mask);
  bool reversed = false; // as the loop is
  bool adds = false;
  ATTRIBUTES(reversed, adds);
  void declareEffects(Effects& e) const final { e.isOrdered(), e.writesUnlisted = true; }
};

struct ReadRow final : RowAccess {
  DECLARE_OP;
};

struct WriteRow final : RowAccess {
  DECLARE_OP;
  OPERAND(5, Real, tile);
};

// Moves one number for each of a tile's consecutive elements, in an array that has one for each.
struct ElementsAccess : GeneratedOp {
  OPERAND(0, Pointer, array);
  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = true; }
};

struct LoadElements final : ElementsAccess {
  DECLARE_OP;
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

struct StoreElements final : ElementsAccess {
  DECLARE_OP;
  OPERAND(1, Any, tile);
};

struct AddToElements final : ElementsAccess {
  DECLARE_OP;
  OPERAND(1, Any, tile);
};

// Replaces the first `count` reals of an array with a function of them. The array has room to pad the last vector.
struct MapArray final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, array);
  OPERAND(1, Size, count);
  MathFunction function = {};
  std::int64_t size = 0; // of a real
  ATTRIBUTES(function, size);
  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = true; }
};

// Adds them up, in any order.
struct SumArray final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, array);
  OPERAND(1, Size, count);
  void declareEffects(Effects& e) const override { e.readsUnlisted(); }
};

// target += left * right, which has `rows` by `columns` entries, each a sum over `depth`.
struct MultiplyMatrices final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Size, rows);
  OPERAND(1, Size, columns);
  OPERAND(2, Size, depth);
  OPERANDS(3, Any, matrices); // a pointer and two steps for each
  std::int64_t size = 0;      // of a real
  bool orZero = false;        // as in a `contract` op
  ATTRIBUTES(size, orZero);

  MatrixRef matrix(Contract::Role role) const {
    const auto x = matrices().drop_front(std::size_t{3} * role);
    return {x[0],
            x[1],
            x[2],
            role == Contract::Right ? depth() : rows(),
            role == Contract::Left ? depth() : columns(),
            realOfSize(size)};
  }
  void declareEffects(Effects& e) const override {
    e.addsTo(matrix(Contract::Target)), e.reads(matrix(Contract::Left)), e.reads(matrix(Contract::Right));
  }
};

// Its input, in a variable that is made just here. A lambda's captures are in memory, which any store might change.
struct OwnCopy final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Any, input);
  void declareEffects(Effects& e) const override { e.readsUnlisted(); }
};

// Fetches the memory some bytes below an address, which need not be valid, into the cache.
struct FetchBelow final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  OPERAND(1, Size, bytes);
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// These three ask for the memory that some later elements of a stage will look up.
struct LookoutOp : GeneratedOp {
  void declareEffects(Effects& e) const final { e.isOrdered(); }
};

struct LaterCount final : LookoutOp {
  DECLARE_OP;
  OPERAND(0, Size, element);
};

struct LaterElement final : LookoutOp {
  DECLARE_OP;
  OPERAND(0, Size, element);
  OPERAND(1, Size, position);
};

struct FetchLater final : LookoutOp {
  DECLARE_OP;
  OPERAND(0, Size, target);
  OPERAND(1, Pointer, address);
  OPERAND(2, Size, bytes);
};

// What a pointer comes from, through address arithmetic and splats.
inline Value* sourceOf(Value* pointer) {
  Value* root = rootOf(pointer);
  const Splat* splat = root->definedBy<Splat>();
  return splat ? sourceOf(splat->scalar()) : root;
}
// Null unless an op of this kind gives that.
template <class T> T* sourceOf(Value* pointer) { return sourceOf(pointer)->definedBy<T>(); }

} // namespace sgc
