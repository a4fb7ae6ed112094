// For applications that already use MPI: adds Context(MPI_Comm).
#pragma once

#include <shardgrad/shardgrad.h>

#include <mpi.h>

namespace shardgrad::detail {

template <> struct Joinable<MPI_Comm> {
  static Session* open(MPI_Comm communicator, const Options& options) { return join(&communicator, options); }
};

} // namespace shardgrad::detail
