// How a file separates its cells, and which of its lines are comments.
#pragma once

#include <string_view>
#include <vector>

namespace shardgrad::detail {

/// The delimiter of aligned columns: any run of spaces and tabs.
inline constexpr char blanks = '\0';

struct CsvSyntax {
  char delimiter = ',';
  /// Whether each column holds mostly numbers. Empty until the columns are known.
  std::vector<bool> numeric = {};
  /// Until then, whether "#word" is taken for a cell and not for a comment.
  bool expects_tags = false;
  /// Whether no record has been read yet, so that a line such as "########" is a banner.
  bool above_table = false;

  /// Whether a line that starts outside quotes is a comment. One that starts with '#' is, unless it reads as a row.
  bool is_comment(std::string_view line) const {
    if (line[0] > '#') [[likely]]
      return false; // Not even a blank.
    for (const char c : line)
      if (c == delimiter || (c != ' ' && c != '\t')) return c == '#' && !reads_as_row(line);
    return false;
  }

private:
  bool reads_as_row(std::string_view line) const;
};

/// The cells of one line, without the blanks and quotes around them. A quote need not be closed.
std::vector<std::string_view> split_line(std::string_view line, char delimiter);

/// What follows the "# " that starts a comment, or all of `text` if it starts otherwise.
std::string_view uncommented(std::string_view text);

} // namespace shardgrad::detail
