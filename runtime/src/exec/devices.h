// Whether a context's ranks run their stages on GPUs.
#pragma once

#include "device/nccl.h"

#include <atomic>
#include <optional>
#include <string>

namespace shardgrad::detail {

class Devices {
public:
  /// Throws std::invalid_argument unless `wanted` is one of the values of Options::device. All ranks give the same.
  explicit Devices(const std::string& wanted);

  /// Null unless all ranks have a GPU, or inside a body, this one. Outside, the first call is collective. It throws
  /// std::runtime_error in place of giving null if a rank asked for "cuda".
  Gpu* choose(Backend& backend, Communicator& comm);
  /// Whether the ranks have agreed to use them.
  bool are_in_use() const { return are_in_use_.value_or(false); }
  /// Collective the first time. Null if sums must go through the host.
  Nccl* nccl(Communicator& comm);
  void print_stats(int rank) const;

private:
  bool is_allowed_, is_required_;
  std::optional<bool> are_in_use_;
  std::optional<std::shared_ptr<Nccl>> nccl_;
  /// Each Python module has a runtime of its own, which may not be the one that opened it.
  std::atomic<Gpu*> gpu_ = nullptr;
};

} // namespace shardgrad::detail
