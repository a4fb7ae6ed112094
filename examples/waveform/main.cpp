#include "minimise.h"
#include "model.sg.h"
#include "picture.h"
#include "program.h"

namespace {

constexpr double contrast = 0.1;

/// A fast disc and a slow bar.
std::vector<double> hidden_speeds(std::size_t side) {
  std::vector<double> speeds(side * side, 1);
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t col = 0; col < side; ++col) {
      const double x = (col + 0.5) / side, y = (row + 0.5) / side;
      if (std::hypot(x - 0.38, y - 0.36) < 0.2) speeds[row * side + col] += contrast;
      if (std::abs(x - 0.58) < 0.26 && std::abs(y - 0.76) < 0.08) speeds[row * side + col] -= contrast;
    }
  }
  return speeds;
}

std::vector<Samples> observe(const std::vector<double>& speeds, const Survey& survey) {
  std::vector<Samples> observed;
  propagate(speeds, survey, [&](std::size_t /*step*/, const sg::Rows<double>& pressures) {
    observed.push_back(sg::map(sg::zip(sg::range(pressures.size()), pressures), [&](std::size_t stacked, Row pressure) {
      std::vector<double> heard;
      for (const std::size_t col : survey.receivers_by_row[stacked % survey.size]) heard.push_back(pressure[col]);
      return heard;
    }));
  });
  return observed;
}

double distance(std::vector<double> a, const std::vector<double>& b) {
  sg::axpy(-1, b, a);
  return std::sqrt(sg::dot(a, a));
}

void invert(const Arguments& arguments) {
  const Stopping stopping{.most_steps = static_cast<int>(arguments.count("updates"))};
  const Survey survey = make_survey(arguments.count("size", 32), arguments.count("shots"));
  say("%zu by %zu cells, %zu time steps, %zu shots, %zu receivers, %s\n\n", survey.size, survey.size,
      survey.wavelet.size(), survey.sources.size(), survey.receivers.size(), ranks_in_words().c_str());
  const std::vector<double> truth = hidden_speeds(survey.unknown_size), uniform(truth.size(), 1);
  const auto observed = observe(truth, survey);

  const auto objective = [&](const std::vector<double>& speeds) {
    const auto [lowest, highest] = std::ranges::minmax(speeds);
    if (lowest <= 0 || highest > highest_speed) return Evaluation{HUGE_VAL, {}};
    auto g = misfit_grad(speeds, survey, observed);
    return Evaluation{g.value, std::move(g.d_speeds)};
  };
  const Minimum best = minimise(objective, uniform, stopping);

  say("\nmisfit: %.4f%% of a uniform model's, after %d updates\n", 100 * best.value / misfit(uniform, survey, observed),
      best.steps);
  say("error in the speeds: %.1f%% of a uniform model's\n",
      100 * distance(best.point, truth) / distance(uniform, truth));
  say("time per gradient: %.1f ms\n", best.milliseconds_per_gradient);
  const std::string& path = arguments.text("picture");
  sg::on_root([&] { write_picture(path, truth, best.point, survey.unknown_size, 1.25 * contrast); });
  say("wrote %s: the true speeds on the left, the recovered ones on the right\n", path.c_str());
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"waveform",
                      "",
                      {{"size", "112", "cells along a side of the grid"},
                       {"shots", "8", "sources, which fire one at a time"},
                       {"updates", "40", "the most steps of the optimiser"},
                       {"picture", "waveform.png", "where to write the true and the recovered speeds"}},
                      invert},
                     argc, argv);
}
