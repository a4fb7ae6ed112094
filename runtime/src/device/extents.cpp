#include <shardgrad/device/extents.h>

#include <algorithm>

namespace shardgrad::detail {

std::map<std::uintptr_t, Extent>::iterator Extents::first_overlapping(const Extent& extent) {
  const auto after = all_.upper_bound(extent.first);
  return after != all_.begin() && std::prev(after)->second.end() > extent.first ? std::prev(after) : after;
}

void Extents::join(Extent extent) {
  if (extent.bytes == 0) return;
  for (auto each = first_overlapping(extent); each != all_.end() && each->first < extent.end();) {
    const std::uintptr_t first = std::min(extent.first, each->first);
    extent = {first, std::max(extent.end(), each->second.end()) - first,
              extent.holds_pointers || each->second.holds_pointers};
    each = all_.erase(each);
  }
  all_.emplace(extent.first, extent);
}

void Extents::replace(const Extent& extent) {
  if (extent.bytes == 0) return;
  const auto first = first_overlapping(extent);
  all_.emplace_hint(all_.erase(first, all_.lower_bound(extent.end())), extent.first, extent);
}

const Extent* Extents::find(std::uintptr_t address) const {
  const auto after = all_.upper_bound(address);
  return after != all_.begin() && address <= std::prev(after)->second.end() ? &std::prev(after)->second : nullptr;
}

bool Extents::covers(const Extent& extent) const {
  const Extent* const found = find(extent.first);
  return found && extent.end() <= found->end();
}

} // namespace shardgrad::detail
