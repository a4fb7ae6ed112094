// Conversions between number types that are only known at run time. They pass through long double, which holds every
// 64-bit integer and every double exactly.
#pragma once

#include <shardgrad/io/number_type.h>

namespace shardgrad::detail {

class CellCursor;

struct Conversions {
  NumberType type;
  long double (*load)(const void* from) = nullptr;
  /// False if the type cannot hold the value. Floating types may round it.
  bool (*store)(long double value, void* to) = nullptr;
  /// Reads up to `most` cells straight into an array of their type, and returns how many. It stops at a cell that is
  /// not a number in its plainest spelling.
  std::size_t (*scan)(CellCursor& cursor, std::size_t most, std::byte* to) = nullptr;
};

/// They are null if there is no such type.
Conversions find_conversions(NumberType type);

} // namespace shardgrad::detail
