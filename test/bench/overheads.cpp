// Measures what distribution adds to a generated gradient.
#include "overheads.sg.h"
#include "timing.h"

#include <shardgrad/mpi.h>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string_view>

namespace {

template <class F> double seconds_together(int calls, F call) {
  MPI_Barrier(MPI_COMM_WORLD);
  return seconds_per_call(calls, call);
}

void latency() {
  const std::vector<double> w(10, 0.1);
  const auto X = sg::make_rows<double>(100, w.size(), [](std::size_t i, std::span<double> row) {
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = std::sin(static_cast<double>(i * row.size() + j));
  });
  if (!logistic_check_grad(w, X)) throw std::runtime_error("the logistic gradient is wrong");

  std::vector<double> sums(w.size() + 1);
  const auto all_reduce = [&] {
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  double plain = std::numeric_limits<double>::infinity(), gradient = plain;
  for (int turn = 0; turn < 200; ++turn) {
    plain = std::min(plain, seconds_together(200, all_reduce));
    gradient = std::min(gradient, seconds_together(200, [&] { logistic_grad(w, X); }));
  }
  if (sg::rank() == 0)
    std::printf("100 elements, 10 parameters, %d ranks: MPI_Allreduce %.2f us, gradient %.2f us\n", sg::ranks(),
                1e6 * plain, 1e6 * gradient);
}

/// Tasks take 1 to 100 ms, evenly spread in the logarithm. `slope` differentiates a sum of x * x over them, at 1.
template <class F> void tasks(const char* name, F slope) {
  const std::size_t count = 16 * static_cast<std::size_t>(sg::ranks());
  std::vector<double> ratios;
  for (int seed = 0; seed < 7; ++seed) {
    std::vector<double> seconds(count);
    sg::Rng rng(seed);
    for (double& length : seconds) length = 1e-3 * std::pow(100, std::ldexp(static_cast<double>(rng()), -64));
    const double taken = seconds_together(1, [&] {
      if (slope(seconds) != 2.0 * count) throw std::runtime_error("the tasks' gradient is wrong");
    });
    ratios.push_back(taken / (2 * std::accumulate(seconds.begin(), seconds.end(), 0.0) / sg::ranks()));
  }
  std::sort(ratios.begin(), ratios.end());
  if (sg::rank() == 0)
    std::printf("%s, %zu uneven tasks, %d ranks: %.2f times the ideal (median of 7 draws; worst %.2f)\n", name, count,
                sg::ranks(), ratios[3], ratios.back());
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, {.threads = 1});
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "latency") {
    latency();
  } else if (name == "tasks") {
    tasks("pmap", [](const std::vector<double>& seconds) { return listed_tasks_grad(1, seconds).d_x; });
    tasks("pmap_reduce", [](const std::vector<double>& seconds) { return summed_tasks_grad(1, seconds).d_x; });
  } else {
    std::fputs("usage: bench_overheads latency|tasks\n", stderr);
    return 2;
  }
}
