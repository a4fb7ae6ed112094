// Takes the place of mpi.cpp when SHARDGRAD_MPI is off.
#include "support/environment.h"
#include "transport/connect.h"

#include <shardgrad/transport/choice.h>

#include <stdexcept>

namespace shardgrad::detail {

bool has_mpi() { return false; }

Membership::Handle connect_mpi(int /*argc*/, char** /*argv*/) {
  if (launched_ranks() == 1) return nullptr;
  throw std::runtime_error("shardgrad: the launcher started " + std::to_string(launched_ranks()) +
                           " ranks, but this build has no MPI; configure it with -DSHARDGRAD_MPI=ON" +
                           (has_gloo() ? ", or start them with shardgrad-run" : ""));
}

Membership::Handle connect_to(const void* /*communicator*/) {
  throw std::logic_error("shardgrad: this build cannot join a communicator; configure it with -DSHARDGRAD_MPI=ON");
}

} // namespace shardgrad::detail
