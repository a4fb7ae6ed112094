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

void CsvRecord::clear() {
  starts_.resize(1);
  filled_ = 0;
}

inline void CsvRecord::add(std::string_view cell) {
  while (!cell.empty() && cell.front() == ' ') cell.remove_prefix(1);
  while (!cell.empty() && cell.back() == ' ') cell.remove_suffix(1);
  const std::size_t start = starts_.back(), end = start + cell.size() + 1;
  if (end + cell_slack > text_.size()) text_.resize(end + cell_slack);
  copy_cell(&text_[start], cell.data(), cell.size());
  text_[end - 1] = '\0';
  starts_.push_back(end);
  if (!cell.empty()) filled_ = size();
}

CsvReader::CsvReader(const File& file, TextPosition begin, std::uint64_t end, char delimiter, Quotes quotes)
    : file_(file), position_(begin), end_(end) {
  csv_init(&parser_, CSV_REPALL_NL | (quotes == Quotes::strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
  csv_set_delim(&parser_, delimiter);
  csv_set_realloc_func(&parser_, [](void* cell, std::size_t size) { return std::realloc(cell, size + cell_slack); });
  csv_set_blk_size(&parser_, file_block_bytes);
}

CsvReader::~CsvReader() { csv_free(&parser_); }

const CsvRecord* CsvReader::next() {
  while (read_record()) {
    // pandas writes the missing value of a one-column table as "".
    if (record_.filled() > 0 || (record_.size() == 1 && record_.starts_quoted)) return &record_;
  }
  return nullptr;
}

void CsvReader::skip_lines(std::size_t count) {
  const std::uint64_t first = position_.line;
  while (position_.line - first < count && position_.offset < end_) take_line();
}

bool CsvReader::read_record() {
  if (position_.offset >= end_) return false;
  record_.clear();
  record_.start = position_;
  record_ended_ = false;
  // libcsv gets one line at a time, which is what gives each record its line number.
  while (!record_ended_ && position_.offset < end_) {
    const bool first_line = position_.offset == record_.start.offset;
    const std::string_view line = take_line();
    if (first_line) record_.starts_quoted = line.starts_with('"');
    const std::size_t parsed = csv_parse(&parser_, line.data(), line.size(), on_cell, on_record_end, this);
    if (parsed != line.size() && csv_error(&parser_) == CSV_EPARSE)
      throw error("a quote is misplaced or not closed. Put the whole cell in quotes, and double each quote inside it");
    if (parsed != line.size()) throw std::bad_alloc();
    if (line.find('\0') != line.npos) throw error("there is a zero byte, so this is not a text file");
    if (csv_get_buffer_size(&parser_) > longest_csv_cell)
      throw error("the cell is over 16 MiB. Is a quote not closed?");
  }
  if (!record_ended_ && csv_fini(&parser_, on_cell, on_record_end, this) != 0) throw error("a quote is not closed");
  if (failure_) std::rethrow_exception(failure_);
  return true;
}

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
  return cell_error(file_.path(), record_.start.line, record_.size() - (record_ended_ && record_.size() > 0), cause);
}

void CsvReader::on_cell(void* text, std::size_t size, void* reader) {
  auto& self = *static_cast<CsvReader*>(reader);
  try {
    self.record_.add({static_cast<const char*>(text), size});
  } catch (...) {
    self.failure_ = std::current_exception();
  }
}

void CsvReader::on_record_end(int, void* reader) { static_cast<CsvReader*>(reader)->record_ended_ = true; }

} // namespace shardgrad::detail
