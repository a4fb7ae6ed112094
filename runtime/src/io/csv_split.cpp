// A line end is between records when an even number of quotes precedes it, outside comments. Each rank counts the
// quotes and lines of an equal share of the bytes, and the counts tell the next rank in what state its share starts.
//
// A stray quote misleads only the ranks after it. The rank that holds it reports it, and the lowest rank's error wins.
#include "csv_split.h"

#include "each_rank.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

struct TextCounts {
  std::uint64_t quotes = 0, lines = 0;
  /// Whether `quotes` counts from a line that ends outside quotes, whatever came before it.
  bool restarts = false;
};

// A block of text followed by the next byte, which tells a lone CR from a CRLF.
std::string read_with_next(const File& file, std::uint64_t offset, std::size_t size) {
  std::string block = file.read(offset, std::min<std::uint64_t>(size + 1, file.size() - offset));
  block.resize(size + 1);
  return block;
}

bool ends_line(const char* at) { return (at[0] == '\n') | ((at[0] == '\r') & (at[1] != '\n')); }

bool has_odd_quotes(std::string_view line) { return std::ranges::count(line, '"') % 2 != 0; }

// A line with an odd quote that looks like a comment either is one, or closes the cell that it lies in.
void recount_quotes(TextCounts& counts, LineReader lines, const CsvSyntax& syntax) {
  for (counts.quotes = 0; !lines.done();) {
    const std::string_view line = lines.take();
    if (!has_odd_quotes(line)) continue;
    if (syntax.is_comment(line)) counts = {0, counts.lines, true};
    else ++counts.quotes;
  }
}

TextCounts count_text(const File& file, std::uint64_t begin, std::uint64_t end, const CsvSyntax& syntax) {
  TextCounts counts;
  bool has_hash = false;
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
    has_hash = has_hash || block.find('#') != block.npos;
  }
  if (has_hash && counts.quotes > 0) recount_quotes(counts, LineReader(file, {begin}, end), syntax);
  return counts;
}

TextPosition next_record_start(LineReader lines, bool quoted) {
  while (quoted && !lines.done()) quoted = !has_odd_quotes(lines.take());
  return lines.position();
}

} // namespace

TextRange split_records(const File& file, TextPosition data, const CsvSyntax& syntax) {
  const Share share = my_share();
  if (share.count == 1) return {data, file.size()};
  const auto cut = [&](std::size_t part) {
    LineReader lines(file, {data.offset + share.start(file.size() - data.offset, part)}, file.size());
    if (part > 0) lines.take();
    return lines.position().offset;
  };
  std::uint64_t begin = 0;
  const auto counts = from_each_rank([&](Share) {
    begin = cut(share.index);
    return count_text(file, begin, std::max(begin, cut(share.index + 1)), syntax);
  });

  const auto starts = from_each_rank([&](Share) {
    TextCounts before;
    for (std::size_t part = 0; part < share.index; ++part) {
      before.quotes = counts[part].quotes + (counts[part].restarts ? 0 : before.quotes);
      before.lines += counts[part].lines;
    }
    return next_record_start(LineReader(file, {begin, data.line + before.lines}, file.size()), before.quotes % 2 != 0);
  });
  return {starts[share.index], share.index + 1 < share.count ? starts[share.index + 1].offset : file.size()};
}

} // namespace shardgrad::detail
