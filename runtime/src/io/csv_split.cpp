// A line end is between records when an even number of quotes precedes it. Each rank counts the quotes and lines of
// an equal share of the bytes, and the counts tell the next rank in what state its share starts.
//
// A stray quote misleads only the ranks after it. The rank that holds it reports it, and the lowest rank's error wins.
#include "csv_split.h"

#include "each_rank.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

struct TextCounts {
  std::uint64_t quotes = 0, lines = 0;
};

// A block of text followed by the next byte, which tells a lone CR from a CRLF.
std::string read_with_next(const File& file, std::uint64_t offset, std::size_t size) {
  std::string block = file.read(offset, std::min<std::uint64_t>(size + 1, file.size() - offset));
  block.resize(size + 1);
  return block;
}

bool ends_line(const char* at) { return (at[0] == '\n') | ((at[0] == '\r') & (at[1] != '\n')); }

TextCounts count_text(const File& file, std::uint64_t begin, std::uint64_t end) {
  TextCounts counts;
  for (std::uint64_t offset = begin; offset < end; offset += file_block_bytes) {
    const std::size_t size = std::min<std::uint64_t>(file_block_bytes, end - offset);
    const std::string block = read_with_next(file, offset, size);
    std::uint32_t quotes = 0, lines = 0; // Narrow, so that more fit in a vector.
    for (std::size_t i = 0; i < size; ++i) {
      quotes += block[i] == '"';
      lines += ends_line(&block[i]);
    }
    counts.quotes += quotes;
    counts.lines += lines;
  }
  return counts;
}

TextPosition next_record_start(const File& file, TextPosition position, bool quoted) {
  while (position.offset < file.size()) {
    const std::size_t size = std::min<std::uint64_t>(file_block_bytes, file.size() - position.offset);
    const std::string block = read_with_next(file, position.offset, size);
    for (std::size_t i = 0; i < size; ++i) {
      ++position.offset;
      if (block[i] == '"') quoted = !quoted;
      if (!ends_line(&block[i])) continue;
      ++position.line;
      if (!quoted) return position;
    }
  }
  return position;
}

} // namespace

TextRange split_records(const File& file, TextPosition data) {
  const Share share = my_share();
  if (share.count == 1) return {data, file.size()};
  const auto cut = [&](std::size_t part) { return data.offset + share.start(file.size() - data.offset, part); };
  const auto counts = from_each_rank([&](Share) { return count_text(file, cut(share.index), cut(share.index + 1)); });

  const auto starts = from_each_rank([&](Share) {
    if (share.index == 0) return data;
    TextCounts before;
    for (std::size_t part = 0; part < share.index; ++part) {
      before.quotes += counts[part].quotes;
      before.lines += counts[part].lines;
    }
    return next_record_start(file, {cut(share.index), data.line + before.lines}, before.quotes % 2 != 0);
  });
  return {starts[share.index], share.index + 1 < share.count ? starts[share.index + 1].offset : file.size()};
}

} // namespace shardgrad::detail
