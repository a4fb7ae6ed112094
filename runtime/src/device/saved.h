// What a kernel that saves leaves for its adjoint.
#pragma once

#include "device/gpu.h"

namespace shardgrad::detail {

/// Device memory that may wait on the host, where the device has no room for all of its kind.
class Stash {
public:
  Stash(Buffer buffer, bool waits_on_host) : on_device_(std::move(buffer)) {
    if (!waits_on_host) return;
    on_host_.resize(on_device_.size());
    Gpu::opened()->download(on_host_.data(), on_device_.data(), on_host_.size());
    on_device_ = Buffer();
  }

  /// Empty if it is on the host.
  const Buffer& on_device() const { return on_device_; }
  std::size_t size() const { return on_device_.size() + on_host_.size(); }
  void copy_to(const Buffer& target) const {
    Gpu& gpu = *Gpu::opened();
    if (on_device_) gpu.backend.copy(target.data(), on_device_.data(), size());
    else gpu.upload(target.data(), on_host_.data(), size());
  }

private:
  Buffer on_device_;
  std::vector<std::byte> on_host_;
};

struct SavedBatch {
  Stash stack;
  Stash states_and_heap; // which the adjoint changes, so it works on a copy
};

struct SavedRun {
  std::size_t batch = 0; // elements in each but the last
  unsigned stack_words = 0, heap_words = 0;
  std::vector<SavedBatch> batches;
};

} // namespace shardgrad::detail
