#pragma once

#include "csv_syntax.h"
#include "line_reader.h"

#include <shardgrad/support/bytes.h>

#include <stdexcept>
#include <string_view>

namespace shardgrad::detail {

/// "PATH: line L, column C (NAME): CAUSE". `column` counts from 0, and is printed from 1.
std::runtime_error cell_error(const std::string& path, std::uint64_t line, std::size_t column, const std::string& cause,
                              std::string_view name = {});

/// What is known of a record besides its text.
struct CsvRow {
  TextPosition start;
  bool starts_quoted = false;
  /// Then it has no cells.
  bool is_comment = false;
  /// The number of cells, with and without the empty ones at the end.
  std::size_t size = 0, filled = 0;
};

/// Streams the records of part of a file.
class CsvReader {
public:
  /// A lenient reader takes a misplaced quote as text.
  enum class Quotes { strict, lenient };

  CsvReader(const File& file, TextPosition begin, std::uint64_t end, CsvSyntax syntax, Quotes quotes);

  /// Appends the cells of the next record that holds anything to `text`, without their quotes or the spaces around
  /// them, and each followed by a zero byte. That takes at most a byte more than the file. False if there is none.
  bool next(CsvRow& row, Bytes& text);
  /// Where the last record ended.
  TextPosition position() const { return lines_.position(); }

private:
  void read_record(Bytes& text);
  void begin_line(bool quoted);
  void refuse_zero_byte() const;
  std::string_view squeeze(std::string_view line, bool quoted);
  std::string_view after_blanks(std::string_view text) const;
  void read_bare_cells(Bytes& text);
  void read_spaced_cell(Bytes& text);
  void read_quoted_cell(Bytes& text);
  void on_misplaced_quote() const;
  std::runtime_error error(const std::string& cause) const;

  const File& file_;
  LineReader lines_;
  CsvSyntax syntax_;
  Quotes quotes_;
  char delimiter_;
  std::string special_; // Quotes, line ends and blanks, other than the delimiter.
  std::string squeezed_;
  CsvRow row_;
  std::string_view line_, rest_; // The current line with its end, and what is left of it.
};

} // namespace shardgrad::detail
