// The ways into a job. A build that lacks a transport has a stand-in for its functions, which throws.
#pragma once

#include "transport/membership.h"

namespace shardgrad::detail {

/// All ranks of the job, over the transport that the launcher calls for. Null if there is one rank and no MPI.
/// `same_binary` turns away a rank that runs another.
Membership::Handle connect_world(int argc, char** argv, bool same_binary);

/// MPI_COMM_WORLD, starting MPI if nobody has. Null in a process that was forked from a job of one rank.
Membership::Handle connect_mpi(int argc, char** argv);
/// A duplicate of the MPI_Comm at `communicator`.
Membership::Handle connect_to(const void* communicator);

/// The first call connects the ranks, for the life of the process.
Membership::Handle connect_gloo(bool same_binary);

} // namespace shardgrad::detail
