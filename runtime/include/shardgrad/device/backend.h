// All that the runtime needs from CUDA. A generated .cu file brings it, so the library itself needs none.
#pragma once

#include <shardgrad/device/gather_sum.h>

#include <cstddef>
#include <string>

namespace shardgrad::detail {

struct DeviceLimits {
  unsigned processors = 0;
  std::size_t cache_bytes = 0, shared_bytes = 0, free_bytes = 0;
};

/// Work runs in the order of the calls. They throw std::runtime_error if the device fails.
class Backend {
public:
  /// How many devices there are. With none, it says why.
  virtual int count_devices(std::string& problem) = 0;
  /// For this thread's later calls.
  virtual void select(int device) = 0;
  /// Empty if the selected device can run this program's kernels.
  virtual std::string why_unusable() = 0;
  virtual DeviceLimits limits() = 0;

  /// Null if there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Adds consecutive arrays into the first, in pairs, then pairs of pairs, and so on. Notes a sum that is not finite.
  virtual void sum_copies(double* copies, std::size_t length, std::size_t count, unsigned* status) = 0;
  /// Adds a column-major matrix with no gaps to one whose columns are `step` apart.
  virtual void add_floats(double* to, std::size_t step, const float* from, std::size_t rows, std::size_t columns) = 0;
  /// It must have at least one item.
  virtual void gather_sum(const GatherSum& job) = 0;

protected:
  ~Backend() = default;
};

} // namespace shardgrad::detail
