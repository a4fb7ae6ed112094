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
  double plain = std::numeric_limits<double>::infinity(), gradient = plain, hvp = plain;
  double plain_value = 0, value = 0;
  for (int turn = 0; turn < turns; ++turn) {
    plain = std::min(plain, seconds_per_call(1, [&] { plain_value = WORKLOAD::objective(parameters, data); }));
    gradient =
        std::min(gradient, seconds_per_call(1, [&] { value = WORKLOAD::objective_grad(parameters, data).value; }));
  }
  const double extra_megabytes = peak_megabytes() - data_megabytes;

  for (int turn = 0; turn < turns && scale == 1; ++turn)
    hvp = std::min(hvp,
                   seconds_per_call(1, [&] { value = WORKLOAD::objective_hvp(parameters, data, parameters).value; }));

  if (mode == "checked") {
    if (const auto check = WORKLOAD::objective_check_grad(parameters, data); !check) {
      std::cerr << check << '\n';
      return 1;
    }
  }
  if (sg::rank() != 0) return 0;
  std::cout.precision(17);
  std::cout << R"({"plain": )" << plain << R"(, "gradient": )" << gradient << R"(, "hvp": )" << (scale == 1 ? hvp : 0)
            << R"(, "plain_value": )" << plain_value << R"(, "value": )" << value << R"(, "data_megabytes": )"
            << data_megabytes << R"(, "extra_megabytes": )" << extra_megabytes << "}\n";
}
