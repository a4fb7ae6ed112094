#include "device/nccl.h"

#include "support/libraries.h"
#include "transport/collectives.h"

#include <shardgrad/support/codec.h>

#include <array>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

using NcclId = std::array<char, 128>;
constexpr int nccl_double = 8, nccl_sum = 0;

struct NcclFunctions {
  void* library = open_library({"libnccl.so.2"});
  int (*make_id)(NcclId*) = function_in<int(NcclId*)>(library, "ncclGetUniqueId");
  int (*join)(void**, int, NcclId, int) = function_in<int(void**, int, NcclId, int)>(library, "ncclCommInitRank");
  int (*abandon)(void*) = function_in<int(void*)>(library, "ncclCommAbort");
  int (*all_reduce)(const void*, void*, std::size_t, int, int, void*,
                    void*) = function_in<int(const void*, void*, std::size_t, int, int, void*, void*)>(library,
                                                                                                       "ncclAllReduce");
};

const NcclFunctions& nccl() {
  static const NcclFunctions functions;
  return functions;
}

bool holds_on_all(Communicator& comm, bool condition) {
  std::array exceptions{condition ? 0.0 : 1.0};
  detail::all_sum(comm, exceptions);
  return exceptions[0] == 0;
}

} // namespace

std::shared_ptr<Nccl> Nccl::connect(Communicator& comm) {
  const Gpu::Lock lock(*Gpu::opened());
  NcclId id{};
  const bool is_loaded = nccl().make_id && nccl().join && nccl().abandon && nccl().all_reduce;
  if (!holds_on_all(comm, is_loaded && (comm.rank() != 0 || nccl().make_id(&id) == 0))) return nullptr;
  Bytes of_first;
  encode(of_first, id);
  all_combine(comm, of_first, [](Bytes&, const Bytes&) {});
  // It refuses ranks that share a device.
  auto connected = std::make_shared<Nccl>();
  const bool has_joined =
      nccl().join(&connected->communicator_, comm.size(), decoded<NcclId>(of_first), comm.rank()) == 0;
  if (!has_joined) connected->communicator_ = nullptr;
  return holds_on_all(comm, has_joined) ? connected : nullptr;
}

// Every sum has been downloaded by now. An orderly end could wait for a rank that has failed.
Nccl::~Nccl() {
  if (communicator_) nccl().abandon(communicator_);
}

void Nccl::all_sum(double* on_device, std::size_t count) {
  if (const int status = nccl().all_reduce(on_device, on_device, count, nccl_double, nccl_sum, communicator_, nullptr))
    throw std::runtime_error("shardgrad: a sum over ranks failed in NCCL, with status " + std::to_string(status));
  ++Gpu::opened()->traffic.library_sums;
}

} // namespace shardgrad::detail
