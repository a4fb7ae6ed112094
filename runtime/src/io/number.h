// Conversions between number types that are only known at run time. They pass through long double, which holds every
// 64-bit integer and every double exactly.
#pragma once

#include <shardgrad/io/number_type.h>

namespace shardgrad::detail {

using NumberLoad = long double (*)(const void* from);
/// False if the type cannot hold the value. Floating types may round it.
using NumberStore = bool (*)(long double value, void* to);
/// Reads up to `most` cells straight into their type, `stride` bytes apart, and returns how many. It moves `next` past
/// them, and stops at a cell that is not a number in its plainest spelling. A zero byte ends each cell, and 7 more
/// after it can be read.
using NumberScan = std::size_t (*)(const char*& next, const char* end, std::size_t most, std::byte* to,
                                   std::size_t stride);

/// Null if there is no such type.
NumberLoad number_load(NumberType type);
NumberStore number_store(NumberType type);
NumberScan number_scan(NumberType type);

} // namespace shardgrad::detail
