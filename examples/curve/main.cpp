#include "curvature.h"
#include "model.sg.h"
#include "program.h"

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>

namespace {

constexpr std::size_t unknowns = 4;
using Row = std::span<const double>;

struct Samples {
  sg::Sharded<double> x, y;
};

Samples generate_samples(std::size_t count) {
  const auto x = sg::map(sg::range(count),
                         [&](std::size_t i) { return 10.0 * static_cast<double>(i) / static_cast<double>(count); });
  return {x, sg::map(sg::zip(sg::range(count), x), [](std::size_t i, double at) {
            sg::Rng rng(1, i);
            return std::normal_distribution(height_at({5, 4, 0.7, 1}, at), 0.2)(rng);
          })};
}

Samples read_samples(const std::string& path) {
  const sg::Table table = sg::read_csv(path);
  return {table.column<double>("x"), table.column<double>("y")};
}

/// The moments of what stands above the mean.
Peak guess_peak(const Samples& samples) {
  const double mean = sg::sum(samples.y) / static_cast<double>(samples.y.size());
  const auto [mass, first, second] = sg::map_reduce(sg::zip(samples.x, samples.y), [&](double x, double y) {
    const double weight = std::pow(std::max(y - mean, 0.0), 2);
    return std::array{weight, weight * x, weight * x * x};
  });
  const double centre = first / mass;
  return {sg::max(samples.y) - mean, centre, std::sqrt(second / mass - centre * centre), mean};
}

double sum_of_squares(const sg::Sharded<double>& r) { return sg::dot(r, r); }

/// J'J and J'r. The rows of J stay on their ranks, and only these sums cross.
struct NormalEquations {
  sg::Matrix curvature{unknowns, unknowns};
  std::vector<double> gradient;
  double squares;

  NormalEquations(const Peak& peak, const Samples& samples) {
    const auto linear = residuals_jacobian(peak, samples.x, samples.y);
    squares = sum_of_squares(linear.value);
    const auto sums =
        sg::accumulate(sg::zip(linear.J_peak, linear.value), std::vector<double>(unknowns * (unknowns + 1)),
                       [](std::vector<double>& total, Row row, double r) {
                         for (std::size_t i = 0; i < unknowns; ++i) {
                           for (std::size_t j = 0; j < unknowns; ++j) total[i * unknowns + j] += row[i] * row[j];
                           total[unknowns * unknowns + i] += row[i] * r;
                         }
                       });
    std::copy(sums.begin(), sums.end() - unknowns, curvature.data());
    gradient.assign(sums.end() - unknowns, sums.end());
  }
};

/// Takes a Gauss-Newton step, halved until it gains. Returns false once none does.
bool improve(Peak& peak, const NormalEquations& equations, const Samples& samples) {
  Peak step{};
  sg::unflatten(solve(equations.curvature, equations.gradient), step);
  for (int halvings = 0; halvings < 20; ++halvings) {
    Peak trial = peak;
    sg::axpy(-std::ldexp(1.0, -halvings), step, trial);
    if (sum_of_squares(residuals(trial, samples.x, samples.y)) < (1 - 1e-14) * equations.squares)
      return peak = trial, true;
  }
  return false;
}

void fit(const Arguments& arguments) {
  const Samples samples = arguments.file ? read_samples(*arguments.file) : generate_samples(arguments.count("samples"));
  const std::size_t count = samples.x.size();
  if (count <= unknowns) throw std::runtime_error("a peak needs at least 5 samples");
  say("%zu samples, %s\n\n", count, ranks_in_words().c_str());

  Peak peak = guess_peak(samples);
  NormalEquations equations(peak, samples);
  for (int step = 1; improve(peak, equations, samples); ++step) {
    if (step > 200) throw std::runtime_error("the fit does not settle; the data may not have one peak");
    equations = NormalEquations(peak, samples);
    say("step %d: sum of squares %.6f\n", step, equations.squares);
  }
  if (!std::isfinite(equations.squares)) throw std::runtime_error("the data have no peak to start from");

  const double noise = std::sqrt(equations.squares / static_cast<double>(count - unknowns));
  const std::vector<double> values = sg::flatten(peak), errors = standard_errors(equations.curvature);
  say("\n");
  for (std::size_t j = 0; const char* name : {"height", "centre", "width", "background"}) {
    say("%s: %.6f, with standard error %.6f\n", name, values[j], noise * errors[j]);
    ++j;
  }
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"curve", "the columns x and y", {{"samples", "100000", "how many to generate"}}, fit}, argc,
                     argv);
}
