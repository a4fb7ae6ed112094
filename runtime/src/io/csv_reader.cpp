#include "csv_reader.h"

#include <algorithm>
#include <cstdlib>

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

std::size_t CsvRecord::filled() const {
  std::size_t count = size_;
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

CsvReader::CsvReader(const File& file, TextPosition begin, std::uint64_t end, char delimiter, Quotes quotes)
    : file_(file), position_(begin), end_(end) {
  csv_init(&parser_, CSV_REPALL_NL | (quotes == Quotes::strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
  csv_set_delim(&parser_, delimiter);
  csv_set_realloc_func(&parser_, [](void* cell, std::size_t size) { return std::realloc(cell, size + cell_slack); });
  csv_set_blk_size(&parser_, file_block_bytes);
}

CsvReader::~CsvReader() { csv_free(&parser_); }

bool CsvReader::next(CsvRecord& record) {
  while (read_record(record)) {
    // pandas writes the missing value of a one-column table as "".
    if (record.filled() > 0 || (record.size() == 1 && record.starts_quoted)) return true;
  }
  return false;
}

void CsvReader::skip_lines(std::size_t count) {
  const std::uint64_t first = position_.line;
  while (position_.line - first < count && position_.offset < end_) take_line();
}

bool CsvReader::read_record(CsvRecord& record) {
  if (position_.offset >= end_) return false;
  record_ = &record;
  record.size_ = 0;
  record.start = position_;
  record_ended_ = false;
  // libcsv gets one line at a time, which is what gives each record its line number.
  while (!record_ended_ && position_.offset < end_) {
    const std::size_t taken = position_.offset - record.start.offset;
    const std::string_view line = take_line();
    if (taken == 0) record.starts_quoted = line.starts_with('"');
    start_writing(taken, line.size());
    const std::size_t parsed = csv_parse(&parser_, line.data(), line.size(), on_cell, on_record_end, this);
    finish_writing();
    if (parsed != line.size() && csv_error(&parser_) == CSV_EPARSE)
      throw error("a quote is misplaced or not closed. Put the whole cell in quotes, and double each quote inside it");
    if (parsed != line.size()) throw std::bad_alloc();
    if (line.find('\0') != line.npos) throw error("there is a zero byte, so this is not a text file");
    if (csv_get_buffer_size(&parser_) > longest_csv_cell)
      throw error("the cell is over 16 MiB. Is a quote not closed?");
  }
  if (!record_ended_ && csv_fini(&parser_, on_cell, on_record_end, this) != 0) throw error("a quote is not closed");
  finish_writing();
  return true;
}

// Makes room for the cells of `more` bytes, which follow `taken` bytes of the record. A cell's zero byte takes the
// place of its delimiter, and each byte ends at most one cell. The file's end may add one of each.
void CsvReader::start_writing(std::size_t taken, std::size_t more) {
  CsvRecord& record = *record_;
  if (const std::size_t room = taken + more + 1 + cell_slack; room > record.text_.size()) record.text_.resize(room);
  if (const std::size_t room = record.size_ + more + 2; room > record.starts_.size()) record.starts_.resize(room);
  last_start_ = &record.starts_[record.size_];
  next_text_ = &record.text_[*last_start_];
}

void CsvReader::finish_writing() { record_->size_ = last_start_ - record_->starts_.data(); }

// The text up to and including the next line end, or up to the end of the block.
std::string_view CsvReader::take_line() {
  if (cursor_ == block_.size()) {
    block_.resize(std::min<std::uint64_t>(file_block_bytes, end_ - position_.offset));
    file_.read(position_.offset, block_.data(), block_.size());
    if (block_.size() > 1 && block_.back() == '\r' && position_.offset + block_.size() < end_) {
      block_.pop_back(); // Its LF may be in the next block.
    }
    cursor_ = 0;
    next_feed_ = block_.find('\n');
  } else if (next_feed_ < cursor_) {
    next_feed_ = block_.find('\n', cursor_);
  }
  const std::string_view to_feed = std::string_view(block_).substr(0, next_feed_);
  const std::size_t carriage = to_feed.find('\r', cursor_);
  const std::size_t last = carriage != to_feed.npos && carriage + 1 != next_feed_ ? carriage : next_feed_;
  const bool ends_line = last != block_.npos;
  const std::string_view line(block_.data() + cursor_, (ends_line ? last + 1 : block_.size()) - cursor_);
  cursor_ += line.size();
  position_.offset += line.size();
  position_.line += ends_line;
  return line;
}

std::runtime_error CsvReader::error(const std::string& cause) const {
  return cell_error(file_.path(), record_->start.line, record_->size() - (record_ended_ && record_->size() > 0), cause);
}

// It never allocates, as an exception may not pass through libcsv's C frames.
void CsvReader::on_cell(void* text, std::size_t size, void* reader) {
  auto& self = *static_cast<CsvReader*>(reader);
  char* const to = self.next_text_;
  std::size_t* const start = self.last_start_;
  const auto* cell = static_cast<const char*>(text);
  if (size > 0 && (cell[0] == ' ' || cell[size - 1] == ' ')) [[unlikely]] {
    for (; size > 0 && *cell == ' '; --size) ++cell;
    while (size > 0 && cell[size - 1] == ' ') --size;
  }
  start[1] = start[0] + size + 1;
  self.last_start_ = start + 1;
  self.next_text_ = to + size + 1;
  copy_cell(to, cell, size);
  to[size] = '\0';
}

void CsvReader::on_record_end(int, void* reader) { static_cast<CsvReader*>(reader)->record_ended_ = true; }

} // namespace shardgrad::detail
