#pragma once

#include "IR/Type.h"

#include <llvm/ADT/SmallVector.h>

#include <optional>

namespace sgc {

struct Block;
struct Op;
struct SourceType;

struct Value {
  Type type;
  Op* op = nullptr;       // null for a block argument or a constant
  Block* owner = nullptr; // only for a block argument
  llvm::StringRef name;
  const SourceType* pointee = nullptr; // of a parameter, an allocation or the like
  std::int64_t bits = 0;               // of a constant: the integer, or the bits of the double
  // There are no use lists: a pass points a value at its replacement, and `resolveUses` rewrites the operands.
  Value* replacement = nullptr;

  Block* block() const; // null for a constant
  bool isConstant() const { return !op && !owner; }
  void nameIfUnnamed(llvm::StringRef wanted) { name = name.empty() && !isConstant() ? wanted : name; }
  std::optional<std::int64_t> integer() const; // of a constant that is not real
  std::optional<double> real() const;
  // The op that defines it, if that is a T.
  template <class T> T* definedBy() const;
};

using Values = llvm::SmallVector<Value*, 4>;

} // namespace sgc
