// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include "file.h"

#include <shardgrad/io/number_type.h>

#include <optional>

namespace shardgrad::detail {

struct NpyHeader {
  NumberType type{};
  bool big_endian = false;
  bool column_major = false;
  std::uint64_t rows = 0, cols = 1;
  /// Where the numbers start.
  std::uint64_t offset = 0;
};

/// Also checks that the file holds exactly the numbers that the header promises.
NpyHeader read_npy_header(const File& file);
/// The bytes that come before the numbers of a row-major, little-endian array.
std::string format_npy_header(NumberType type, std::uint64_t rows, std::optional<std::uint64_t> cols);

} // namespace shardgrad::detail
