#include "csv_reader.h"

#include <algorithm>
#include <cstring>

namespace shardgrad::detail {
namespace {

// Stops a stray quote from pulling the rest of the file into one cell.
constexpr std::size_t longest_csv_cell = std::size_t{16} << 20;

} // namespace

std::runtime_error cell_error(const std::string& path, std::uint64_t line, std::size_t column, const std::string& cause,
                              std::string_view name) {
  const std::string named = name.empty() ? "" : " (" + excerpt(name) + ")";
  return file_error(path,
                    "line " + std::to_string(line) + ", column " + std::to_string(column + 1) + named + ": " + cause);
}

CsvReader::CsvReader(const File& file, TextPosition begin, std::uint64_t end, CsvSyntax syntax, Quotes quotes)
    : file_(file), lines_(file, begin, end), syntax_(std::move(syntax)),
      delimiter_(syntax_.delimiter == blanks ? ' ' : syntax_.delimiter), special_("\"\r\n \t") {
  std::erase(special_, delimiter_);
  csv_init(&parser_, CSV_REPALL_NL | (quotes == Quotes::strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
  csv_set_delim(&parser_, delimiter_);
  csv_set_blk_size(&parser_, file_block_bytes);
  expect_cell();
}

CsvReader::~CsvReader() { csv_free(&parser_); }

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
  record_ended_ = false;
  const std::size_t begin = text.size();
  const auto at = [&](std::size_t offset) { return reinterpret_cast<char*>(text.data()) + offset; };
  // Going one line at a time is what gives each record its line number.
  for (std::size_t written = begin; !record_ended_ && !lines_.done(); written = next_text_ - at(0)) {
    const bool first = lines_.position().offset == row_.start.offset;
    std::string_view line = lines_.take();
    row_.is_comment = first && syntax_.is_comment(line) && line.find('\0') == line.npos;
    if (row_.is_comment) return;
    if (syntax_.delimiter == blanks) line = squeeze(line, !first);
    if (first) row_.starts_quoted = line.starts_with('"');
    // A cell's zero byte takes the place of its delimiter, and the file's end may add one.
    text.resize(begin + (lines_.position().offset - row_.start.offset) + 1);
    next_text_ = at(written);
    read_line(line);
    if (line.find('\0') != line.npos) throw error("there is a zero byte, so this is not a text file");
    if (csv_get_buffer_size(&parser_) > longest_csv_cell)
      throw error("the cell is over 16 MiB. Is a quote not closed?");
  }
  if (!record_ended_ && csv_fini(&parser_, on_cell, on_record_end, this) != 0) throw error("a quote is not closed");
  text.resize(next_text_ - at(0));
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

// libcsv takes several nanoseconds a byte, so it is spared the cells in which it would find nothing to do.
void CsvReader::read_line(std::string_view line) {
  // While no plain cell turns up, libcsv's part doubles, so that a line full of quotes needs few calls.
  for (std::size_t reach = 1; !line.empty(); reach *= 2) {
    while (between_cells_ && !line.empty()) {
      const std::size_t taken = line.front() == '"' ? take_quoted_word(line) : take_plain_cells(line);
      if (taken == 0) break;
      line.remove_prefix(taken);
      reach = 1;
    }
    const std::size_t stop = line.find(delimiter_, reach);
    if (stop == line.npos) return parse_last_part(line);
    parse(line.substr(0, stop));
    const std::size_t before = row_.size;
    parse(line.substr(stop, 1));
    between_cells_ = row_.size != before; // Otherwise that delimiter was in quotes.
    line.remove_prefix(stop + 1);
  }
}

// Takes the whole cells before the first quote, blank or zero byte, and returns how many bytes that was.
std::size_t CsvReader::take_plain_cells(std::string_view line) {
  const std::size_t plain = std::strcspn(line.data(), special_.c_str());
  record_ended_ = plain < line.size() && (line[plain] == '\n' || line[plain] == '\r');
  const std::size_t size = record_ended_ ? plain + 1 : line.substr(0, plain).rfind(delimiter_) + 1;
  if (size == 0) return 0;

  const char delimiter = delimiter_;
  char* const text = next_text_;
  std::uint32_t delimiters = 0; // Narrow, so that more fit in a vector.
  for (std::size_t i = 0; i + 1 < size; ++i) {
    const char c = line[i];
    delimiters += c == delimiter;
    text[i] = c == delimiter ? '\0' : c;
  }
  text[size - 1] = '\0';
  row_.size += delimiters + 1;
  next_text_ += size;
  return record_ended_ ? line.size() : size;
}

// The same for one cell whose quotes hold no quote, blank or line end.
std::size_t CsvReader::take_quoted_word(std::string_view line) {
  const std::size_t size = std::strcspn(line.data() + 1, special_.c_str()), after = size + 2;
  if (after >= line.size() || line[after - 1] != '"') return 0;
  record_ended_ = line[after] == '\n' || line[after] == '\r';
  if (!record_ended_ && line[after] != delimiter_) return 0;
  next_text_ = std::copy_n(line.data() + 1, size, next_text_);
  *next_text_++ = '\0';
  ++row_.size;
  return record_ended_ ? line.size() : after + 1;
}

void CsvReader::parse(std::string_view text) {
  if (csv_parse(&parser_, text.data(), text.size(), on_cell, on_record_end, this) == text.size()) return;
  if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  throw error("a quote is misplaced or not closed. Put the whole cell in quotes, and double each quote inside it");
}

void CsvReader::parse_last_part(std::string_view text) {
  if (text.empty()) return;
  parse(text);
  between_cells_ = false;
  if (record_ended_) expect_cell();
}

// Puts libcsv after a delimiter, where it takes even blank text as a cell. It cannot know that plain cells came first.
void CsvReader::expect_cell() {
  if (csv_parse(&parser_, &delimiter_, 1, nullptr, nullptr, nullptr) != 1) throw std::bad_alloc();
  between_cells_ = true;
}

std::runtime_error CsvReader::error(const std::string& cause) const {
  return cell_error(file_.path(), row_.start.line, row_.size - (record_ended_ && row_.size > 0), cause);
}

// It never allocates, as an exception may not pass through libcsv's C frames.
void CsvReader::on_cell(void* text, std::size_t size, void* reader) {
  auto& self = *static_cast<CsvReader*>(reader);
  const auto* cell = static_cast<const char*>(text);
  if (size > 0 && (cell[0] == ' ' || cell[size - 1] == ' ')) [[unlikely]] {
    for (; size > 0 && *cell == ' '; --size) ++cell;
    while (size > 0 && cell[size - 1] == ' ') --size;
  }
  char* const end = std::copy_n(cell, size, self.next_text_);
  *end = '\0';
  self.next_text_ = end + 1;
  ++self.row_.size;
}

void CsvReader::on_record_end(int, void* reader) { static_cast<CsvReader*>(reader)->record_ended_ = true; }

} // namespace shardgrad::detail
