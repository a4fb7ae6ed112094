#include "csv_header.h"

#include "csv_cell.h"

#include <algorithm>
#include <span>
#include <utility>

namespace shardgrad::detail {
namespace {

enum class RowRole { header, data, unclear };

// pandas names unnamed columns 0, 1, 2 and so on.
bool counts_from_zero(const CsvRecord& record, std::size_t first) {
  for (std::size_t column = first; column < record.filled; ++column)
    if (record[column] != std::to_string(column - first)) return false;
  return record.filled > first;
}

bool is_whole(std::string_view cell) { return !cell.empty() && cell.find_first_not_of("0123456789") == cell.npos; }
bool is_year(std::string_view cell) { return cell.size() == 4 && is_whole(cell) && cell >= "1800" && cell <= "2200"; }

class HeaderFinder {
public:
  HeaderFinder(const std::string& path, const CsvSample& sample, const CsvOptions& options)
      : path_(path), sample_(sample), records_(sample.records), options_(options) {
    for (const CsvRecord& record : records_)
      if (record.size == sample.width) used_width_ = std::max(used_width_, record.filled);
  }

  CsvHeader find() const {
    std::size_t first = 0;
    while (!options_.skip_lines && first + 1 < records_.size() && may_be_title(records_[first])) ++first;
    if (role(first) != RowRole::header) first = header_above(first).value_or(first);
    if (has_row_names(first)) return named_by(first, true);
    if (options_.header == false) return unnamed(first);
    if (first > 0 && has_row_names(first - 1)) return named_by(first - 1, true);
    while (first > 0 && role(first) == RowRole::data) {
      // Only a header marks where a title ends, so the line above is part of the table after all.
      const CsvRecord& above = records_[first - 1];
      if (options_.header && above.filled == 1) break; // The caption of a header of numbers.
      if (!fits(above)) throw unequal_lines(above, records_[first]);
      --first;
    }
    if (first == 0 && role(0) != RowRole::header && !has_text_above_numbers(0))
      if (std::optional<CsvHeader> header = named_in_comment()) return *header;
    const RowRole found = options_.header ? RowRole::header : role(first);
    if (found == RowRole::unclear) throw header_or_data(first);
    if (found == RowRole::data) refuse_decimal_commas(first);
    return found == RowRole::header ? named_by(first, false) : unnamed(first);
  }

private:
  bool fits(const CsvRecord& record) const { return record.size >= used_width_ && record.filled <= used_width_; }

  // A line of another width, or a caption and at most one value that a spreadsheet padded with empty cells.
  bool may_be_title(const CsvRecord& record) const {
    if (looks_numeric(record[0])) return false;
    if (options_.header == false) return !fits(record) && record.count(looks_numeric) == 0;
    return !fits(record) || (record.filled < used_width_ && record.filled <= 2);
  }

  // Beside a column that is mostly empty, the header and the first rows look like a padded title.
  std::optional<std::size_t> header_above(std::size_t index) const {
    std::vector<std::size_t> filled;
    for (const CsvRecord& record : records_) filled.push_back(record.filled);
    std::ranges::sort(filled);
    const std::size_t usual = filled[filled.size() / 2];
    while (index-- > 0 && fits(records_[index]))
      if (records_[index].filled >= usual && role(index) == RowRole::header) return index;
    return std::nullopt;
  }

  // R's write.table quotes the names, and gives the row names no heading at all.
  bool has_row_names(std::size_t index) const {
    const CsvRecord& record = records_[index];
    return options_.header != false && index + 1 < records_.size() && record.size + 1 == used_width_ &&
           fits(records_[index + 1]) &&
           options_.row_names.value_or(record.starts_quoted && records_[index + 1].starts_quoted &&
                                       role(index + 1) != RowRole::header);
  }

  // Whether most of the values below a row are numbers. Nothing if there are no values.
  std::optional<bool> numeric_below(std::size_t index, std::size_t column) const {
    std::size_t numbers = 0, values = 0;
    for (const CsvRecord& record : records_.subspan(index + 1)) {
      if (column >= record.size || is_missing(record[column])) continue;
      ++values;
      numbers += looks_numeric(record[column]);
    }
    return values == 0 ? std::nullopt : std::optional(2 * numbers >= values);
  }

  bool recurs_below(std::size_t index, std::size_t column) const {
    return std::ranges::any_of(records_.subspan(index + 1), [&](const CsvRecord& record) {
      return column < record.size && record[column] == records_[index][column];
    });
  }

  // Text above numbers, or text that the column never repeats.
  bool may_be_name(std::size_t index, std::size_t column) const {
    const std::string_view cell = records_[index][column];
    if (is_missing(cell) || looks_numeric(cell)) return false;
    return numeric_below(index, column).value_or(true) || !recurs_below(index, column);
  }

  std::size_t first_doubtful_cell(std::size_t index) const {
    for (std::size_t column = 0; column < records_[index].size; ++column)
      if (may_be_name(index, column)) return column;
    return 0;
  }

  // Whether a row of text, with none of it above numbers, shares a label with the rows below or lacks a number.
  bool resembles_data(std::size_t index) const {
    std::size_t column = 0;
    while (column < records_[index].filled && records_[index][column].empty()) ++column; // Index columns.
    bool resembles = false;
    for (; column < records_[index].filled; ++column) {
      const bool missing = is_missing(records_[index][column]);
      const bool above_numbers = numeric_below(index, column).value_or(false);
      if (above_numbers && !missing) return false;
      resembles = resembles || above_numbers || (!missing && recurs_below(index, column));
    }
    return resembles;
  }

  // R quotes names even when they are numbers, and never quotes values that are.
  bool starts_with_quoted_name(std::size_t index) const {
    const CsvRecord& record = records_[index];
    return record.starts_quoted && looks_numeric(record[0]) &&
           record[0].find(sample_.syntax.delimiter) == record[0].npos && numeric_below(index, 0).value_or(false) &&
           std::ranges::none_of(records_.subspan(index + 1), &CsvRecord::starts_quoted);
  }

  bool has_text_above_numbers(std::size_t index) const {
    for (std::size_t column = 0; column < records_[index].size; ++column)
      if (may_be_name(index, column) && numeric_below(index, column).value_or(false)) return true;
    return false;
  }

  // Rising whole numbers, such as years or wavelengths, above columns that hold nothing of their kind.
  bool numbers_may_be_names(std::size_t index) const {
    constexpr std::size_t enough_rows = 8;
    const CsvRecord& record = records_[index];
    const auto below = records_.subspan(index + 1);
    const auto kind = record.count(is_year) == record.filled ? is_year : is_whole;
    if (record.filled < 2 || record.count(kind) != record.filled) return false;
    for (std::size_t column = 1; column < record.filled; ++column)
      if (std::pair(record[column - 1].size(), record[column - 1]) >= std::pair(record[column].size(), record[column]))
        return false;
    return below.size() >= (kind == is_year ? 1 : enough_rows) &&
           std::ranges::none_of(below, [&](const CsvRecord& row) { return row.count(kind) > 0; });
  }

  // In 1,05 above 2,5 the commas hardly separate whole numbers.
  void refuse_decimal_commas(std::size_t index) const {
    if (options_.delimiter || sample_.syntax.delimiter != ',' || sample_.width != 2) return;
    const CsvRecord* padded = nullptr;
    bool lengths_differ = false;
    for (const CsvRecord& record : records_.subspan(index)) {
      if (record.size != 2) continue;
      if (!is_whole(record[1]) || !looks_numeric(std::string(record[0]) + ",0")) return;
      if (!padded && (record[0] == "-0" || (record[1].size() > 1 && record[1][0] == '0'))) padded = &record;
      lengths_differ = lengths_differ || record[1].size() != records_.back()[records_.back().size - 1].size();
    }
    if (padded && (lengths_differ || (*padded)[0] == "-0"))
      throw cell_error(path_, padded->start.line, 1,
                       "the comma could mark decimals or separate cells. Set CsvOptions::delimiter to ';' or ','");
  }

  // The last comment above the table that has a name for each column. NumPy writes its header as it is given, so that
  // need not have the delimiter of the rows.
  std::optional<CsvHeader> named_in_comment() const {
    const char own = sample_.syntax.delimiter;
    std::string delimiters = own == blanks && !options_.header ? std::string{'\t', ',', own} : std::string{own};
    if ((sample_.comments.size() == 1 || own == '\t') && !options_.header) delimiters += {',', blanks};
    const auto is_name = [](std::string_view cell) {
      return cell.find_first_not_of("0123456789+-.,= ") != cell.npos && !looks_numeric(cell);
    };
    const auto is_rule = [](std::string_view cell) { return cell.find_first_not_of("#-=_* ") == cell.npos; };
    for (auto comment = sample_.comments.rbegin(); comment != sample_.comments.rend(); ++comment) {
      const std::string_view line = std::string_view(*comment).substr(comment->find('#'));
      for (const char delimiter : delimiters) {
        std::vector<std::string_view> names =
            split_line(delimiter == own && line[1] == own ? line : uncommented(line), delimiter);
        while (names.size() > used_width_ && names.back().empty()) names.pop_back();
        // A lone '#' names a column that numbers the rows.
        if (names.size() + 1 == used_width_ && delimiter == own && (records_[0][0] == "0" || records_[0][0] == "1") &&
            own == blanks && records_.back()[0] == std::to_string(records_.size() - (records_[0][0] == "0")))
          names.insert(names.begin(), "#");
        if (names.size() != used_width_ || std::ranges::all_of(names, is_rule)) continue;
        // Words with numbers among them are more likely a remark.
        const std::size_t least = options_.header == true ? 0 : delimiter == blanks ? names.size() : 1;
        if (std::cmp_less(std::ranges::count_if(names, is_name), least)) continue;
        CsvHeader header = unnamed(0);
        for (std::size_t column = 0; column < names.size(); ++column)
          if (column == 0 || !names[column].empty()) header.names[column] = names[column];
        return header;
      }
    }
    return std::nullopt;
  }

  RowRole role(std::size_t index) const {
    const CsvRecord& record = records_[index];
    if ((record[0].empty() && counts_from_zero(record, 1)) || starts_with_quoted_name(index)) return RowRole::header;
    const bool has_name = may_be_name(index, first_doubtful_cell(index));
    if (record.count(looks_numeric) == 0) {
      if (has_name) return resembles_data(index) ? RowRole::unclear : RowRole::header;
      return record.count(is_missing) == record.size ? RowRole::data : RowRole::unclear;
    }
    return has_name || record[0].empty() || counts_from_zero(record, 0) || numbers_may_be_names(index)
               ? RowRole::unclear
               : RowRole::data;
  }

  // The ways in which the line above a row may be its header after all.
  std::string if_header(const CsvRecord& above) const {
    if (above.size + 1 != used_width_) return "";
    const std::string line = "line " + std::to_string(above.start.line);
    return (used_width_ == 2 && sample_.syntax.delimiter == ','
                ? ". If the commas mark decimals, set CsvOptions::delimiter to ';'"
                : "") +
           (". If " + line + " names all columns but the first, set CsvOptions::row_names");
  }

  std::runtime_error header_or_data(std::size_t index) const {
    const std::size_t column = first_doubtful_cell(index);
    return cell_error(path_, records_[index].start.line, column,
                      "this row could be a header or data, given " + excerpt(records_[index][column]) +
                          ". Set CsvOptions::header" + (index > 0 ? if_header(records_[index - 1]) : ""));
  }

  std::runtime_error unequal_lines(const CsvRecord& above, const CsvRecord& row) const {
    return cell_error(path_, row.start.line, std::min(above.size, row.size),
                      "the row has " + std::to_string(row.size) + " cells, but line " +
                          std::to_string(above.start.line) + " has " + std::to_string(above.size) +
                          ". If that line is a title, set CsvOptions::skip_lines" + if_header(above));
  }

  CsvHeader named_by(std::size_t index, bool after_row_names) const {
    const CsvRecord& record = records_[index];
    CsvHeader header;
    if (after_row_names) header.names.emplace_back();
    const std::size_t count = fits(record) ? used_width_ : record.filled;
    for (std::size_t column = 0; column < count; ++column) {
      const bool blank = record[column].empty() && !header.names.empty();
      header.names.emplace_back(blank ? std::to_string(header.names.size() + 1) : record[column]);
    }
    if (!record.starts_quoted && !header.names.empty()) header.names[0] = std::string(uncommented(header.names[0]));
    header.padded_width = std::max({record.size, sample_.width, header.names.size()});
    header.data = index + 1 < records_.size() ? records_[index + 1].start : sample_.end;
    return header;
  }

  CsvHeader unnamed(std::size_t index) const {
    CsvHeader header{{}, sample_.width, records_[index].start};
    for (std::size_t column = 0; column < used_width_; ++column) header.names.push_back(std::to_string(column + 1));
    return header;
  }

  const std::string& path_;
  const CsvSample& sample_;
  std::span<const CsvRecord> records_;
  const CsvOptions& options_;
  // The usual width, without the columns at the end that are always empty.
  std::size_t used_width_ = 1;
};

} // namespace

CsvHeader find_header(const std::string& path, const CsvSample& sample, const CsvOptions& options) {
  return HeaderFinder(path, sample, options).find();
}

} // namespace shardgrad::detail
