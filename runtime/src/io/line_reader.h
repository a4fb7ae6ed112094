#pragma once

#include "file.h"

#include <algorithm>

namespace shardgrad::detail {

/// A place in a text file. Lines count from 1.
struct TextPosition {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
};

/// Streams the lines of part of a file. They end in LF, CRLF or CR.
class LineReader {
public:
  LineReader(const File& file, TextPosition begin, std::uint64_t end) : file_(file), position_(begin), end_(end) {}

  bool done() const { return position_.offset >= end_; }
  TextPosition position() const { return position_; }

  /// The next line with its end. A zero byte comes somewhere after it.
  std::string_view take() {
    std::size_t last = find_end();
    for (std::size_t size = file_block_bytes; last == block_.npos && can_read_on(); size *= 2) {
      read_block(size);
      last = find_end();
    }
    const bool ends_line = last != block_.npos;
    const std::string_view line(block_.data() + cursor_, (ends_line ? last + 1 : block_.size()) - cursor_);
    cursor_ += line.size();
    position_.offset += line.size();
    position_.line += ends_line;
    return line;
  }

private:
  std::size_t find_end() {
    if (next_feed_ < cursor_) next_feed_ = block_.find('\n', cursor_);
    const std::size_t carriage = std::string_view(block_).substr(0, next_feed_).find('\r', cursor_);
    return carriage != block_.npos && carriage + 1 != next_feed_ ? carriage : next_feed_;
  }

  // A file with a zero byte is not text, and may have no line end at all.
  bool can_read_on() const {
    return position_.offset + (block_.size() - cursor_) < end_ && block_.find('\0', cursor_) == block_.npos;
  }

  void read_block(std::size_t size) {
    block_.resize(std::min<std::uint64_t>(size, end_ - position_.offset));
    file_.read(position_.offset, block_.data(), block_.size());
    if (block_.back() == '\r' && position_.offset + block_.size() < end_) block_.pop_back(); // Its LF may come next.
    cursor_ = 0;
    next_feed_ = block_.find('\n');
  }

  const File& file_;
  TextPosition position_;
  std::uint64_t end_;
  std::string block_;
  std::size_t cursor_ = 0;
  std::size_t next_feed_ = std::string::npos; // Kept, so that a file with only CRs is not searched for each line.
};

} // namespace shardgrad::detail
