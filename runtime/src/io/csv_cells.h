#pragma once

#include "cell_cursor.h"

#include <shardgrad/io/csv.h>
#include <shardgrad/support/bytes.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardgrad::detail {

/// This rank's rows of a table. Cells stay text until they are asked for as some type, so they take as much memory as
/// their share of the file, and neither a long integer nor a label like "007" loses anything.
struct CsvCells {
  /// From this row on, rows are on consecutive lines.
  struct LineRun {
    std::size_t row;
    std::uint64_t line;
  };

  std::string path;
  char decimal = '.';
  std::optional<double> missing;
  /// Each column's name. An index column's is empty.
  std::vector<std::string> columns;
  /// What `Table::names` returns.
  std::vector<std::string> names;
  std::size_t rows = 0;
  std::vector<LineRun> lines;
  /// As cell_cursor.h describes it, after `exchange_marks`.
  Bytes text;
  std::vector<std::uint8_t> end_counts;

  CellCursor cursor() const { return {reinterpret_cast<const char*>(text.data()), end_counts.data()}; }
  std::size_t cell_index(std::size_t row, std::size_t column) const { return row * columns.size() + column; }

  /// Where commas mark decimals, commas and points change places, so that std::from_chars reads the numbers where
  /// they are. Doing it again gives back the file's text.
  void exchange_marks(std::span<char> cells) const {
    if (decimal == '.') return;
    for (char& c : cells) c = c == ',' ? '.' : c == '.' ? ',' : c;
  }
  std::string exchanged(std::string_view cell) const {
    std::string copy(cell);
    exchange_marks(copy);
    return copy;
  }
};

} // namespace shardgrad::detail
