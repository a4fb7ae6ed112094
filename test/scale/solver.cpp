// Weak scaling of the heat solver's generated gradient under SimGrid's SMPI, where computing takes no time. A rank's
// messages depend on the length of its rows and not on their number, so each has only a few. The time that those take
// is then added to that of 512 rows, as if none of it overlapped.
#include "heat.sg.h"

#include <shardgrad/mpi.h>

#include <cstdio>

int main(int argc, char** argv) {
  constexpr std::size_t rows_per_rank = 8, cols = 512;
  constexpr int steps = 20;
  /// For 512 rows on one core.
  constexpr double seconds_per_step = 0.8e-3;
  const sg::Context context(argc, argv, {.threads = 1, .reproducible = false});
  const heat::Data data{noisy_rows(1, rows_per_rank * static_cast<std::size_t>(sg::ranks()), cols), steps};
  const heat::Parameters parameters = heat::make_theta(data);

  const std::size_t messages = sg::detail::traffic().messages;
  const double start = MPI_Wtime();
  heat::objective_grad(parameters, data);
  double most[] = {(MPI_Wtime() - start) / steps,
                   static_cast<double>(sg::detail::traffic().messages - messages) / steps};
  MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (sg::rank() == 0)
    std::printf("%5d ranks: efficiency %5.1f%%, %4.1f messages and %4.1f us a step\n", sg::ranks(),
                100 * seconds_per_step / (seconds_per_step + most[0]), most[1], 1e6 * most[0]);
}
