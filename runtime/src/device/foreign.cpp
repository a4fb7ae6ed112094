#include "device/mirrors.h"
#include "support/environment.h"

#include <shardgrad/exec/context.h>

#include <stdexcept>

namespace shardgrad::detail {

void stand_for(const ForeignArray& array, const std::shared_ptr<const void>& owner, bool is_copied) {
  std::string problem;
  Gpu* const gpu = Gpu::open(array.backend, rank_on_machine().value_or(rank()), problem);
  if (gpu == nullptr) throw std::runtime_error("shardgrad: an argument is on a GPU, which cannot be used: " + problem);
  const Gpu::Lock lock(*gpu);
  const Extent extent = extent_of(owner.get(), array.bytes, false);
  if (array.device != gpu->number()) return gpu->download(extent.data(), array.memory, array.bytes);
  add_mirror(extent, owner, Mirror::State::on_device);
  Mirror& mirror = *mirror_at(extent.first);
  if (is_copied) gpu->backend.copy(mirror.buffer().data(), array.memory, array.bytes);
  else mirror.use(Buffer::over(array.memory, array.bytes));
}

} // namespace shardgrad::detail
