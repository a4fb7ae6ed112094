#include "csv_reader.h"

#include <algorithm>
#include <cstring>

namespace shardgrad::detail {
namespace {

// Stops a stray quote from pulling the rest of the file into one cell.
constexpr std::size_t longest_csv_cell = std::size_t{16} << 20;

bool ends_line(std::string_view rest) { return rest.empty() || rest[0] == '\n' || rest[0] == '\r'; }

void append(Bytes& text, std::string_view part) { text.append(part.data(), part.size()); }

} // namespace

std::runtime_error cell_error(const std::string& path, std::uint64_t line, std::size_t column, const std::string& cause,
                              std::string_view name) {
  const std::string named = name.empty() ? "" : " (" + excerpt(name) + ")";
  return file_error(path,
                    "line " + std::to_string(line) + ", column " + std::to_string(column + 1) + named + ": " + cause);
}

CsvReader::CsvReader(const File& file, TextPosition begin, std::uint64_t end, CsvSyntax syntax, Quotes quotes)
    : file_(file), lines_(file, begin, end), syntax_(std::move(syntax)), quotes_(quotes),
      delimiter_(syntax_.delimiter == blanks ? ' ' : syntax_.delimiter), special_("\"\r\n \t") {
  std::erase(special_, delimiter_);
}

bool CsvReader::next(CsvRow& row, Bytes& text) {
  const std::size_t begin = text.size();
  for (; !lines_.done(); text.resize(begin)) {
    read_record(text);
    const auto cells = text.view().subspan(begin);
    std::size_t zeros = 0;
    while (zeros < cells.size() && cells[cells.size() - 1 - zeros] == std::byte{0}) ++zeros;
    row_.filled = zeros == cells.size() ? 0 : row_.size + 1 - zeros;
    row = row_;
    if (row.filled > 0) syntax_.above_table = false;
    // pandas writes the missing value of a one-column table as "".
    if (row.filled > 0 || row.is_comment || (row.size == 1 && row.starts_quoted)) return true;
  }
  return false;
}

void CsvReader::read_record(Bytes& text) {
  row_ = {lines_.position()};
  begin_line(false);
  row_.is_comment = syntax_.is_comment(line_) && line_.find('\0') == line_.npos;
  if (row_.is_comment) return;
  row_.starts_quoted = rest_.starts_with('"');
  for (;; ++row_.size, rest_.remove_prefix(1)) {
    rest_ = after_blanks(rest_);
    if (rest_.starts_with('"')) read_quoted_cell(text);
    else read_bare_cells(text);
    text.append("", 1);
    if (ends_line(rest_)) break;
  }
  refuse_zero_byte();
  ++row_.size;
}

void CsvReader::begin_line(bool quoted) {
  line_ = lines_.take();
  rest_ = syntax_.delimiter == blanks ? squeeze(line_, quoted) : line_;
}

void CsvReader::refuse_zero_byte() const {
  if (line_.find('\0') != line_.npos) throw error("there is a zero byte, so this is not a text file");
}

// Leaves one space between aligned cells, and none around them.
std::string_view CsvReader::squeeze(std::string_view line, bool quoted) {
  const char* const from = line.data(); // The byte after the line can be read.
  std::uint8_t is_loose = from[0] == ' ';
  for (std::size_t i = 0; i < line.size(); ++i)
    is_loose |= (from[i] == '\t') | ((from[i] == ' ') & (from[i + 1] <= ' '));
  if (is_loose == 0) return line;

  squeezed_.resize(line.size());
  char* const text = squeezed_.data();
  std::size_t size = 0;
  bool after_blank = !quoted;
  for (const char c : line) {
    quoted ^= c == '"';
    const bool blank = !quoted && (c == ' ' || c == '\t');
    text[size] = blank ? ' ' : c;
    size += !(blank && after_blank);
    after_blank = blank;
  }
  squeezed_.resize(size);
  if (const std::size_t last = squeezed_.find_last_not_of("\r\n"); !quoted && last < size && text[last] == ' ')
    squeezed_.erase(last, 1);
  return squeezed_;
}

std::string_view CsvReader::after_blanks(std::string_view text) const {
  while (!text.empty() && (text[0] == ' ' || text[0] == '\t') && text[0] != delimiter_) text.remove_prefix(1);
  return text;
}

// Each of the next three stops at the delimiter or line end after its last cell, and leaves that cell without its zero.
// This one takes all the cells before the next quote or blank at once, which in most files is the whole line.
void CsvReader::read_bare_cells(Bytes& text) {
  std::size_t size = std::strcspn(rest_.data(), special_.c_str());
  if (!ends_line(rest_.substr(size))) size = rest_.rfind(delimiter_, size);
  if (size == rest_.npos) return read_spaced_cell(text);

  text.resize(text.size() + size);
  char* const to = reinterpret_cast<char*>(text.data()) + text.size() - size;
  const char* const from = rest_.data();
  const char delimiter = delimiter_;
  std::uint32_t delimiters = 0; // Narrow, so that more fit in a vector.
  for (std::size_t i = 0; i < size; ++i) {
    const char c = from[i];
    delimiters += c == delimiter;
    to[i] = c == delimiter ? '\0' : c;
  }
  row_.size += delimiters;
  rest_.remove_prefix(size);
}

void CsvReader::read_spaced_cell(Bytes& text) {
  const std::string_view cell = rest_.substr(0, rest_.find(delimiter_));
  if (cell.find('"') != cell.npos) on_misplaced_quote();
  append(text, cell.substr(0, cell.find_last_not_of(" \t\r\n") + 1));
  rest_.remove_prefix(cell.size());
}

void CsvReader::read_quoted_cell(Bytes& text) {
  const std::size_t begin = text.size();
  do rest_.remove_prefix(1);
  while (rest_.starts_with(' '));
  while (true) {
    const std::size_t quote = rest_.find('"');
    append(text, rest_.substr(0, quote));
    if (quote == rest_.npos) {
      rest_ = {};
      refuse_zero_byte();
      if (text.size() - begin > longest_csv_cell) throw error("the cell is over 16 MiB. Is a quote not closed?");
      if (lines_.done() && quotes_ == Quotes::strict) throw error("a quote is not closed");
      if (lines_.done()) break;
      begin_line(true);
    } else if (const auto after = after_blanks(rest_.substr(quote + 1)); ends_line(after) || after[0] == delimiter_) {
      rest_ = after;
      break;
    } else {
      const bool is_doubled = rest_[quote + 1] == '"';
      if (!is_doubled) on_misplaced_quote();
      append(text, "\"");
      rest_.remove_prefix(quote + 1 + is_doubled);
    }
  }
  while (text.size() > begin && text.view().back() == std::byte{' '}) text.resize(text.size() - 1);
}

void CsvReader::on_misplaced_quote() const {
  if (quotes_ == Quotes::strict)
    throw error("a quote is misplaced or not closed. Put the whole cell in quotes, and double each quote inside it");
}

std::runtime_error CsvReader::error(const std::string& cause) const {
  return cell_error(file_.path(), row_.start.line, row_.size, cause);
}

} // namespace shardgrad::detail
