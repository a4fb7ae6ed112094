#include "data.h"

#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

namespace sg = shardgrad;

namespace {

using Row = std::span<const double>;

// The mean of term(value, column) in each column.
template <class Term> std::vector<double> column_means(const sg::Rows<double>& rows, Term term) {
  auto means = sg::accumulate(rows, std::vector<double>(rows.cols()), [&](std::vector<double>& total, Row row) {
    for (std::size_t j = 0; j < row.size(); ++j) total[j] += term(row[j], j);
  });
  for (double& mean : means) mean /= static_cast<double>(rows.size());
  return means;
}

sg::Rows<double> read_standardised(const sg::Table& table, const std::vector<std::string>& names,
                                   const std::string& path) {
  const auto rows = table.rows<double>(names);
  const auto mean = column_means(rows, [](double x, std::size_t) { return x; });
  const auto variance = column_means(rows, [&](double x, std::size_t j) { return (x - mean[j]) * (x - mean[j]); });
  for (std::size_t j = 0; j < names.size(); ++j)
    if (!std::isfinite(variance[j])) throw std::runtime_error(path + ": column \"" + names[j] + "\" is not finite");

  std::vector<double> local(rows.local().begin(), rows.local().end());
  for (std::size_t i = 0; i < local.size(); ++i) {
    const std::size_t j = i % names.size();
    local[i] = variance[j] > 0 ? (local[i] - mean[j]) / std::sqrt(variance[j]) : 0;
  }
  return sg::rows_from_local(std::move(local), names.size());
}

} // namespace

Data generate_data() {
  constexpr std::size_t rows = 200'000, cols = 32;
  const auto features = sg::make_rows<double>(rows, cols, [](std::size_t i, std::span<double> row) {
    sg::Rng rng(1, i);
    std::normal_distribution<double> normal;
    for (double& x : row) x = normal(rng);
  });
  const auto labels = sg::map(sg::zip(sg::range(rows), features), [](std::size_t i, Row row) {
    double z = 0.5;
    for (std::size_t j = 0; j < row.size(); ++j) z += std::cos(static_cast<double>(j)) * row[j];
    sg::Rng rng(2, i);
    return std::bernoulli_distribution(1 / (1 + std::exp(-z)))(rng) ? 1.0 : -1.0;
  });
  return {features, labels};
}

Data read_data(const std::string& path) {
  const sg::Table table = sg::read_csv(path);
  if (table.size() == 0) throw std::runtime_error(path + ": there are no data rows");
  std::vector<std::string> names = table.names();
  if (names.size() < 2) throw std::runtime_error(path + ": there must be a column of features and then one of classes");
  const std::string label = names.back();
  names.pop_back();

  const auto features = read_standardised(table, names, path);
  if (const std::size_t classes = table.labels(label).size(); classes != 2)
    throw std::runtime_error(path + ": the last column, \"" + label + "\", must hold 2 classes, but holds " +
                             std::to_string(classes));
  return {features, sg::map(table.codes(label), [](int code) { return code == 1 ? 1.0 : -1.0; })};
}
