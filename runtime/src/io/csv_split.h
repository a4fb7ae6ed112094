#pragma once

#include "csv_reader.h"

namespace shardgrad::detail {

struct TextRange {
  TextPosition begin;
  std::uint64_t end;
};

/// Collective: this rank's share of the bytes from `data` on, cut between records even where cells hold line ends.
TextRange split_records(const File& file, TextPosition data, const CsvSyntax& syntax);

} // namespace shardgrad::detail
