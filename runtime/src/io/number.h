// Conversions between number types that are only known at run time. They pass through long double, which holds every
// 64-bit integer and every double exactly.
#pragma once

#include <shardgrad/io/number_type.h>

namespace shardgrad::detail {

using NumberLoad = long double (*)(const void* from);
/// False if the type cannot hold the value. Floating types may round it.
using NumberStore = bool (*)(long double value, void* to);
/// Reads a number in its plainest spelling straight into its type, and returns where it ends. Null if there is none.
/// The last byte before `end` must be zero.
using NumberScan = const char* (*)(const char* begin, const char* end, void* to);

/// Null if there is no such type.
NumberLoad number_load(NumberType type);
NumberStore number_store(NumberType type);
NumberScan number_scan(NumberType type);

} // namespace shardgrad::detail
