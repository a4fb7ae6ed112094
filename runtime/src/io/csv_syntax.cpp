#include "csv_syntax.h"

#include "csv_cell.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

std::string_view trimmed(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

// A number such as #12, or a spreadsheet's error such as #N/A, #DIV/0! and #NAME?.
bool is_hash_value(std::string_view cell) {
  if (cell.size() > 1 && cell.find_first_not_of("0123456789", 1) == cell.npos) return true;
  return is_missing(cell) || (cell.size() > 4 && cell.find_first_not_of("ADEFILMNPRSUV/0", 1) == cell.size() - 1 &&
                              (cell.back() == '!' || cell.back() == '?'));
}

// What a spreadsheet, in any language, may show in place of a value: ########, #NV or #WERT!.
bool may_be_failed_value(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '#' && cell.find_first_of(" \t") == cell.npos && !looks_numeric(cell.substr(1));
}

} // namespace

std::vector<std::string_view> split_line(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (std::size_t begin = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size()) {
      quoted ^= line[end] == '"';
      if (quoted || (delimiter == blanks ? line[end] != ' ' && line[end] != '\t' : line[end] != delimiter)) continue;
    }
    const std::string_view cell = trimmed(line.substr(begin, end - begin), " \t\r\n");
    if (delimiter != blanks || !cell.empty()) cells.push_back(trimmed(cell, "\""));
    begin = end + 1;
  }
  return cells;
}

std::string_view uncommented(std::string_view text) {
  if (text.starts_with("# of ")) return text; // As in "# of items".
  const std::size_t after = text.find_first_not_of('#');
  const bool spaced = after != 0 && after != text.npos && (text[after] == ' ' || text[after] == '\t');
  return spaced ? trimmed(text.substr(after), " \t") : text;
}

bool CsvSyntax::reads_as_row(std::string_view line) const {
  const std::vector<std::string_view> cells = split_line(line, delimiter);
  if (is_hash_value(cells[0])) return true;
  const bool aligned = delimiter == blanks || delimiter == ' ';
  const bool only_marks = cells[0].find_first_not_of('#') == line.npos;
  const bool is_tag = only_marks ? !aligned && cells.size() > 1 : uncommented(cells[0]) == cells[0];
  const bool goes_on = std::ranges::count(line, '"') % 2 != 0;
  if (goes_on) return is_tag && !aligned && line.find(std::string{delimiter, '"'}) != line.npos;
  if (numeric.empty()) return is_tag && expects_tags;

  std::size_t filled = cells.size();
  while (filled > 1 && cells[filled - 1].empty()) --filled;
  const bool fits = cells.size() >= numeric.size() && filled <= numeric.size();
  const auto has_failed = [&](std::size_t column) { return !above_table && may_be_failed_value(cells[column]); };
  bool has_stray_text = false;
  for (std::size_t column = 1; fits && column < numeric.size(); ++column)
    has_stray_text |=
        numeric[column] && !looks_numeric(cells[column]) && !is_missing(cells[column]) && !has_failed(column);
  const bool is_padded_remark =
      filled == 1 && cells.size() > 1 && std::ranges::any_of(cells[0], [](char c) { return c >= 'a' && c <= 'z'; });
  if (fits && has_failed(0) && !has_stray_text && !is_padded_remark && (numeric[0] || !aligned)) return true;
  const bool is_prose = line.find(std::string{delimiter, ' '}) != line.npos;

  // In a table of text, only this way can "# a,b" be the header.
  if (!is_tag) return fits && filled > 1 && !aligned && !is_prose && std::ranges::count(numeric, true) == 0;
  if (numeric[0]) return fits && filled > 1 && !has_stray_text && !looks_numeric(cells[0].substr(1));
  if (aligned || is_prose) return fits && !has_stray_text;
  return fits || looks_numeric(cells.back()); // Even if it is faulty, so that the fault is reported.
}

} // namespace shardgrad::detail
