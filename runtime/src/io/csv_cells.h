#pragma once

#include "number.h"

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
  struct Column {
    std::string name;
    /// Each cell, followed by a zero byte, after `exchange_marks`. `cell_slack` bytes past the end can be read.
    Bytes text;
  };
  /// From this row on, rows are on consecutive lines.
  struct LineRun {
    std::size_t row;
    std::uint64_t line;
  };

  std::string path;
  char decimal = '.';
  std::optional<double> missing;
  std::vector<Column> columns;
  /// What `Table::names` returns.
  std::vector<std::string> names;
  std::size_t rows = 0;
  std::vector<LineRun> lines;

  /// Where commas mark decimals, commas and points change places, so that std::from_chars reads the numbers where
  /// they are. Doing it again gives back the file's text.
  void exchange_marks(std::span<char> text) const {
    if (decimal == '.') return;
    for (char& c : text) c = c == ',' ? '.' : c == '.' ? ',' : c;
  }
  std::string exchanged(std::string_view cell) const {
    std::string text(cell);
    exchange_marks(text);
    return text;
  }
};

/// Walks down one column.
class CellCursor {
public:
  explicit CellCursor(const CsvCells::Column& column)
      : next_(reinterpret_cast<const char*>(column.text.data())), end_(next_ + column.text.size()) {}

  /// Takes cells for as long as `scan` reads them, and returns how many. Their numbers go `stride` bytes apart.
  std::size_t take_numbers(NumberScan scan, std::size_t most, std::byte* to, std::size_t stride) {
    return scan(next_, end_, most, to, stride);
  }

  std::string_view take() {
    const std::string_view cell(next_);
    next_ += cell.size() + 1;
    return cell;
  }

private:
  const char* next_;
  const char* end_;
};

} // namespace shardgrad::detail
