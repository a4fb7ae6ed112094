#include "curvature.h"
#include "dataset.h"
#include "minimise.h"
#include "model.sg.h"
#include "program.h"

#include <numeric>
#include <random>
#include <stdexcept>

namespace {

using Row = std::span<const double>;

/// Each rank holds only its own rows. Labels are -1 or 1.
struct Data {
  sg::Rows<double> features;
  sg::Sharded<double> labels;
};

Data generate_data() {
  const auto features = normal_rows(200'000, 32);
  const auto labels = sg::map(sg::zip(sg::range(features.size()), features), [](std::size_t i, Row row) {
    double z = 0.5;
    for (std::size_t j = 0; j < row.size(); ++j) z += std::cos(static_cast<double>(j)) * row[j];
    sg::Rng rng(2, i);
    return std::bernoulli_distribution(1 / (1 + std::exp(-z)))(rng) ? 1.0 : -1.0;
  });
  return {features, labels};
}

// The mean of term(value, column) in each column.
template <class Term> std::vector<double> column_means(const sg::Rows<double>& rows, Term term) {
  auto means = sg::accumulate(rows, std::vector<double>(rows.cols()), [&](std::vector<double>& total, Row row) {
    for (std::size_t j = 0; j < row.size(); ++j) total[j] += term(row[j], j);
  });
  for (double& mean : means) mean /= static_cast<double>(rows.size());
  return means;
}

sg::Rows<double> standardised(const sg::Rows<double>& rows) {
  const auto mean = column_means(rows, [](double x, std::size_t) { return x; });
  const auto variance = column_means(rows, [&](double x, std::size_t j) { return (x - mean[j]) * (x - mean[j]); });
  std::vector<double> local(rows.local().begin(), rows.local().end());
  for (std::size_t i = 0; i < local.size(); ++i) {
    const std::size_t j = i % rows.cols();
    local[i] = variance[j] > 0 ? (local[i] - mean[j]) / std::sqrt(variance[j]) : 0;
  }
  return sg::rows_from_local(std::move(local), rows.cols());
}

Data read_data(const std::string& path) {
  const Classification data = read_classification(path);
  if (data.class_count != 2)
    throw std::runtime_error(path + ": the last column must hold 2 classes, but holds " +
                             std::to_string(data.class_count));
  return {standardised(data.features), sg::map(data.classes, [](int code) { return code == 1 ? 1.0 : -1.0; })};
}

std::size_t count_correct(const Data& data, const std::vector<double>& parameters) {
  return sg::map_reduce(sg::zip(data.features, data.labels), [&](Row x, double label) {
    const double z = std::inner_product(x.begin(), x.end(), parameters.begin(), parameters.back());
    return std::size_t{(z > 0) == (label > 0)};
  });
}

// From the normal approximation to the posterior, whose prior is the penalty.
void report_coefficients(const Data& data, const std::vector<double>& parameters) {
  const std::vector<double> weights(parameters.begin(), parameters.end() - 1);
  const auto errors = standard_errors(loss_hessian(weights, parameters.back(), data.features, data.labels).hessian);
  say("\n%10s %10s %15s\n", "feature", "weight", "standard error");
  for (std::size_t j = 0; j < parameters.size(); ++j)
    say("%10s %10.5f %15.5f\n", j < weights.size() ? std::to_string(j + 1).c_str() : "intercept", parameters[j],
        errors[j]);
}

void train(const Arguments& arguments) {
  const Data data = arguments.file ? read_data(*arguments.file) : generate_data();
  const std::size_t rows = data.features.size(), cols = data.features.cols();
  say("%zu rows, %zu features, %s\n\n", rows, cols, ranks_in_words().c_str());

  // The parameters are the weights and then the intercept.
  const auto objective = [&](const std::vector<double>& parameters) {
    auto g = loss_grad({parameters.begin(), parameters.end() - 1}, parameters.back(), data.features, data.labels);
    g.d_w.push_back(g.d_b);
    return Evaluation{g.value, g.d_w};
  };
  const Minimum best = minimise(objective, std::vector<double>(cols + 1));

  report_coefficients(data, best.point);
  const std::size_t correct = count_correct(data, best.point);
  say("\nobjective: %.6f after %d steps\n", best.value, best.steps);
  say("accuracy: %zu of %zu rows right (%.1f%%)\n", correct, rows, 100.0 * correct / rows);
  say("time per gradient: %.3f ms\n", best.milliseconds_per_gradient);
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"logistic", "numeric features, and then a column of two classes", {}, train}, argc, argv);
}
