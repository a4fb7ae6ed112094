#include "csv_cell.h"
#include "csv_cells.h"
#include "csv_reader.h"
#include "each_rank.h"
#include "number.h"
#include "row_placer.h"

#include <shardgrad/data/reshard.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace shardgrad {
namespace detail {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::invalid_argument no_such_column(const CsvCells& cells, const std::string& name) {
  constexpr std::size_t most_listed = 12;
  std::string listed;
  for (std::size_t i = 0; i < std::min(cells.names.size(), most_listed); ++i)
    listed += (i == 0 ? "" : ", ") + excerpt(cells.names[i]);
  if (cells.names.size() > most_listed) listed += " and " + std::to_string(cells.names.size() - most_listed) + " more";
  return std::invalid_argument(cells.path + ": no column is named " + excerpt(name) + ". The columns are " + listed);
}

// Letter case counts only between columns that differ in nothing else.
std::vector<std::size_t> find_columns(const CsvCells& cells, const std::vector<std::string>& names) {
  std::map<std::string, std::vector<std::size_t>> by_name;
  for (std::size_t column = 0; column < cells.columns.size(); ++column)
    by_name[lower_case(cells.columns[column].name)].push_back(column);

  std::vector<std::size_t> found;
  for (const std::string& name : names) {
    std::vector<std::size_t> matches = by_name[lower_case(name)];
    if (matches.size() > 1) std::erase_if(matches, [&](auto column) { return cells.columns[column].name != name; });
    if (matches.empty()) throw no_such_column(cells, name);
    if (matches.size() > 1)
      throw std::invalid_argument(cells.path + ": columns " + std::to_string(matches[0] + 1) + " and " +
                                  std::to_string(matches[1] + 1) + " are both named " + excerpt(name));
    found.push_back(matches[0]);
  }
  return found;
}

std::runtime_error row_error(const CsvCells& cells, std::size_t row, std::size_t column, const std::string& cause) {
  const auto run = std::ranges::upper_bound(cells.lines, row, {}, &CsvCells::LineRun::row) - 1;
  return cell_error(cells.path, run->line + (row - run->row), column, cause, cells.columns[column].name);
}

std::string why_missing(std::string_view cell) {
  return (cell.empty() ? "the cell is empty" : excerpt(cell) + " is a missing value") +
         ". Set CsvOptions::missing to allow that";
}

std::string why_unreadable(const CsvCells& cells, std::string_view cell, NumberType type) {
  if (is_missing(cell))
    return cells.missing ? "the value of CsvOptions::missing does not fit in " + type.name() : why_missing(cell);
  if (parse_number(cell, cells.decimal)) return excerpt(cell) + " does not fit in " + type.name();
  const char other = cells.decimal == '.' ? ',' : '.';
  if (!parse_number(cell, other)) return excerpt(cell) + " is not a number";
  return excerpt(cell) + " is not a number with the decimal mark '" + cells.decimal + "'. If '" + other +
         "' marks decimals in this file, set CsvOptions::decimal; if it groups thousands, remove it";
}

bool store_cell(const CsvCells& cells, std::string_view cell, NumberType type, NumberStore store, void* to) {
  const auto number = parse_number(cell, cells.decimal);
  if (!number) return cells.missing && is_missing(cell) && store(*cells.missing, to);
  // From 2^53 up, a cell that was read as a double may have been rounded to another integer.
  if (type.kind != 'f' && !number->exact && std::abs(number->value) >= 0x1p53) return false;
  return store(number->value, to);
}

/// Converts some columns into rows of one type, from the top down.
class Converter {
public:
  Converter(const CsvCells& cells, const std::vector<std::size_t>& columns, NumberType type)
      : cells_(cells), columns_(columns), type_(type), store_(number_store(type)), scan_(number_scan(type)) {
    for (const std::size_t column : columns) cursors_.emplace_back(cells.columns[column]);
  }

  /// The next `count` rows, the first of which is `first_row`. Going down each column in turn is the faster order,
  /// but the bad cell to report is the first along the rows.
  void convert(std::size_t first_row, std::size_t count, std::byte* to) {
    const std::size_t stride = columns_.size() * type_.size;
    std::optional<std::runtime_error> error;
    for (std::size_t i = 0; i < columns_.size(); ++i, to += type_.size) {
      for (std::size_t row = 0; row < count; ++row) {
        row += cursors_[i].take_numbers(scan_, count - row, to + row * stride, stride);
        if (row == count) break;
        const std::string cell = cells_.exchanged(cursors_[i].take());
        if (store_cell(cells_, cell, type_, store_, to + row * stride)) continue;
        error = row_error(cells_, first_row + row, columns_[i], why_unreadable(cells_, cell, type_));
        count = row;
      }
    }
    if (error) throw std::runtime_error(*error);
  }

private:
  const CsvCells& cells_;
  const std::vector<std::size_t>& columns_;
  NumberType type_;
  NumberStore store_;
  NumberScan scan_;
  std::vector<CellCursor> cursors_;
};

std::vector<std::string> local_labels(const CsvCells& cells, std::size_t column) {
  std::unordered_set<std::string_view> distinct;
  std::vector<std::string> labels;
  CellCursor cursor(cells.columns[column]);
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::string_view cell = cursor.take();
    if (!distinct.insert(cell).second) continue;
    labels.push_back(cells.exchanged(cell));
    if (is_missing(cell) && !cells.missing) throw row_error(cells, row, column, why_missing(cell));
  }
  return labels;
}

} // namespace
} // namespace detail

Table::Table(std::shared_ptr<const detail::CsvCells> cells)
    : cells_(std::move(cells)), layout_(detail::layout_from_local_size(cells_->rows)) {}

const std::vector<std::string>& Table::names() const { return cells_->names; }

void Table::convert(const std::vector<std::string>& names, detail::NumberType type, void* values) const {
  using namespace detail;
  require_usable(layout_);
  const CsvCells& cells = *cells_;
  const std::vector<std::size_t> columns = find_columns(cells, names);
  RowPlacer placer(layout_, even_layout(size()), columns.size() * type.size, values);
  on_each_rank([&](Share) {
    constexpr std::size_t rows_in_cache = 64;
    Converter converter(cells, columns, type);
    for (std::size_t row = 0; row < cells.rows;) {
      const std::size_t count = std::min(rows_in_cache, placer.run_length(row));
      converter.convert(row, count, placer.place(row));
      row += count;
    }
  });
  placer.finish();
}

std::vector<std::string> Table::labels(const std::string& name) const {
  using namespace detail;
  require_usable(layout_);
  const std::size_t column = find_columns(*cells_, {name})[0];
  std::vector<std::string> labels;
  for (const auto& part : from_each_rank([&](Share) { return local_labels(*cells_, column); }))
    labels.insert(labels.end(), part.begin(), part.end());
  std::ranges::sort(labels);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());

  const auto number = [&](const std::string& label) { return parse_number(label, cells_->decimal); };
  if (std::ranges::all_of(labels, [&](const std::string& label) { return number(label).has_value(); }))
    std::ranges::sort(labels, {}, [&](const std::string& label) { return std::pair(number(label)->value, label); });
  return labels;
}

Sharded<int> Table::codes(const std::string& name) const {
  using namespace detail;
  std::vector<std::string> sorted = labels(name);
  for (std::string& label : sorted) cells_->exchange_marks(label);
  std::unordered_map<std::string_view, int> code_of;
  for (const std::string& label : sorted) code_of.emplace(label, static_cast<int>(code_of.size()));

  const Storage storage = allocate<int>(layout_);
  int* const codes = writable<int>(storage);
  CellCursor cursor(cells_->columns[find_columns(*cells_, {name})[0]]);
  for (std::size_t row = 0; row < cells_->rows; ++row) codes[row] = code_of.at(cursor.take());
  return reshard(Sharded<int>(storage, codes, cells_->rows), even_layout(size()));
}

} // namespace shardgrad
