// Allocating, reading and writing.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// What an allocation must know of its C++ type, besides the size.
struct ObjectLayout {
  // A base class, and the object that a cast from it can reach.
  struct Base {
    std::int64_t offset = 0, size = 0, derivedOffset = 0, derivedSize = 0;
    ATTRIBUTES(offset, size, derivedOffset, derivedSize);
  };

  std::int64_t alignment = 0; // zero unless it is more than `operator new` gives
  std::vector<Base> bases = {};
  bool isFromMalloc = false;
  std::int64_t alignedByHand = 0; // within such a block, as Eigen does
  ATTRIBUTES(alignment, bases, isFromMalloc, alignedByHand);
};

// Where memory comes from. The first two end with their block and with the tape. The rest are heaps, and need a delete.
NAMED_ENUM(Region, block, tape,
           heap,     // operator new
           tracked,  // the same, but the tape frees it if an exception comes
           tangents, // the tape frees it if nothing else does
           pool);    // an element's own, which ends with that at the latest

// Gives fresh memory, for elements of `size` bytes.
struct Allocation : PassiveOp {
  std::int64_t size = 0;
  const ObjectLayout* layout = nullptr; // if there is anything to say

  virtual Value* countOrOne(Builder& b) const = 0;
  std::int64_t alignment() const { return layout ? layout->alignment : 0; }
  void declareEffects(Effects& e) const final { e.allocates(); }
};

struct Allocate final : Allocation {
  DECLARE_OP;
  OPTIONAL_OPERAND(0, Size, count); // without it, this is a local: one object in its block
  Region region = {};
  bool zeroed = false;
  bool confined = false;      // no guard and no native code can free it
  bool retained = false;      // the reverse sweep reads it
  bool interleaved = false;   // each scalar is widened to a whole tile
  bool idleLanesRead = false; // a product reads the lanes of a tile that are not running, too
  bool sharded = false;       // it is for the derivatives of a container's elements
  bool isCopy = false;        // it is filled once, with what the reverse sweep needs of other memory
  ATTRIBUTES(size, region, zeroed, layout, confined, retained, interleaved, idleLanesRead, sharded, isCopy);

  Value* countOrOne(Builder& b) const override;
  bool isOnHeap() const { return region >= Region::heap; }
  bool isWellFormed() const override { return Op::isWellFormed() && (count() || region == Region::block); }
};

// Each gives the op that made the pointer, if it is such an allocation.
Allocate* allocatedIn(Region region, const Value* pointer);
Allocate* localAt(const Value* pointer);
bool endsWithBlock(const Op* op);
bool isOnHeap(const Op* op);

struct Delete final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  Region region = Region::heap; // which also stands for tracked memory
  const ObjectLayout* layout = nullptr;
  ATTRIBUTES(region, layout);
  void declareEffects(Effects& e) const override { e.frees(address()); }
};

// Reads or writes one scalar, where its mask, if it has one, is true.
struct ScalarAccess : Op {
  OPERAND(0, Pointer, address);
  bool nullable = false;    // a null address stands for data, and is passed over
  bool interleaved = false; // each scalar there is widened to a whole tile
  bool untyped = false;     // it copies raw storage, which may hold a scalar of another type
  bool locked = false;      // it is a write that OpenMP's threads make one at a time
  ATTRIBUTES(nullable, interleaved, untyped, locked);

  Value* scalar() const { return results.empty() ? operands[1] : result(); }
  Type type() const { return scalar()->type; }
  Value* mask() const { return operands.size() + results.size() > 2 ? operands.back() : nullptr; }
  bool isPlain() const { return !nullable && !interleaved && !untyped; }
};

// The result has no meaning where the mask is false.
struct Load final : ScalarAccess {
  DECLARE_OP;
  OPTIONAL_OPERAND(1, Bool, onlyIf);
  void declareEffects(Effects& e) const override {
    e.reads(address(), result());
    e.accesses.back().isUntyped = untyped;
  }
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
  bool isWellFormed() const override { return blocks.empty() && results.size() == 1; }
};

struct ScalarWrite : ScalarAccess {
  OPERAND(1, Any, value);
  OPTIONAL_OPERAND(2, Bool, onlyIf);
  void forward(Tangents& t) final;
  void reverse(Adjoints& d) final;
  bool isWellFormed() const final { return blocks.empty() && results.empty(); }
};

struct Store final : ScalarWrite {
  DECLARE_OP;
  void declareEffects(Effects& e) const override {
    e.writes(address(), value());
    e.accesses.back().isUntyped = untyped;
  }
};

struct Accumulate final : ScalarWrite {
  DECLARE_OP;
  void declareEffects(Effects& e) const override { e.addsTo(address(), value()); }
};

// Whether the op takes an address that may be null, and then does nothing.
bool isNullable(const Op* op);

} // namespace sgc
