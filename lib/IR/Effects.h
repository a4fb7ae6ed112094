// What an op does besides computing its results. An op that declares nothing is pure.
#pragma once

#include "IR/Value.h"

#include <algorithm>

namespace sgc {

// The strongest thing that an op does. One that is `Ordered` is never moved, merged or removed.
enum class Effect : std::uint8_t { None, Allocate, Read, Write, Nested, Ordered };

// x(i, j) = pointer[i * rowStep + j * columnStep], for i < rows and j < columns.
struct MatrixRef {
  Value *pointer, *rowStep, *columnStep, *rows, *columns;
  Type type;
};

struct Access {
  enum Mode : std::uint8_t { Read, Write, Add, Free };

  Mode mode;
  Value* pointer;
  Type type = {};
  Value* scalar = nullptr;              // that is read or written, unless it is a matrix
  std::optional<MatrixRef> matrix = {}; // that is
  bool isUntyped = false;               // the bytes may hold a scalar of another type

  bool modifies() const { return mode == Write || mode == Add; }
};

struct Effects {
  Effect strongest = Effect::None;
  llvm::SmallVector<Access, 3> accesses;
  bool writesUnlisted = false; // it may write any memory that it can reach
  bool mayThrow = false, neverReturns = false;
  bool mayTrap = false;      // for some operands it stops the program, so it must not run where it would not have
  bool isCollective = false; // all ranks must take part
  bool varies = false;       // what it gives or writes differs between ranks

  void reads(Value* pointer, Value* scalar) { add({Access::Read, pointer, scalar->type, scalar}); }
  void writes(Value* pointer, Value* scalar) { add({Access::Write, pointer, scalar->type, scalar}); }
  void addsTo(Value* pointer, Value* scalar) { add({Access::Add, pointer, scalar->type, scalar}); }
  void reads(const MatrixRef& x) { add({Access::Read, x.pointer, x.type, nullptr, x}); }
  void addsTo(const MatrixRef& x) { add({Access::Add, x.pointer, x.type, nullptr, x}); }
  void frees(Value* pointer) { add({Access::Free, pointer}); }

  void allocates() { atLeast(Effect::Allocate); }
  // It may read any memory that it can reach.
  void readsUnlisted() { atLeast(Effect::Read); }
  // It does what the ops in its blocks do.
  void runsBlocks() { atLeast(Effect::Nested); }
  void isOrdered() { atLeast(Effect::Ordered); }

private:
  void atLeast(Effect effect) { strongest = std::max(strongest, effect); }
  void add(const Access& access) {
    atLeast(access.mode == Access::Read ? Effect::Read : Effect::Write);
    accesses.push_back(access);
  }
};

} // namespace sgc
