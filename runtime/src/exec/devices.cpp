#include "exec/devices.h"

#include "support/environment.h"
#include "transport/collectives.h"

#include <shardgrad/support/codec.h>

#include <cstdio>
#include <stdexcept>
#include <strings.h>

namespace shardgrad::detail {
namespace {

bool is_word(const std::string& text, const char* word) { return strcasecmp(text.c_str(), word) == 0; }

/// That of the lowest rank that has one.
std::string first_problem(Communicator& comm, const std::string& mine) {
  Bytes bytes;
  encode(bytes, mine);
  all_combine(comm, bytes, [](Bytes& left, const Bytes& right) {
    if (!decoded<std::string>(left).empty()) return;
    left.clear();
    encode(left, decoded<std::string>(right));
  });
  return decoded<std::string>(bytes);
}

} // namespace

Devices::Devices(const std::string& wanted)
    : is_allowed_(!is_word(wanted, "cpu")), is_required_(is_word(wanted, "cuda")) {
  if (is_allowed_ && !is_required_ && !is_word(wanted, "auto"))
    throw std::invalid_argument("shardgrad: Options::device, from SG_DEVICE, is '" + wanted +
                                "'; it must be auto, cpu or cuda");
}

Gpu* Devices::choose(Backend& backend, Communicator& comm) {
  if (are_in_use_ == false) return nullptr;
  std::string problem = "its device is cpu";
  Gpu* const gpu = is_allowed_ ? Gpu::open(backend, rank_on_machine().value_or(comm.rank()), problem) : nullptr;
  if (are_in_use_) return gpu;
  problem = gpu ? "" : "rank " + std::to_string(comm.rank()) + " has no GPU to use: " + problem;
  if (!in_body()) problem = first_problem(comm, problem);
  if (is_required_ && !problem.empty()) throw std::runtime_error("shardgrad: the device is cuda, but " + problem);
  if (in_body()) return gpu_ = gpu;
  are_in_use_ = problem.empty();
  return gpu_ = problem.empty() ? gpu : nullptr;
}

Nccl* Devices::nccl(Communicator& comm) {
  if (!nccl_) nccl_ = Nccl::connect(comm);
  return nccl_->get();
}

void Devices::print_stats(int rank) const {
  if (!gpu_) return;
  const DeviceTraffic& traffic = gpu_.load()->traffic;
  std::fprintf(stderr,
               "shardgrad: rank %d, GPU: ran %zu stages and left %zu to the host, uploaded %zu bytes, downloaded %zu\n",
               rank, traffic.stages, traffic.stages_left_to_host, traffic.bytes_uploaded, traffic.bytes_downloaded);
}

} // namespace shardgrad::detail
