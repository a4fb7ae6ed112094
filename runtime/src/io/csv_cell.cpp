#include "csv_cell.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace shardgrad::detail {
namespace {

constexpr std::string_view minus = "\xE2\x88\x92"; // U+2212

template <class T> bool parse_whole_cell(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

bool parse_decimal(std::string_view text, char decimal, double& value) {
  if (decimal == '.') return parse_whole_cell(text, value);
  if (text.find('.') != text.npos) return false;
  std::string with_point(text);
  std::ranges::replace(with_point, decimal, '.');
  return parse_whole_cell(with_point, value);
}

} // namespace

bool is_missing(std::string_view cell) {
  static constexpr std::string_view spellings[] = {"",    "NA",  "N/A",  "n/a",  "#N/A", "<NA>",
                                                   "NaN", "nan", "-nan", "NULL", "null", "?"};
  return std::ranges::find(spellings, cell) != std::end(spellings);
}

std::string respelled(std::string_view cell) {
  std::string text(cell);
  for (std::size_t at = 0; (at = text.find(minus, at)) != text.npos;) text.replace(at, minus.size(), 1, '-');
  // Only after a decimal mark, since 1D2 is more likely a label.
  const std::size_t mark = text.find_first_of(".,"), at = text.find_first_not_of("0123456789", mark + 1);
  if (mark != text.npos && at != text.npos && (text[at] == 'D' || text[at] == 'd')) text[at] = 'E';
  return text;
}

std::optional<CellNumber> parse_number(std::string_view cell, char decimal) {
  const bool negative = cell.starts_with('-');
  const std::string_view digits = cell.substr(negative || cell.starts_with('+'));
  const double sign = negative ? -1 : 1;
  if (std::uint64_t whole; parse_whole_cell(digits, whole))
    return CellNumber{static_cast<long double>(whole) * sign, true};
  if (double value; parse_decimal(digits, decimal, value) && digits[0] != '-' && !std::isnan(value))
    return CellNumber{value * sign, false};
  if (cell == "TRUE" || cell == "True" || cell == "true") return CellNumber{1, true};
  if (cell == "FALSE" || cell == "False" || cell == "false") return CellNumber{0, true};
  if (std::ranges::none_of(cell, [](char c) { return c == 'D' || c == 'd' || c == minus[0]; })) return std::nullopt;
  const std::string plain = respelled(cell);
  return plain == cell ? std::nullopt : parse_number(plain, decimal);
}

bool is_out_of_range(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc::result_out_of_range && end == cell.data() + cell.size();
}

} // namespace shardgrad::detail
