// What the text of one cell means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shardgrad::detail {

/// Empty, or one of the spellings of "not available" that R, pandas, Excel and Weka write.
bool is_missing(std::string_view cell);

struct CellNumber {
  long double value;
  /// Written as plain digits, so nothing was rounded.
  bool exact;
};

/// Nothing unless the whole cell is a number that a double can hold, or TRUE or FALSE. NaN is missing, not a number.
std::optional<CellNumber> parse_number(std::string_view cell, char decimal);

/// With either decimal mark.
inline bool looks_numeric(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

/// The cell with a hyphen for each Unicode minus, and an E for the D of Fortran's exponents.
std::string respelled(std::string_view cell);

/// A number, with a decimal point, that is too large or too small for a double.
bool is_out_of_range(std::string_view cell);

} // namespace shardgrad::detail
