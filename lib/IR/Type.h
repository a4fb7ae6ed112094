// The types of SSA values. Aggregates have none: they live in memory, with their C++ layout.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstdint>

namespace sgc {

enum class Scalar : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, F80, Ptr };

constexpr llvm::StringRef namesOf(Scalar /*scalar*/) {
  return "bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f80, ptr";
}

struct Type {
  Scalar scalar;
  bool lanes; // one value for each element of a tile

  constexpr Type(Scalar scalar = Scalar::Bool, bool lanes = false) : scalar(scalar), lanes(lanes) {}
  bool operator==(const Type&) const = default;

  bool isBool() const { return scalar == Scalar::Bool; }
  bool isSigned() const { return scalar >= Scalar::I8 && scalar <= Scalar::I64; }
  bool isInteger() const { return scalar >= Scalar::I8 && scalar <= Scalar::U64; }
  bool isReal() const { return scalar >= Scalar::F32 && scalar <= Scalar::F80; }
  bool isPointer() const { return scalar == Scalar::Ptr; }
  Type with(Scalar other) const { return {other, lanes}; }

  // Of one lane, in bytes.
  std::int64_t size() const {
    constexpr std::array<int, 13> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 16, 8};
    return sizes[static_cast<int>(scalar)];
  }
};

inline Scalar realOfSize(std::int64_t bytes) { return bytes == 8 ? Scalar::F64 : Scalar::F32; }

} // namespace sgc
