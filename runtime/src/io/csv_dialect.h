// Works out how a file writes its cells, from a sample of its first records.
#pragma once

#include "csv_reader.h"

#include <shardgrad/io/csv.h>

#include <algorithm>
#include <vector>

namespace shardgrad::detail {

/// A record whose cells can be looked at in any order.
class CsvRecord {
public:
  /// `text` is what CsvReader appended.
  CsvRecord(const CsvRow& row, const char* text);

  TextPosition start;
  bool starts_quoted;

  std::size_t size() const { return cells_.size(); }
  /// The size without the empty cells at the end.
  std::size_t filled() const { return filled_; }
  bool spans_lines() const;
  std::size_t count(bool (*counts)(std::string_view)) const { return std::ranges::count_if(cells_, counts); }
  std::string_view operator[](std::size_t column) const { return cells_[column]; }

private:
  std::size_t filled_;
  std::vector<std::string> cells_;
};

struct CsvSample {
  CsvSyntax syntax;
  char decimal = '.';
  /// The number of cells that most records have.
  std::size_t width = 0;
  /// Never empty.
  std::vector<CsvRecord> records;
  /// The comments above the first.
  std::vector<std::string> comments;
  /// Where the last of them ends.
  TextPosition end;
};

CsvSample sample_csv(const File& file, const CsvOptions& options);

} // namespace shardgrad::detail
