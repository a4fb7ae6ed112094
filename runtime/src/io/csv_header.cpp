#include "csv_header.h"

#include "csv_cell.h"

#include <algorithm>
#include <span>

namespace shardgrad::detail {
namespace {

enum class RowRole { header, data, unclear };

// With either decimal mark: a cell with the wrong one is still not a name.
bool looks_numeric(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

std::size_t count_cells(const CsvRecord& record, bool (*counts)(std::string_view)) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < record.size(); ++column) count += counts(record[column]);
  return count;
}

// pandas names unnamed columns 0, 1, 2 and so on.
bool counts_from_zero(const CsvRecord& record, std::size_t first) {
  for (std::size_t column = first; column < record.filled(); ++column)
    if (record[column] != std::to_string(column - first)) return false;
  return record.filled() > first;
}

class HeaderFinder {
public:
  HeaderFinder(const std::string& path, const CsvSample& sample, const CsvOptions& options)
      : path_(path), sample_(sample), records_(sample.records), options_(options) {
    for (const CsvRecord& record : records_)
      if (record.size() == sample.width) used_width_ = std::max(used_width_, record.filled());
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
      if (options_.header && above.filled() == 1) break; // The caption of a header of numbers.
      if (!fits(above)) throw unequal_lines(above, records_[first]);
      --first;
    }
    const RowRole found = options_.header ? RowRole::header : role(first);
    if (found == RowRole::unclear) throw header_or_data(first);
    return found == RowRole::header ? named_by(first, false) : unnamed(first);
  }

private:
  bool fits(const CsvRecord& record) const { return record.size() >= used_width_ && record.filled() <= used_width_; }

  // A line of another width, or a caption and at most one value that a spreadsheet padded with empty cells.
  bool may_be_title(const CsvRecord& record) const {
    if (looks_numeric(record[0])) return false;
    if (options_.header == false) return !fits(record) && count_cells(record, looks_numeric) == 0;
    return !fits(record) || (record.filled() < used_width_ && record.filled() <= 2);
  }

  // Beside a column that is mostly empty, the header and the first rows look like a padded title.
  std::optional<std::size_t> header_above(std::size_t index) const {
    std::vector<std::size_t> filled;
    for (const CsvRecord& record : records_) filled.push_back(record.filled());
    std::ranges::sort(filled);
    const std::size_t usual = filled[filled.size() / 2];
    while (index-- > 0 && fits(records_[index]))
      if (records_[index].filled() >= usual && role(index) == RowRole::header) return index;
    return std::nullopt;
  }

  // R's write.table quotes the names, and gives the row names no heading at all.
  bool has_row_names(std::size_t index) const {
    const CsvRecord& record = records_[index];
    return options_.header != false && index + 1 < records_.size() && record.size() + 1 == used_width_ &&
           fits(records_[index + 1]) &&
           options_.row_names.value_or(record.starts_quoted && records_[index + 1].starts_quoted &&
                                       role(index + 1) != RowRole::header);
  }

  // Whether most of the values below a row are numbers. Nothing if there are no values.
  std::optional<bool> numeric_below(std::size_t index, std::size_t column) const {
    std::size_t numbers = 0, values = 0;
    for (const CsvRecord& record : records_.subspan(index + 1)) {
      if (column >= record.size() || is_missing(record[column])) continue;
      ++values;
      numbers += looks_numeric(record[column]);
    }
    return values == 0 ? std::nullopt : std::optional(2 * numbers >= values);
  }

  bool recurs_below(std::size_t index, std::size_t column) const {
    return std::ranges::any_of(records_.subspan(index + 1), [&](const CsvRecord& record) {
      return column < record.size() && record[column] == records_[index][column];
    });
  }

  // Text above numbers, or text that the column never repeats.
  bool may_be_name(std::size_t index, std::size_t column) const {
    const std::string_view cell = records_[index][column];
    if (is_missing(cell) || looks_numeric(cell)) return false;
    return numeric_below(index, column).value_or(true) || !recurs_below(index, column);
  }

  std::size_t first_doubtful_cell(std::size_t index) const {
    for (std::size_t column = 0; column < records_[index].size(); ++column)
      if (may_be_name(index, column)) return column;
    return 0;
  }

  // Whether a row of text, with none of it above numbers, shares a label with the rows below or lacks a number.
  bool resembles_data(std::size_t index) const {
    std::size_t column = 0;
    while (column < records_[index].filled() && records_[index][column].empty()) ++column; // Index columns.
    bool resembles = false;
    for (; column < records_[index].filled(); ++column) {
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
    return record.starts_quoted && looks_numeric(record[0]) && record[0].find(sample_.delimiter) == record[0].npos &&
           numeric_below(index, 0).value_or(false) &&
           std::ranges::none_of(records_.subspan(index + 1), &CsvRecord::starts_quoted);
  }

  RowRole role(std::size_t index) const {
    const CsvRecord& record = records_[index];
    if ((record[0].empty() && counts_from_zero(record, 1)) || starts_with_quoted_name(index)) return RowRole::header;
    const bool has_name = may_be_name(index, first_doubtful_cell(index));
    if (count_cells(record, looks_numeric) == 0) {
      if (has_name) return resembles_data(index) ? RowRole::unclear : RowRole::header;
      return count_cells(record, is_missing) == record.size() ? RowRole::data : RowRole::unclear;
    }
    return has_name || record[0].empty() || counts_from_zero(record, 0) ? RowRole::unclear : RowRole::data;
  }

  // The ways in which the line above a row may be its header after all.
  std::string if_header(const CsvRecord& above) const {
    if (above.size() + 1 != used_width_) return "";
    const std::string line = "line " + std::to_string(above.start.line);
    return (used_width_ == 2 && sample_.delimiter == ','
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
    return cell_error(path_, row.start.line, std::min(above.size(), row.size()),
                      "the row has " + std::to_string(row.size()) + " cells, but line " +
                          std::to_string(above.start.line) + " has " + std::to_string(above.size()) +
                          ". If that line is a title, set CsvOptions::skip_lines" + if_header(above));
  }

  CsvHeader named_by(std::size_t index, bool after_row_names) const {
    const CsvRecord& record = records_[index];
    CsvHeader header;
    if (after_row_names) header.names.emplace_back();
    const std::size_t count = fits(record) ? used_width_ : record.filled();
    for (std::size_t column = 0; column < count; ++column) {
      const bool blank = record[column].empty() && !header.names.empty();
      header.names.emplace_back(blank ? std::to_string(header.names.size() + 1) : record[column]);
    }
    header.padded_width = std::max({record.size(), sample_.width, header.names.size()});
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
