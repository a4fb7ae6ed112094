#include "dataset.h"
#include "minimise.h"
#include "model.sg.h"
#include "program.h"

namespace {

/// The first feature matters more than the second, and the third not at all. The noise has a deviation of 0.1.
Regression generate_data() {
  const auto features = normal_rows(1600, 3);
  const auto targets =
      sg::map(sg::zip(sg::range(features.size()), features), [](std::size_t i, std::span<const double> x) {
        return std::sin(2 * x[0]) + std::cos(0.7 * x[1]) + 0.1 * normal_values(1, 2, i)[0];
      });
  return {{"x1", "x2", "x3"}, features, targets};
}

/// The deviation of each row of `values`, or 1 where that is zero.
Eigen::VectorXd deviations(const Eigen::MatrixXd& values) {
  const Eigen::ArrayXd found = (values.colwise() - values.rowwise().mean()).array().square().rowwise().mean().sqrt();
  return (found > 0).select(found, 1);
}

void fit(const Arguments& arguments) {
  const Regression data = arguments.file ? read_regression(*arguments.file) : generate_data();
  const auto rows = std::ssize(data.targets), features = static_cast<Eigen::Index>(data.features.cols());
  const Eigen::MatrixXd points = Eigen::MatrixXd::Map(sg::gather(data.features).data(), features, rows);
  Eigen::VectorXd targets = Eigen::VectorXd::Map(sg::gather(data.targets).data(), rows);
  targets.array() -= targets.mean();

  const auto most = static_cast<Eigen::Index>(arguments.count("group"));
  std::vector<Group> groups((rows + most - 1) / most);
  for (Eigen::Index k = 0; k < std::ssize(groups); ++k) {
    const Eigen::Index first = rows * k / std::ssize(groups), count = rows * (k + 1) / std::ssize(groups) - first;
    groups[k] = {points.middleCols(first, count), targets.segment(first, count)};
  }
  say("%td rows in %zu groups, %td features, %s\n\n", rows, groups.size(), features, ranks_in_words().c_str());

  std::vector<double> start;
  for (const double deviation : deviations(points)) start.push_back(std::log(deviation));
  const double spread = deviations(targets.transpose())[0];
  start.insert(start.end(), {std::log(spread), std::log(spread / 2)});
  const auto objective = [&](const std::vector<double>& logs) {
    auto g = misfit_grad(logs, groups);
    return Evaluation{g.value, g.d_logs};
  };
  const Minimum best = minimise(objective, start, {.least_gain = 1e-10});

  say("\nnegative log likelihood: %.6f after %d steps\n", best.value, best.steps);
  for (Eigen::Index j = 0; j < features; ++j)
    say("length scale of %s: %.6g\n", data.names[j].c_str(), std::exp(best.point[j]));
  say("signal: %.6g\nnoise: %.6g\n", std::exp(best.point[features]), std::exp(best.point[features + 1]));
  say("time per gradient: %.3f ms\n", best.milliseconds_per_gradient);
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"gaussian_process",
                      "numeric features, and then the number to predict",
                      {{"group", "400", "the most rows that are modelled together"}},
                      fit},
                     argc, argv);
}
