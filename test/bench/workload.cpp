// Measures the workload in namespace WORKLOAD, and prints one line of JSON.
// Usage: bench_NAME [SCALE [TURNS [checked | unchecked | median]]]
#include WORKLOAD_HEADER

#include "timing.h"

#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <limits>
#include <string>

namespace sg = shardgrad;

namespace {

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

} // namespace

/// Keeps the compiler from dropping a call, or taking it out of a loop.
void keep(double value, const auto& parameters) { asm volatile("" : : "g"(value), "g"(&parameters) : "memory"); }

/// Zero if the workload has none.
double best_hvp_seconds([[maybe_unused]] int turns, const auto& parameters, const auto& data) {
  double best = 0;
  if constexpr (requires { objective_hvp(parameters, data, parameters); })
    for (int turn = 0; turn < turns; ++turn) {
      const double seconds =
          seconds_per_call(1, [&] { keep(objective_hvp(parameters, data, parameters).value, parameters); });
      best = turn == 0 ? seconds : std::min(best, seconds);
    }
  return best;
}

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  const int scale = argc > 1 ? std::stoi(argv[1]) : 1;
  const int turns = argc > 2 ? std::stoi(argv[2]) : 5;
  const std::string mode = argc > 3 ? argv[3] : "checked";
  const auto data = WORKLOAD::make_data(scale);
  const auto parameters = WORKLOAD::make_theta(data);
  if (mode == "median") {
    report_median([&] { return WORKLOAD::objective_grad(parameters, data); });
    return 0;
  }
  const double data_megabytes = peak_megabytes();

  // They take turns, so that other load affects both alike, and the best counts, since load only ever adds time.
  double plain = std::numeric_limits<double>::infinity(), gradient = plain;
  double plain_value = 0;
  WORKLOAD::objective_gradient result;
  const auto evaluate = [&] { keep(plain_value = WORKLOAD::objective(parameters, data), parameters); };
  const auto differentiate = [&] {
    WORKLOAD::objective_grad_into(result, parameters, data), keep(result.value, parameters);
  };
  const int calls = seconds_per_call(1, evaluate) < 1e-4 ? 100'000 : 1;
  for (int turn = 0; turn < turns; ++turn) {
    plain = std::min(plain, seconds_per_call(calls, evaluate));
    gradient = std::min(gradient, seconds_per_call(calls, differentiate));
  }
  const double extra_megabytes = peak_megabytes() - data_megabytes, value = result.value;
  const double hvp = scale == 1 && mode == "checked" ? best_hvp_seconds(turns, parameters, data) : 0;

  if (mode == "checked") {
    if (const auto check = WORKLOAD::objective_check_grad(parameters, data); !check) {
      std::cerr << check << '\n';
      return 1;
    }
  }
  if (sg::rank() != 0) return 0;
  std::cout.precision(17);
  std::cout << R"({"plain": )" << plain << R"(, "gradient": )" << gradient << R"(, "hvp": )" << hvp
            << R"(, "plain_value": )" << plain_value << R"(, "value": )" << value << R"(, "data_megabytes": )"
            << data_megabytes << R"(, "extra_megabytes": )" << extra_megabytes << "}\n";
}
