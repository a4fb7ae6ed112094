#pragma once

#include "file.h"

#include <cstring>
#include <csv.h>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace shardgrad::detail {

/// A place in a text file. Lines count from 1.
struct TextPosition {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
};

/// "PATH: line L, column C (NAME): CAUSE". `column` counts from 0, and is printed from 1.
std::runtime_error cell_error(const std::string& path, std::uint64_t line, std::size_t column, const std::string& cause,
                              std::string_view name = {});

/// The bytes after a cell that may be read or written, so that short cells can be handled at a fixed size. That is
/// much faster than branching on theirs.
inline constexpr std::size_t cell_slack = 16;

inline void copy_cell(void* to, const char* from, std::size_t size) {
  std::memcpy(to, from, cell_slack);
  if (size > cell_slack) std::memcpy(to, from, size);
}

/// One row of cells, without their quotes or the spaces around them.
class CsvRecord {
public:
  TextPosition start;
  bool starts_quoted = false;

  std::size_t size() const { return size_; }
  /// The size without the empty cells at the end.
  std::size_t filled() const;
  /// A zero byte and `cell_slack` more follow each cell.
  std::string_view operator[](std::size_t column) const {
    return {text_.data() + starts_[column], starts_[column + 1] - starts_[column] - 1};
  }

private:
  friend class CsvReader;

  // Both only grow, so they may go on after the last cell.
  std::vector<char> text_;
  std::vector<std::size_t> starts_{0};
  std::size_t size_ = 0;
};

/// Streams the records of part of a file through libcsv. Lines end in LF, CRLF or CR.
class CsvReader {
public:
  /// A lenient reader takes a misplaced quote as text.
  enum class Quotes { strict, lenient };

  CsvReader(const File& file, TextPosition begin, std::uint64_t end, char delimiter, Quotes quotes);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// Reads the next record that holds anything, reusing the memory of `record`. False if there is none.
  bool next(CsvRecord& record);
  /// Passes over lines without parsing them.
  void skip_lines(std::size_t count);
  /// Where the last record ended.
  TextPosition position() const { return position_; }

private:
  bool read_record(CsvRecord& record);
  std::string_view take_line();
  void start_writing(std::size_t taken, std::size_t more);
  void finish_writing();
  std::runtime_error error(const std::string& cause) const;
  static void on_cell(void* text, std::size_t size, void* reader);
  static void on_record_end(int terminator, void* reader);

  const File& file_;
  TextPosition position_;
  std::uint64_t end_;
  csv_parser parser_{};
  std::string block_;
  std::size_t cursor_ = 0;
  std::size_t next_feed_ = 0; // Remembered, so that a file with only CRs is not searched once for each line.
  // The record being read, and where its next cell goes. Bare pointers keep the callback for each cell short.
  CsvRecord* record_ = nullptr;
  char* next_text_ = nullptr;
  std::size_t* last_start_ = nullptr;
  bool record_ended_ = false;
};

} // namespace shardgrad::detail
