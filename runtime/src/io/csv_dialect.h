// Works out how a file writes its cells, from a sample of its first records.
#pragma once

#include "csv_reader.h"

#include <shardgrad/io/csv.h>

#include <vector>

namespace shardgrad::detail {

struct CsvSample {
  char delimiter = ',';
  char decimal = '.';
  /// The number of cells that most records have.
  std::size_t width = 0;
  /// Never empty.
  std::vector<CsvRecord> records;
  /// Where the last of them ends.
  TextPosition end;
};

CsvSample sample_csv(const File& file, const CsvOptions& options);

} // namespace shardgrad::detail
