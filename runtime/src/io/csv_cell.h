// What the text of one cell means.
#pragma once

#include <optional>
#include <string_view>

namespace shardgrad::detail {

/// Empty, or one of the spellings of "not available" that R, pandas and Excel write.
bool is_missing(std::string_view cell);

struct CellNumber {
  long double value;
  /// Written as plain digits, so nothing was rounded.
  bool exact;
};

/// Nothing unless the whole cell is a number that a double can hold, or TRUE or FALSE. NaN is missing, not a number.
std::optional<CellNumber> parse_number(std::string_view cell, char decimal);

/// A number, with a decimal point, that is too large or too small for a double.
bool is_out_of_range(std::string_view cell);

} // namespace shardgrad::detail
