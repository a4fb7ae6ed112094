#include "ad/late_shadows.h"

#include <shardgrad/data/storage.h>

#include <cstring>

namespace shardgrad::detail {

std::byte* LateShadow::memory() {
  if (!memory_) {
    memory_ = allocate_shards(bytes_, 1);
    std::memset(static_cast<std::byte*>(memory_.get()) - margin_for(bytes_), 0, bytes_ + 2 * margin_for(bytes_));
  }
  return static_cast<std::byte*>(memory_.get());
}

std::shared_ptr<LateShadow> LateShadows::make(std::size_t bytes) {
  auto shadow = std::make_shared<LateShadow>(next_ + margin_for(bytes), bytes);
  by_start_.emplace_hint(by_start_.end(), next_, shadow);
  next_ += (bytes / cache_line + 2) * cache_line + 2 * margin_for(bytes);
  return shadow;
}

// A variable may still hold the pointer of a container that is gone.
void* LateShadows::resolve(void* pointer) const {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const auto after = by_start_.upper_bound(address);
  const std::shared_ptr<LateShadow> shadow = after == by_start_.begin() ? nullptr : std::prev(after)->second.lock();
  if (!shadow || address > shadow->stand_in_ + shadow->bytes_ + margin_for(shadow->bytes_)) return pointer;
  return shadow->memory() + static_cast<std::ptrdiff_t>(address - shadow->stand_in_);
}

void LateShadows::forget_dead() {
  std::erase_if(by_start_, [](const auto& each) { return each.second.expired(); });
}

} // namespace shardgrad::detail
