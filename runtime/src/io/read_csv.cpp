#include "csv_cells.h"
#include "csv_dialect.h"
#include "csv_header.h"
#include "csv_split.h"
#include "shared_file.h"
#include "support/huge_pages.h"

#include <algorithm>

namespace shardgrad {
namespace detail {
namespace {

void check_width(const CsvRow& row, const char* first_cell, const CsvHeader& header, const std::string& path) {
  const std::size_t width = header.names.size();
  if (row.size >= width && row.filled <= width && row.size <= header.padded_width) return;
  const std::size_t column = std::min(row.size, width);
  throw cell_error(path, row.start.line, column,
                   "the row has " + std::to_string(row.size) + (row.size == 1 ? " cell" : " cells") +
                       ", but the table has " + std::to_string(width) + ". It starts with " + excerpt(first_cell),
                   column < width ? header.names[column] : "");
}

// The title and the header may hold a stray quote, but not one that takes in the lines after it.
void check_quotes_above(const File& file, const CsvSample& sample, TextPosition data) {
  for (const CsvRecord& record : sample.records) {
    if (record.start.offset >= data.offset) return;
    if (record.count([](std::string_view cell) { return cell.find_first_of("\r\n") != cell.npos; }) == 0) continue;
    CsvRow row;
    Bytes text;
    CsvReader(file, record.start, data.offset, sample.syntax, CsvReader::Quotes::strict).next(row, text);
  }
}

void count_row(CsvCells& cells, std::uint64_t line) {
  if (cells.lines.empty() || cells.lines.back().line + (cells.rows - cells.lines.back().row) != line)
    cells.lines.push_back({cells.rows, line});
  ++cells.rows;
}

void read_rows(CsvCells& cells, const File& file, TextRange range, const CsvSyntax& syntax, const CsvHeader& header) {
  // This is the most that the cells can take, so they never move.
  cells.text.resize(range.end - range.begin.offset + 1 + cell_block);
  prefer_huge_pages(cells.text.data(), cells.text.size());
  cells.text.clear();
  char* const text = reinterpret_cast<char*>(cells.text.data());

  CsvReader reader(file, range.begin, range.end, syntax, CsvReader::Quotes::strict);
  CsvRow row;
  for (std::size_t begin = 0; reader.next(row, cells.text); begin = cells.text.size()) {
    if (row.is_comment) continue;
    check_width(row, text + begin, header, file.path());
    cells.text.resize(cells.text.size() - (row.size - header.names.size())); // Drops the empty cells that pad it.
    count_row(cells, row.start.line);
  }
  std::fill_n(text + cells.text.size(), cell_block, '\0');
  cells.exchange_marks({text, cells.text.size()});
  cells.end_counts = count_cell_ends({text, cells.text.size()});
}

} // namespace
} // namespace detail

Table read_csv(const detail::Path& path, const CsvOptions& options) {
  using namespace detail;
  CollectiveCall call("read_csv");
  call.compare("path", path.text()).compare("options", options);
  const auto file = open_shared(path.text());
  const auto cells = std::make_shared<CsvCells>();
  cells->path = path.text();
  cells->missing = options.missing;

  CsvHeader header;
  CsvSyntax syntax;
  on_each_rank([&](Share) {
    const CsvSample sample = sample_csv(*file, options);
    header = find_header(file->path(), sample, options);
    check_quotes_above(*file, sample, header.data);
    syntax = sample.syntax;
    cells->decimal = sample.decimal;
  });
  cells->columns = cells->names = header.names;
  std::erase(cells->names, "");

  const TextRange range = split_records(*file, header.data, syntax);
  on_each_rank([&](Share) { read_rows(*cells, *file, range, syntax, header); });
  return Table(cells);
}

} // namespace shardgrad
