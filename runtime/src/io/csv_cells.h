#pragma once

#include <shardgrad/io/csv.h>
#include <shardgrad/support/bytes.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shardgrad::detail {

/// This rank's rows of a table. Cells stay text until they are asked for as some type, so they take as much memory as
/// their share of the file, and neither a long integer nor a label like "007" loses anything.
struct CsvCells {
  struct Column {
    std::string name;
    /// Each cell, followed by a zero byte.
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
};

/// Walks down one column.
class CellCursor {
public:
  explicit CellCursor(const CsvCells::Column& column) : next_(reinterpret_cast<const char*>(column.text.data())) {}

  std::string_view take() {
    const std::string_view cell(next_);
    next_ += cell.size() + 1;
    return cell;
  }

private:
  const char* next_;
};

} // namespace shardgrad::detail
