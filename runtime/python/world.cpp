#include "world.h"

#ifdef SHARDGRAD_MPI
#include <mpi.h>
#endif

namespace shardgrad::detail {

// From the runtime library.
Session& session();
bool is_forked();

namespace python {
namespace {

const Context* context = nullptr;

#ifdef SHARDGRAD_MPI
bool started_mpi = false;

// A Context would ask for MPI_THREAD_FUNNELED, but Python and JAX call from any thread, one at a time.
void start_mpi() {
  int was_started = 0, provided = 0;
  MPI_Initialized(&was_started);
  if (was_started || is_forked()) return;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  started_mpi = true;
}

void end_mpi() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (started_mpi && !has_ended && !is_forked()) MPI_Finalize();
}
#else
void start_mpi() {}
void end_mpi() {}
#endif

} // namespace

Session& open_world() {
  start_mpi();
  context = new Context(0, nullptr);
  return session();
}

void close_world() {
  delete context;
  end_mpi();
}

} // namespace python
} // namespace shardgrad::detail
