// Works out how a file writes its cells, from a sample of its first records.
#pragma once

#include "csv_reader.h"

#include <shardgrad/io/csv.h>

#include <algorithm>
#include <vector>

namespace shardgrad::detail {

/// A record whose cells can be looked at in any order.
struct CsvRecord : CsvRow {
  std::vector<std::string> cells;

  std::size_t count(bool (*counts)(std::string_view)) const { return std::ranges::count_if(cells, counts); }
  std::string_view operator[](std::size_t column) const { return cells[column]; }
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
