#pragma once

#include "csv_syntax.h"
#include "line_reader.h"

#include <shardgrad/support/bytes.h>

#include <csv.h>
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

/// Streams the records of part of a file. libcsv reads every cell that is more than one word, bare or in quotes.
class CsvReader {
public:
  /// A lenient reader takes a misplaced quote as text.
  enum class Quotes { strict, lenient };

  CsvReader(const File& file, TextPosition begin, std::uint64_t end, CsvSyntax syntax, Quotes quotes);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// Appends the cells of the next record that holds anything to `text`, without their quotes or the spaces around
  /// them, and each followed by a zero byte. That takes at most a byte more than the file. False if there is none.
  bool next(CsvRow& row, Bytes& text);
  /// Where the last record ended.
  TextPosition position() const { return lines_.position(); }

private:
  void read_record(Bytes& text);
  std::string_view squeeze(std::string_view line, bool quoted);
  void read_line(std::string_view line);
  std::size_t take_plain_cells(std::string_view line);
  std::size_t take_quoted_word(std::string_view line);
  void parse(std::string_view text);
  void parse_last_part(std::string_view text);
  void expect_cell();
  std::runtime_error error(const std::string& cause) const;
  static void on_cell(void* text, std::size_t size, void* reader);
  static void on_record_end(int terminator, void* reader);

  const File& file_;
  LineReader lines_;
  CsvSyntax syntax_;
  char delimiter_;
  std::string special_; // The bytes, other than the delimiter, that mean something to libcsv.
  csv_parser parser_{};
  bool between_cells_ = false; // Whether libcsv holds no part of a cell.
  std::string squeezed_;
  // The record being read, and where its next cell goes.
  CsvRow row_;
  char* next_text_ = nullptr;
  bool record_ended_ = false;
};

} // namespace shardgrad::detail
