#include "dataset.h"

#include <cmath>
#include <random>
#include <stdexcept>

namespace sg = shardgrad;

namespace {

constexpr std::uint64_t feature_seed = 1, noise_seed = 2;

void fill_normal(std::span<double> values, sg::Rng rng) {
  std::normal_distribution<double> normal;
  for (double& x : values) x = normal(rng);
}

std::vector<std::string> feature_names(const sg::Table& table, const std::string& path) {
  const std::vector<std::string>& names = table.names();
  if (names.size() < 2) throw std::runtime_error(path + ": there must be a column of features and then one to predict");
  return {names.begin(), names.end() - 1};
}

} // namespace

std::vector<double> normal_values(std::size_t count, std::uint64_t seed, std::uint64_t stream) {
  std::vector<double> values(count);
  fill_normal(values, sg::Rng(seed, stream));
  return values;
}

sg::Rows<double> normal_rows(std::size_t rows, std::size_t cols) {
  return sg::make_rows<double>(
      rows, cols, [](std::size_t i, std::span<double> row) { fill_normal(row, sg::Rng(feature_seed, i)); });
}

Regression generate_regression(std::size_t rows, std::size_t cols) {
  Regression data{{}, normal_rows(rows, cols), {}};
  for (std::size_t j = 1; j <= cols; ++j) data.names.push_back('x' + std::to_string(j));
  data.targets = sg::map(sg::zip(sg::range(rows), data.features), [](std::size_t i, std::span<const double> x) {
    double y = 0.5 * normal_values(1, noise_seed, i)[0];
    for (std::size_t j = 0; j < x.size(); ++j) y += std::cos(static_cast<double>(j + 1)) * x[j];
    return y;
  });
  return data;
}

sg::Table read_table(const std::string& path) {
  sg::Table table = sg::read_csv(path);
  if (table.size() == 0) throw std::runtime_error(path + ": there are no data rows");
  return table;
}

sg::Rows<double> finite_rows(const sg::Table& table, const std::vector<std::string>& names, const std::string& path) {
  auto rows = table.rows<double>(names);
  sg::map(sg::zip(sg::range(rows.size()), rows), [&](std::size_t i, std::span<const double> row) {
    for (std::size_t j = 0; j < row.size(); ++j)
      if (!std::isfinite(row[j]))
        throw std::runtime_error(path + ": column \"" + names[j] + "\" is not finite in data row " +
                                 std::to_string(i + 1));
    return true;
  });
  return rows;
}

Regression read_regression(const std::string& path) {
  const sg::Table table = read_table(path);
  const std::vector<std::string> names = feature_names(table, path);
  return {names, finite_rows(table, names, path),
          sg::map(finite_rows(table, {table.names().back()}, path), [](std::span<const double> y) { return y[0]; })};
}

Classification read_classification(const std::string& path) {
  const sg::Table table = read_table(path);
  const auto features = finite_rows(table, feature_names(table, path), path);
  const std::string& last = table.names().back();
  return {features, table.codes(last), table.labels(last).size()};
}
