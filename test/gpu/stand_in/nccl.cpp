// A stand-in for NCCL over all of MPI's ranks. It is compiled against the real header, as that for cuBLAS is.
#include <nccl.h>

#include "device_access.h"

#include <cstring>
#include <mpi.h>
#include <set>
#include <vector>

namespace {

constexpr char the_id[] = "of rank 0";

} // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) { return std::strcpy(id->internal, the_id), ncclSuccess; }

// Like the real one, it refuses ranks that share a device.
ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int ranks, ncclUniqueId id, int /*rank*/) {
  const int device = stand_in::selected_device();
  std::vector<int> devices(ranks);
  MPI_Allgather(&device, 1, MPI_INT, devices.data(), 1, MPI_INT, MPI_COMM_WORLD);
  if (std::strcmp(id.internal, the_id) != 0) return ncclInvalidArgument;
  if (std::ssize(std::set(devices.begin(), devices.end())) < ranks) return ncclInvalidUsage;
  return *communicator = reinterpret_cast<ncclComm_t>(new char), ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  return delete reinterpret_cast<char*>(communicator), ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t /*communicator*/, cudaStream_t /*stream*/) {
  if (type != ncclDouble || operation != ncclSum || from != to || !stand_in::is_on_device(to, count * sizeof(double)))
    return ncclInvalidArgument;
  const stand_in::DeviceAccess access;
  MPI_Allreduce(MPI_IN_PLACE, to, static_cast<int>(count), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return ncclSuccess;
}
