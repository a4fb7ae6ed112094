// An application that owns MPI: it has its own traffic, uses two communicators at once, and finalises while a
// context still lives.
#include <shardgrad/mpi.h>

#include <cstdio>
#include <stdexcept>

namespace sg = shardgrad;

namespace {

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "not true: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/// 0 + 1 + ... + (n - 1), as elements and again as tasks.
bool sums_indices(std::size_t n) {
  return sg::sum(sg::range(n)) == n * (n - 1) / 2 &&
         sg::pmap_reduce(n, [](std::size_t t) { return t; }) == n * (n - 1) / 2;
}

template <class Error, class F> bool throws(F call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

} // namespace

int main(int argc, char** argv) {
  int provided = 0, rank = 0, size = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  // This would swallow any message that shardgrad sent on the application's communicator.
  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);

  const sg::Context world(MPI_COMM_WORLD);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  if (size > 1) {
    MPI_Comm between = MPI_COMM_NULL, bridge = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &bridge);
    MPI_Intercomm_create(half, 0, bridge, 1 - rank % 2, 0, &between);
    require(throws<std::invalid_argument>([&] { const sg::Context refused(between); }),
            "an intercommunicator is refused");
    MPI_Comm_free(&between);
    MPI_Comm_free(&bridge);
  }
  for (int round = 0; round < 3; ++round) {
    const bool threw = throws<std::domain_error>([&] {
      const sg::Context brief(MPI_COMM_WORLD);
      if (sums_indices(20) && rank == round) throw std::domain_error("after the last operation");
    });
    require(threw == (rank == round), "a rank that throws after the last operation disturbs no other");
    MPI_Barrier(MPI_COMM_WORLD);
  }
  {
    const sg::Context context(half);
    MPI_Comm_free(&half);
    require(sg::rank() == rank / 2 && sg::ranks() == (size + 1 - rank % 2) / 2, "the newest context is used");
    for (int round = 0; round < 2 + 3 * (rank % 2); ++round)
      require(sums_indices(50 + 10 * (rank % 2)), "each half does its own work");
  }
  require(sg::ranks() == size && sums_indices(70), "the older context is used again");

  MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  require(received == (rank + size - 1) % size, "the application gets its own message");
  MPI_Finalize();
}
