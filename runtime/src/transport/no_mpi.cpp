// Takes the place of mpi.cpp when SHARDGRAD_MPI is off.
#include "transport/transport.h"

#include <stdexcept>

namespace shardgrad::detail {

std::unique_ptr<Transport> connect_world(int /*argc*/, char** /*argv*/) { return nullptr; }

std::unique_ptr<Transport> connect_to(const void* /*communicator*/) {
  throw std::logic_error("shardgrad: this build cannot join a communicator; configure it with -DSHARDGRAD_MPI=ON");
}

} // namespace shardgrad::detail
