// What the reverse sweep adds: saved values, and the reductions of what bodies add to replicated memory.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

struct TapeTransfer : GeneratedOp {
  std::int64_t pair = 0; // the same in a push and the pops that read it
  ATTRIBUTES(pair);
  void declareEffects(Effects& e) const final { e.isOrdered(); }
};

struct Push final : TapeTransfer {
  DECLARE_OP;
  OPERANDS(0, Any, values);
};

struct Pop final : TapeTransfer {
  DECLARE_OP;
};

// Which kinds of real a block of memory holds.
enum Reals : std::uint8_t { Doubles = 1, Floats = 2 };
inline Reals realsOf(Type type) { return type.scalar == Scalar::F64 ? Doubles : Floats; }

// The site at which the total of an `accumulate` is reduced, until its stage has run.
inline constexpr std::int64_t totalsSite = -1;

// From now on bodies may add to this memory: each thread to a copy of its own, which its stage then sums.
struct BeginReduction final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, memory);
  OPERAND(1, Size, bytes);
  std::int64_t site = 0, reals = 0;
  ATTRIBUTES(site, reals);

  void declareEffects(Effects& e) const override { e.isOrdered(); }
  void forward(Tangents& t) override;
};

struct EndReduction final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, memory);
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// Where this thread adds to the real of `size` bytes at the address: in its own copy, if that memory is being reduced.
struct ThreadCopy final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  std::int64_t size = 0;
  bool maybeSparse = false; // and then this gives the address itself
  ATTRIBUTES(size, maybeSparse);
  Value* fold(Builder& b) const override;
};

// This thread's copy of the memory if it is sparse, or null.
struct SparseCopy final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  std::int64_t size = 0;
  ATTRIBUTES(size);
};

// Where to add to the address, such that `count` reals from address[first] on are in line.
struct Locate final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, sparseCopy);
  OPERAND(1, Pointer, address);
  OPERAND(2, Offset, first);
  OPERAND(3, Offset, count);
};

// A cotangent that enters a body, and so is zero in the padding of a tile.
struct Seed final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Real, cotangent);
};

// 1, unless the fused stage is running again because its totals overflowed or were all below 2 ^ lowestExponent.
struct FusedSeed final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Size, index);
  std::int64_t lowestExponent = 0;
  ATTRIBUTES(lowestExponent);
};

// The seed that a fused stage last ran with.
struct SeedOf final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, record);
};

// Adds `scale` times what a fused stage accumulated to the shadows.
struct ApplyFused final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, record);
  OPERAND(1, Real, scale);
  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = true; }
};

} // namespace sgc
