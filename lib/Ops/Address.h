// Ops that give addresses. Memory is untyped, and strides and offsets are in bytes.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// Gives an address in the same object as its base.
struct AddressOp : PassiveOp {
  OPERAND(0, Pointer, base);
  bool nullable = false;    // a null base stands for data, and stays null
  bool interleaved = false; // each scalar of the object is widened to a whole tile

  virtual bool isPlain() const { return !nullable && !interleaved; }
};

// base + position * stride. It stays within an array: the points-to analysis relies on that.
struct Index final : AddressOp {
  DECLARE_OP;
  OPERAND(1, Offset, position);
  std::int64_t stride = 0;
  bool pinned = false; // it is not merged with another index
  ATTRIBUTES(stride, nullable, interleaved, pinned);

  bool isPlain() const override { return AddressOp::isPlain() && !pinned; }
  bool isWellFormed() const override { return Op::isWellFormed() && stride > 0; }
  Value* fold(Builder& b) const override;
};

// base + offset, within a record.
struct Field final : AddressOp {
  DECLARE_OP;
  std::int64_t offset = 0;
  ATTRIBUTES(offset, nullable, interleaved);
  Value* fold(Builder& b) const override;
};

// The base, which an index may also move to the members at these offsets.
struct Adjacent final : AddressOp {
  DECLARE_OP;
  std::vector<std::int64_t> offsets;
  ATTRIBUTES(offsets);
};

// The base, whose first bytes must have no derivative. Zero bytes means its whole object.
struct DataOnly final : AddressOp {
  DECLARE_OP;
  std::int64_t bytes = 0;
  llvm::StringRef message; // for when they have one; without it, this holds only within a parameter
  ATTRIBUTES(bytes, message);
};

// The base, which is known to lead only to some of the objects that the pointer analysis finds for it.
struct Narrow final : AddressOp {
  DECLARE_OP;
  llvm::StringRef identity;  // those that have this class token
  bool keepsForeign = false; // those that native code may have constructed
  std::int64_t size = 0;     // or else those that are whole allocations of this size
  bool classChanges = false; // a destructor is about to run
  ATTRIBUTES(identity, keepsForeign, size, classChanges);
};

// The base, cast to a pointer to another type.
struct Retype final : AddressOp {
  // All are empty for void. `scalars` has a letter for each of the first few scalars in the type.
  struct Side {
    llvm::StringRef name, scalars;
    std::int64_t size = 0;
    ATTRIBUTES(name, scalars, size);
    bool operator==(const Side&) const = default;
  };

  DECLARE_OP;
  Side from, to;
  ATTRIBUTES(from, to);
  Value* fold(Builder& b) const override;
};

// (left - right) / stride.
struct Distance final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, left);
  OPERAND(1, Pointer, right);
  std::int64_t stride = 0;
  bool interleaved = false;
  ATTRIBUTES(stride, interleaved);
  Value* fold(Builder& b) const override;
};

// A constant that is cast to a pointer, to stand for something other than an object.
struct Sentinel final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Offset, number);
};

// The address of something that has static storage.
struct Global : PassiveOp {
  virtual bool isConstant() const { return true; }
};

struct GlobalVariable final : Global {
  DECLARE_OP;
  llvm::StringRef name;    // qualified
  llvm::StringRef address; // C++ for that, if the name is not enough
  bool constant = false;   // it is never written
  bool standard = false;   // it is the standard library's
  ATTRIBUTES(name, constant, standard, address);
  bool isConstant() const override { return constant; }
};

// With a null character after it.
struct Text final : Global {
  DECLARE_OP;
  llvm::StringRef bytes;
  ATTRIBUTES(bytes);
};

// An array of numbers, each held as a constant's bits are.
struct Table final : Global {
  DECLARE_OP;
  Scalar element = {};
  std::vector<std::int64_t> entries;
  ATTRIBUTES(element, entries);
};

// Where a pointer comes from, once all address arithmetic is taken off.
Value* rootOf(Value* pointer);
// A pointer as a base plus a constant number of bytes.
std::pair<Value*, std::int64_t> splitOffset(Value* pointer);
// Whether the op only tells the pointer analysis of a whole call what it may leave out.
bool onlyNarrows(const Op* op);
bool isNeverNull(const Value* pointer);
// Whether the op only looks at the addresses that it is given.
bool comparesAddresses(const Op* op);

// The positions of two pointers in one array, if that is what they are.
struct Positions {
  Value *first, *second;
  std::int64_t stride;
};
std::optional<Positions> positionsInOneArray(Builder& b, Value* p, Value* q);

} // namespace sgc
