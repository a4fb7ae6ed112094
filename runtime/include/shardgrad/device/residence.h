// Shards that a stage makes on a GPU stay there until the host needs them.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace shardgrad::detail {

/// How many arrays the host may not touch without asking.
extern std::atomic<std::size_t> arrays_away;

void fetch_from_device(const void* place);
void fetch_all_from_device();

/// Makes the array at this place, if it is one of those, the host's to use.
template <class T> T* fetch(T* place) {
  if (arrays_away.load(std::memory_order_acquire) != 0) [[unlikely]]
    fetch_from_device(place);
  return place;
}

inline void fetch_all() {
  if (arrays_away.load(std::memory_order_acquire) != 0) [[unlikely]]
    fetch_all_from_device();
}

/// Zeros for the derivatives of a container's elements. Neither side writes them before it needs them, so the host
/// must `fetch` them. It needs a GPU.
std::shared_ptr<void> zeros_on_device(std::size_t bytes);
/// Makes those zeros again.
void clear_on_device(const void* place, std::size_t bytes);

class Backend;

/// Memory on a GPU, which another library owns.
struct ForeignArray {
  Backend& backend;
  int device;
  const void* memory;
  std::size_t bytes;
};

/// Makes the blank elements that `owner` holds stand for the array. It is used in place, unless it is on another
/// rank's GPU, or is to be copied because it may end sooner.
void stand_for(const ForeignArray& array, const std::shared_ptr<const void>& owner, bool is_copied);

/// What this process has done with its GPU.
struct DeviceTraffic {
  std::size_t stages = 0, stages_left_to_host = 0, moves = 0, library_products = 0, library_sums = 0;
  std::size_t bytes_uploaded = 0, bytes_downloaded = 0, bytes_in_use = 0;
};
DeviceTraffic device_traffic();

} // namespace shardgrad::detail
