#include "csv_cells.h"
#include "csv_dialect.h"
#include "csv_header.h"
#include "csv_split.h"
#include "shared_file.h"

#include <algorithm>

namespace shardgrad {
namespace detail {
namespace {

// Rows are dealt to the columns in batches, since a row at a time would write to more places than the cache holds.
constexpr std::size_t batch_rows = 32;

void check_width(const CsvRecord& record, const CsvHeader& header, const std::string& path) {
  const std::size_t width = header.names.size();
  if (record.size() >= width && record.filled() <= width && record.size() <= header.padded_width) return;
  const std::size_t column = std::min(record.size(), width);
  throw cell_error(path, record.start.line, column,
                   "the row has " + std::to_string(record.size()) + (record.size() == 1 ? " cell" : " cells") +
                       ", but the table has " + std::to_string(width) + ". It starts with " + excerpt(record[0]),
                   column < width ? header.names[column] : "");
}

void count_row(CsvCells& cells, std::uint64_t line) {
  if (cells.lines.empty() || cells.lines.back().line + (cells.rows - cells.lines.back().row) != line)
    cells.lines.push_back({cells.rows, line});
  ++cells.rows;
}

void append_column(Bytes& text, std::span<const CsvRecord> records, std::size_t column) {
  const char* sources[batch_rows];
  std::size_t starts[batch_rows + 1];
  std::size_t end = starts[0] = text.size();
  for (std::size_t row = 0; row < records.size(); ++row) {
    const std::string_view cell = records[row][column];
    sources[row] = cell.data();
    starts[row + 1] = end += cell.size() + 1;
  }
  text.resize(end + cell_slack);
  std::byte* to = text.data() + starts[0];
  for (std::size_t row = 0; row < records.size(); ++row) {
    const std::size_t size = starts[row + 1] - starts[row];
    copy_cell(to, sources[row], size);
    to += size;
  }
  std::memset(to, 0, cell_slack);
  text.resize(end);
}

// Growing by doubling would copy every cell again, and touch twice the memory.
void reserve_for_rest(CsvCells& cells, std::uint64_t bytes_read, std::uint64_t bytes_in_all) {
  const double scale = 1.1 * static_cast<double>(bytes_in_all) / static_cast<double>(bytes_read);
  for (CsvCells::Column& column : cells.columns) {
    const std::size_t size = column.text.size();
    column.text.resize(static_cast<std::size_t>(scale * static_cast<double>(size)));
    column.text.resize(size);
  }
}

void read_rows(CsvCells& cells, const File& file, TextRange range, char delimiter, const CsvHeader& header) {
  constexpr std::size_t rows_to_estimate_from = 32 * batch_rows;
  CsvReader reader(file, range.begin, range.end, delimiter, CsvReader::Quotes::strict);
  std::vector<CsvRecord> batch(batch_rows);
  for (std::size_t count = batch_rows; count == batch_rows;) {
    for (count = 0; count < batch_rows && reader.next(batch[count]); ++count) {
      check_width(batch[count], header, file.path());
      count_row(cells, batch[count].start.line);
    }
    for (std::size_t column = 0; column < cells.columns.size(); ++column)
      append_column(cells.columns[column].text, std::span(batch).first(count), column);
    if (cells.rows == rows_to_estimate_from && count == batch_rows)
      reserve_for_rest(cells, reader.position().offset - range.begin.offset, range.end - range.begin.offset);
  }
  for (CsvCells::Column& column : cells.columns)
    cells.exchange_marks({reinterpret_cast<char*>(column.text.data()), column.text.size()});
}

} // namespace
} // namespace detail

Table read_csv(const detail::Path& path, const CsvOptions& options) {
  using namespace detail;
  const auto file = open_shared(path.text());
  const auto cells = std::make_shared<CsvCells>();
  cells->path = path.text();
  cells->missing = options.missing;

  CsvHeader header;
  char delimiter = 0;
  on_each_rank([&](Share) {
    const CsvSample sample = sample_csv(*file, options);
    header = find_header(file->path(), sample, options);
    delimiter = sample.delimiter;
    cells->decimal = sample.decimal;
  });
  for (const std::string& name : header.names) {
    cells->columns.push_back({name, {}});
    if (!name.empty()) cells->names.push_back(name);
  }

  const TextRange range = split_records(*file, header.data);
  on_each_rank([&](Share) { read_rows(*cells, *file, range, delimiter, header); });
  return Table(cells);
}

} // namespace shardgrad
