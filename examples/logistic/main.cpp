#include "data.h"
#include "model.sg.h"

#include <LBFGS.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <numeric>

namespace {

/// What LBFGS++ minimises: the parameters are the weights and then the intercept. Every rank runs the optimiser, and
/// they stay in step because each gets the same bits from `loss_grad`.
struct Objective {
  const Data& data;
  int gradients = 0;
  std::chrono::duration<double, std::milli> time{};

  double operator()(const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) {
    const Eigen::Index count = parameters.size() - 1;
    const std::vector<double> weights(parameters.data(), parameters.data() + count);

    const auto start = std::chrono::steady_clock::now();
    const auto g = loss_grad(weights, parameters[count], data.features, data.labels);
    time += std::chrono::steady_clock::now() - start;

    gradient << Eigen::VectorXd::Map(g.d_w.data(), count), g.d_b;
    if (sg::rank() == 0 && gradients % 5 == 0) {
      std::printf("%8d %16.6f %14.2e\n", gradients, g.value, gradient.norm());
      std::fflush(stdout);
    }
    ++gradients;
    return g.value;
  }
};

std::size_t count_correct(const Data& data, const Eigen::VectorXd& parameters) {
  return sg::map_reduce(sg::zip(data.features, data.labels), [&](std::span<const double> x, double label) {
    const double z = std::inner_product(x.begin(), x.end(), parameters.data(), parameters.tail<1>()[0]);
    return std::size_t{(z > 0) == (label > 0)};
  });
}

void train(const Data& data) {
  const std::size_t rows = data.features.size(), cols = data.features.cols();
  if (sg::rank() == 0) {
    std::printf("%zu rows, %zu features, %d rank%s\n\n", rows, cols, sg::ranks(), sg::ranks() == 1 ? "" : "s");
    std::printf("%8s %16s %14s\n", "gradient", "objective", "gradient norm");
  }

  LBFGSpp::LBFGSParam<double> settings;
  settings.max_linesearch = 60;
  settings.epsilon = settings.epsilon_rel = 1e-7;
  // Also stop once a step gains so little that the line search would only see rounding.
  settings.past = 1;
  settings.delta = 1e-13;
  Objective objective{data};
  Eigen::VectorXd parameters = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(cols) + 1);
  double value = 0;
  const int steps = LBFGSpp::LBFGSSolver<double>(settings).minimize(objective, parameters, value);

  const std::size_t correct = count_correct(data, parameters);
  if (sg::rank() != 0) return;
  std::printf("\nobjective: %.6f after %d steps\n", value, steps);
  std::printf("accuracy: %zu of %zu rows right (%.1f%%)\n", correct, rows, 100.0 * correct / rows);
  std::printf("time per gradient: %.3f ms\n", objective.time.count() / objective.gradients);
}

} // namespace

int main(int argc, char** argv) {
  sg::Context context(argc, argv);
  try {
    if (argc > 2) throw std::invalid_argument("takes one CSV file, or none for generated data");
    train(argc == 2 ? read_data(argv[1]) : generate_data());
  } catch (const std::exception& error) {
    // Every rank gets the same exception, so one speaks for all.
    if (sg::rank() == 0) std::fprintf(stderr, "logistic: %s\n", error.what());
    return 1;
  }
}
