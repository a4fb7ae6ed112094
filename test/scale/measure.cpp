// Times the runtime's own share of a gradient, with bodies written by hand.
#include <shardgrad/mpi.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <numeric>
#include <string_view>
#include <thread>
#include <vector>

namespace sg = shardgrad;
using sg::detail::Chunk;

namespace {

/// Seconds for one call: the best of several rounds, since other load only ever adds time.
template <class F> double seconds_per_call(int rounds, int calls, F call) {
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < rounds; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < calls; ++i) call();
    best = std::min(best, (MPI_Wtime() - start) / calls);
  }
  return best;
}

/// The loss and gradient of a logistic regression.
class Logistic {
public:
  Logistic(std::size_t rows, std::size_t cols) : weights_(cols, 0.01), sums_(cols + 1) {
    data_ = sg::make_rows<double>(rows, cols, [](std::size_t i, std::span<double> row) {
      for (std::size_t j = 0; j < row.size(); ++j) row[j] = std::sin(static_cast<double>(i * row.size() + j));
    });
  }

  void operator()() {
    const std::size_t cols = data_.cols();
    sg::detail::run_chunks(data_.layout(), sums_, [&](const Chunk& chunk, double* partial) {
      for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
        const double* const row = data_.local().data() + i * cols;
        const double odds = std::exp(-std::inner_product(row, row + cols, weights_.begin(), 0.0));
        partial[cols] += std::log1p(odds);
        for (std::size_t j = 0; j < cols; ++j) partial[j] -= odds / (1 + odds) * row[j];
      }
    });
  }

private:
  sg::Rows<double> data_;
  std::vector<double> weights_, sums_;
};

void latency() {
  const sg::Context context(MPI_COMM_WORLD, {.threads = 1});
  std::vector<double> sums(11);
  const sg::Layout layout = sg::range(100).layout;
  const double plain = seconds_per_call(
      200, 200, [&] { MPI_Allreduce(MPI_IN_PLACE, sums.data(), 11, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); });
  const double empty =
      seconds_per_call(200, 200, [&] { sg::detail::run_chunks(layout, sums, [](const Chunk&, double*) {}); });
  const double gradient = seconds_per_call(200, 200, Logistic(100, 10));
  if (sg::rank() == 0)
    std::printf("100 elements, 10 parameters, %d ranks: MPI_Allreduce %.2f us, empty stage %.2f us, gradient %.2f us\n",
                sg::ranks(), 1e6 * plain, 1e6 * empty, 1e6 * gradient);
}

/// Tasks sleep for 1 to 100 ms, evenly spread in the logarithm, forward and again in reverse.
void tasks() {
  const sg::Context context(MPI_COMM_WORLD, {.threads = 1});
  const std::size_t count = 16 * static_cast<std::size_t>(sg::ranks());
  std::vector<double> ratios;
  for (int seed = 0; seed < 7; ++seed) {
    std::vector<double> seconds(count);
    sg::Rng rng(seed);
    for (double& length : seconds) length = 1e-3 * std::pow(100, std::ldexp(static_cast<double>(rng()), -64));
    const auto sleep = [&](const Chunk& task, double*) {
      std::this_thread::sleep_for(std::chrono::duration<double>(seconds[task.begin]));
    };
    const double taken =
        seconds_per_call(1, 1, [&] { sg::detail::rerun_tasks(sg::detail::run_tasks(count, {}, sleep), {}, 0, sleep); });
    ratios.push_back(taken / (2 * std::accumulate(seconds.begin(), seconds.end(), 0.0) / sg::ranks()));
  }
  std::sort(ratios.begin(), ratios.end());
  if (sg::rank() == 0)
    std::printf("%zu uneven tasks, %d ranks: %.2f times the ideal (median of 7 draws; worst %.2f)\n", count,
                sg::ranks(), ratios[3], ratios.back());
}

/// The modes take turns, so that other load affects both alike.
void reproducible() {
  const sg::Context outer(MPI_COMM_WORLD, {.threads = 1, .reproducible = true});
  Logistic gradient(500'000, 50);
  // A population model's shape: 4,096 subjects with three parameters each, and ten shared ones.
  std::vector<double> sums(3 * 4096 + 11);
  const auto empty_stage = [&] { sg::detail::run_chunks(sg::range(4096).layout, sums, [](const Chunk&, double*) {}); };
  double logistic[] = {INFINITY, INFINITY}, wide[] = {INFINITY, INFINITY};
  for (int turn = 0; turn < 40; ++turn) {
    const bool fixed = turn % 2 == 1;
    const sg::Context context(MPI_COMM_WORLD, {.threads = 1, .reproducible = fixed});
    logistic[fixed] = std::min(logistic[fixed], seconds_per_call(2, 1, [&] { gradient(); }));
    wide[fixed] = std::min(wide[fixed], seconds_per_call(5, 1, empty_stage));
  }
  if (sg::rank() != 0) return;
  std::printf("logistic gradient, 500,000 x 50: default %.1f ms, reproducible %.1f ms\n", 1e3 * logistic[0],
              1e3 * logistic[1]);
  std::printf("empty stage, 4,096 elements and 12,299 sums: default %.2f ms, reproducible %.2f ms\n", 1e3 * wide[0],
              1e3 * wide[1]);
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "latency") {
    latency();
  } else if (name == "tasks") {
    tasks();
  } else if (name == "reproducible") {
    reproducible();
  } else {
    std::fputs("usage: scale_measure latency|tasks|reproducible\n", stderr);
    return 2;
  }
}
