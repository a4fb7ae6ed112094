#include "csv_cell.h"
#include "csv_cells.h"
#include "csv_reader.h"
#include "each_rank.h"
#include "number.h"
#include "support/huge_pages.h"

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

std::string loose_name(std::string text) {
  if (const std::size_t start = text.find_first_not_of("# "); start != text.npos) text.erase(0, start);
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

// Letter case and a leading '#' count only between columns that differ in nothing else.
std::vector<std::size_t> find_columns(const CsvCells& cells, const std::vector<std::string>& names) {
  std::map<std::string, std::vector<std::size_t>> by_name;
  for (std::size_t column = 0; column < cells.columns.size(); ++column)
    by_name[loose_name(cells.columns[column])].push_back(column);

  std::vector<std::size_t> found;
  for (const std::string& name : names) {
    std::vector<std::size_t> matches = by_name[loose_name(name)];
    if (matches.size() > 1) std::erase_if(matches, [&](auto column) { return cells.columns[column] != name; });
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
  return cell_error(cells.path, run->line + (row - run->row), column, cause, cells.columns[column]);
}

std::string why_missing(std::string_view cell) {
  return (cell.empty() ? "the cell is empty" : excerpt(cell) + " is a missing value") +
         ". Set CsvOptions::missing to allow that";
}

std::string why_unreadable(const CsvCells& cells, std::string_view cell, NumberType type) {
  if (is_missing(cell))
    return cells.missing ? "the value of CsvOptions::missing does not fit in " + type.name() : why_missing(cell);
  if (parse_number(cell, cells.decimal) || is_out_of_range(respelled(cells.exchanged(cell))))
    return excerpt(cell) + " does not fit in " + type.name();
  if (cells.columns.size() == 1 && cell.find(' ') != cell.npos)
    return excerpt(cell) + " is not a number. If spaces separate the cells, set CsvOptions::delimiter";
  if (cell.starts_with('#')) return excerpt(cell) + " is not a number. A comment needs a space after its '#'";
  const char other = cells.decimal == '.' ? ',' : '.';
  if (!parse_number(cell, other)) return excerpt(cell) + " is not a number";
  return excerpt(cell) + " is not a number with the decimal mark '" + cells.decimal + "'. If '" + other +
         "' marks decimals in this file, set CsvOptions::decimal; if it groups thousands, remove it";
}

bool store_cell(const CsvCells& cells, std::string_view cell, const Conversions& target, void* to) {
  const auto number = parse_number(cell, cells.decimal);
  if (!number) return cells.missing && is_missing(cell) && target.store(*cells.missing, to);
  // From 2^53 up, a cell that was read as a double may have been rounded to another integer.
  if (target.type.kind != 'f' && !number->exact && std::abs(number->value) >= 0x1p53) return false;
  return target.store(number->value, to);
}

/// Converts some columns into rows of one type, from the top down.
class Converter {
public:
  Converter(const CsvCells& cells, const std::vector<std::size_t>& columns, NumberType type)
      : cells_(cells), target_(find_conversions(type)), cursor_(cells.cursor()), run_start_(cursor_) {
    for (std::size_t place = 0; place < columns.size(); ++place) {
      if (place > 0 && columns[place] == columns[place - 1] + 1) ++runs_.back().size;
      else runs_.push_back({columns[place], place, 1});
    }
    std::ranges::sort(runs_, {}, &Run::column);
  }

  void convert(std::size_t row, std::byte* to) {
    std::optional<BadCell> first_bad;
    for (const Run& run : runs_) {
      const std::size_t first = cells_.cell_index(row, run.column);
      if (first < cursor_.index()) cursor_ = run_start_; // A column was asked for twice.
      cursor_.skip_to(first);
      run_start_ = cursor_;
      const auto at = [&](std::size_t i) { return to + (run.place + i) * target_.type.size; };
      for (std::size_t i = 0; i < run.size && (i += target_.scan(cursor_, run.size - i, at(i))) < run.size; ++i) {
        const std::string cell = cells_.exchanged(cursor_.take());
        if (store_cell(cells_, cell, target_, at(i))) continue;
        if (!first_bad || run.place + i < first_bad->place) first_bad = {run.column + i, run.place + i, cell};
      }
    }
    if (first_bad)
      throw row_error(cells_, row, first_bad->column, why_unreadable(cells_, first_bad->text, target_.type));
  }

private:
  /// Columns that are neighbours both in the file and in the result, where they start at `place`.
  struct Run {
    std::size_t column, place, size;
  };
  struct BadCell {
    std::size_t column, place;
    std::string text;
  };

  const CsvCells& cells_;
  Conversions target_;
  std::vector<Run> runs_;
  CellCursor cursor_, run_start_;
};

template <class Visit> void visit_column(const CsvCells& cells, std::size_t column, Visit visit) {
  CellCursor cursor = cells.cursor();
  for (std::size_t row = 0; row < cells.rows; ++row) {
    cursor.skip_to(cells.cell_index(row, column));
    visit(row, cursor.take());
  }
}

std::vector<std::string> local_labels(const CsvCells& cells, std::size_t column) {
  std::unordered_set<std::string_view> distinct;
  std::vector<std::string> labels;
  visit_column(cells, column, [&](std::size_t row, std::string_view cell) {
    if (!distinct.insert(cell).second) return;
    labels.push_back(cells.exchanged(cell));
    if (is_missing(cell) && !cells.missing) throw row_error(cells, row, column, why_missing(cell));
  });
  return labels;
}

} // namespace
} // namespace detail

Table::Table(std::shared_ptr<const detail::CsvCells> cells)
    : cells_(std::move(cells)), layout_(detail::layout_from_local_size(cells_->rows)) {}

const std::vector<std::string>& Table::names() const { return cells_->names; }

void Table::convert(const std::vector<std::string>& names, detail::NumberType type, void* values) const {
  using namespace detail;
  CollectiveCall call("Table::column or Table::rows");
  call.compare("the table", cells_->path).compare("the list of names", names).compare("the type of the elements", type);
  require_usable(layout_);
  const CsvCells& cells = *cells_;
  const std::vector<std::size_t> columns = find_columns(cells, names);
  const Layout layout = even_layout(size());
  const std::size_t row_bytes = columns.size() * type.size;
  prefer_huge_pages(values, layout.local_size() * row_bytes);

  // Rows that stay on this rank, which are usually nearly all, are made in their places. `reshard` would copy them.
  const auto place = [&](std::size_t index) { return static_cast<std::byte*>(values) + index * row_bytes; };
  const auto new_index = [&](std::size_t row) { return layout_.offset() + row - layout.offset(); };
  const auto stays = [&](std::size_t row) { return new_index(row) < layout.local_size(); };
  Bytes leaving;
  on_each_rank([&](Share) {
    Converter converter(cells, columns, type);
    for (std::size_t row = 0; row < cells.rows; ++row) {
      if (!stays(row)) leaving.resize(leaving.size() + row_bytes);
      converter.convert(row, stays(row) ? place(new_index(row)) : leaving.data() + leaving.size() - row_bytes);
    }
  });
  Reader unsent(leaving.view());
  move_encoded(
      route_between(layout_, layout),
      [&](std::size_t first, std::size_t count, Bytes& out) {
        if (!stays(first)) out.append(unsent.take(count * row_bytes).data(), count * row_bytes);
      },
      [&](std::size_t first, std::size_t count, Reader& in) {
        if (!in.done()) in.read(place(first), count * row_bytes);
      });
}

std::vector<std::string> Table::labels(const std::string& name) const {
  using namespace detail;
  CollectiveCall call("Table::labels");
  call.compare("the table", cells_->path).compare("name", name);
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
  const CollectiveCall call("Table::codes");
  std::vector<std::string> sorted = labels(name);
  for (std::string& label : sorted) cells_->exchange_marks(label);
  std::unordered_map<std::string_view, int> code_of;
  for (const std::string& label : sorted) code_of.emplace(label, static_cast<int>(code_of.size()));

  const auto codes = fresh_container<Sharded<int>>(layout_);
  visit_column(*cells_, find_columns(*cells_, {name})[0],
               [&](std::size_t row, std::string_view cell) { unshared_data(codes)[row] = code_of.at(cell); });
  return reshard(codes, even_layout(size()));
}

} // namespace shardgrad
