// Weak scaling of a logistic regression's gradient under SimGrid's SMPI. The runtime and its messages are real. The
// body only advances the simulated clock, because timing 1,024 ranks' bodies on one host would measure its noise.
#include <shardgrad/mpi.h>

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace sg = shardgrad;

namespace {

/// The value, 50 weights and a bias.
constexpr std::size_t sum_count = 52;
/// A tuned gradient takes 17 ms for 500,000 rows on one core.
constexpr double seconds_per_row = 17e-3 / 500'000;
constexpr int steps = 2;

/// Prints the efficiency, and the most messages and bytes that any rank sent in one step.
void report(std::size_t rows_per_rank) {
  const sg::Layout layout = sg::range(rows_per_rank * static_cast<std::size_t>(sg::ranks())).layout;
  std::vector<double> sums(sum_count);
  const auto step = [&] {
    sg::detail::run_chunks(layout, sums, [&](const sg::detail::Chunk& chunk, double* partial) {
      // SMPI replaces usleep with a wait in simulated time.
      if (chunk.ordinal == 0) usleep(std::lround(1e6 * seconds_per_row * static_cast<double>(layout.local_size())));
      partial[0] += static_cast<double>(chunk.end - chunk.begin);
    });
    if (sums[0] != static_cast<double>(layout.size())) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  };

  step();
  const sg::detail::Traffic before = sg::detail::traffic();
  const double start = MPI_Wtime();
  for (int i = 0; i < steps; ++i) step();
  const sg::detail::Traffic after = sg::detail::traffic();
  double most[] = {(MPI_Wtime() - start) / steps, static_cast<double>(after.messages - before.messages) / steps,
                   static_cast<double>(after.bytes - before.bytes) / steps};
  MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (sg::rank() == 0)
    std::printf("%5d ranks, %6zu rows each, %-12s  efficiency %5.1f%%  messages %2.0f  bytes %6.0f\n", sg::ranks(),
                rows_per_rank, sg::detail::reproducible() ? "reproducible" : "default",
                100 * seconds_per_row * static_cast<double>(rows_per_rank) / most[0], most[1], most[2]);
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, {.threads = 1, .reproducible = false});
  report(500'000);
  report(50'000);
  const sg::Context reproducible(argc, argv, {.threads = 1, .reproducible = true});
  report(500'000);
}
