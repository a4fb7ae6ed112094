// Sums between the ranks' GPUs.
#pragma once

#include "device/gpu.h"
#include "transport/communicator.h"

#include <memory>

namespace shardgrad::detail {

class Nccl {
public:
  /// Collective. Null on every rank unless all have NCCL, and it accepts their devices.
  static std::shared_ptr<Nccl> connect(Communicator& comm);

  Nccl() = default;
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl();

  /// Collective, under the GPU's lock. NCCL finishes each number on one rank, so all get the same bits.
  void all_sum(double* on_device, std::size_t count);

private:
  void* communicator_ = nullptr;
};

} // namespace shardgrad::detail
