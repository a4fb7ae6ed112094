#include "minimise.h"
#include "model.sg.h"
#include "program.h"

#include <algorithm>
#include <array>

namespace {

constexpr std::array names{"melt", "soil capacity", "evaporation", "aquifer days", "channel depth", "seepage"};
constexpr hydrology::Properties hidden{3, 150, 0.25, 40, 30, 0.6};

void calibrate(const Arguments& arguments) {
  const std::vector<Gauge> gauges = arguments.file
                                        ? read_gauges(*arguments.file)
                                        : generate_gauges(hidden, arguments.count("gauges"), arguments.count("days"));
  say("%zu gauges, %s\n\n", gauges.size(), ranks_in_words().c_str());

  std::vector<double> start{2, 100, 0.1, 20, 60, 1};
  for (double& each : start) each = std::log(each);
  const auto objective = [&](const std::vector<double>& logs) {
    // The line search must not stray to where the exponentials overflow.
    if (std::ranges::any_of(logs, [](double each) { return std::abs(each) > 30; })) return Evaluation{HUGE_VAL, {}};
    const auto g = misfit_grad(logs, gauges);
    return Evaluation{g.value, g.d_logs};
  };
  const std::vector<double> slopes = objective(start).gradient;
  const Minimum best = minimise(objective, start);

  say("\n%-14s %10s %18s %12s\n", "", "start", "slope by its log", "fitted");
  for (std::size_t k = 0; k < names.size(); ++k)
    say("%-14s %10g %18.10g %12.7g\n", names[k], std::exp(start[k]), slopes[k], std::exp(best.point[k]));
  say("\nsum of squares: %.6f after %d steps\n", best.value, best.steps);
  say("time per gradient: %.3f ms\n", best.milliseconds_per_gradient);
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"catchment",
                      "one day a row, in order, in the columns gauge, precipitation, temperature and flow",
                      {{"gauges", "20", "gauges to generate"}, {"days", "1460", "days at each"}},
                      calibrate},
                     argc, argv);
}
