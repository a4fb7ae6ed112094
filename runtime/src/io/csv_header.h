// Tells a file's title, header and data apart. Where that is a guess, it throws and names the option that decides.
#pragma once

#include "csv_dialect.h"

#include <string>
#include <vector>

namespace shardgrad::detail {

struct CsvHeader {
  /// One for each column. An index column's is empty.
  std::vector<std::string> names;
  /// A row may have empty cells after the named ones, up to this many cells in all.
  std::size_t padded_width = 0;
  TextPosition data;
};

CsvHeader find_header(const std::string& path, const CsvSample& sample, const CsvOptions& options);

} // namespace shardgrad::detail
