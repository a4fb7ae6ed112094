#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/io/number_type.h>
#include <shardgrad/io/path.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shardgrad {

namespace detail {
struct CsvCells;
}

/// What is left unset is worked out from the start of the file.
struct CsvOptions {
  std::optional<char> delimiter = {};
  /// '.' or ','.
  std::optional<char> decimal = {};
  /// Whether the table's first row holds the column names. Without one, they are "1", "2" and so on.
  std::optional<bool> header = {};
  /// The number of lines above the table.
  std::optional<std::size_t> skip_lines = {};
  /// The value of an empty or NA cell. If unset, reading such a cell is an error.
  std::optional<double> missing = {};
  /// Whether a header that is one cell short leaves out an index column. If unset, it does only where R's quotes show
  /// it.
  std::optional<bool> row_names = {};
};

/// The cells of a CSV file, of which each rank holds its share. Cheap to copy.
///
/// Whatever returns cells is collective, and gives the layout of `range(size())`. A cell that cannot be read throws
/// std::runtime_error on every rank, and an unknown name throws std::invalid_argument.
class Table {
public:
  /// The number of data rows.
  std::size_t size() const { return layout_.size(); }
  /// In the file's order, without an unnamed index column.
  const std::vector<std::string>& names() const;

  template <detail::FileNumber T = double> Sharded<T> column(const std::string& name) const {
    return numbers<Sharded<T>>({name});
  }

  template <detail::FileNumber T = double> Rows<T> rows(const std::vector<std::string>& names) const {
    return numbers<Rows<T>>(names);
  }

  /// A column's distinct cells, sorted: by value if all are numbers, otherwise by their bytes.
  std::vector<std::string> labels(const std::string& name) const;
  /// Each cell's index in `labels(name)`.
  Sharded<int> codes(const std::string& name) const;

private:
  friend Table read_csv(const detail::Path& path, const CsvOptions& options);

  explicit Table(std::shared_ptr<const detail::CsvCells> cells);

  template <class Xs> Xs numbers(const std::vector<std::string>& names) const {
    auto xs = detail::fresh_container<Xs>(detail::even_layout(size()), names.size());
    convert(names, detail::number_type<typename Xs::value_type>, detail::unshared_data(xs));
    return xs;
  }
  void convert(const std::vector<std::string>& names, detail::NumberType type, void* values) const;

  std::shared_ptr<const detail::CsvCells> cells_;
  /// The rows that each rank found in its share of the bytes.
  Layout layout_;
};

/// Collective. Every rank must see the file at `path`.
Table read_csv(const detail::Path& path, const CsvOptions& options = {});

} // namespace shardgrad
