// Conversions between number types that are only known at run time. They pass through long double, which holds every
// 64-bit integer and every double exactly.
#pragma once

#include <shardgrad/io/number_type.h>

namespace shardgrad::detail {

class CellCursor;

using NumberLoad = long double (*)(const void* from);
/// False if the type cannot hold the value. Floating types may round it.
using NumberStore = bool (*)(long double value, void* to);
/// Reads up to `most` cells straight into an array of their type, and returns how many. It stops at a cell that is not
/// a number in its plainest spelling.
using NumberScan = std::size_t (*)(CellCursor& cursor, std::size_t most, std::byte* to);

/// Null if there is no such type.
NumberLoad number_load(NumberType type);
NumberStore number_store(NumberType type);
NumberScan number_scan(NumberType type);

} // namespace shardgrad::detail
