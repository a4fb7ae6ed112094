#pragma once

#include <shardgrad/data/storage.h>
#include <shardgrad/exec/collective_call.h>

#include <algorithm>
#include <vector>

namespace shardgrad::detail {

/// Keeps what one thread has worked out for a container of indices and a `Key`, for as long as the container lives.
template <class Key, class Plan> class PlanCache {
public:
  /// Collective. `make` is too, and may use other caches.
  template <class Make>
  std::shared_ptr<const Plan> find(const Storage& indices, const void* place, const Key& key, Make make) {
    std::erase_if(entries_, [](const Entry& each) { return each.owner.expired(); });
    const auto found = std::ranges::find_if(entries_, [&](const Entry& each) {
      return !each.owner.owner_before(indices.owner) && !indices.owner.owner_before(each.owner) &&
             each.place == place && each.key == key;
    });
    // Ranks that pass different containers may differ in whether they have a plan.
    CollectiveCall call("an exchange by indices", indices.layout.size() > 0 && partition_of(indices.layout).parts > 1);
    call.compare("indices", found != entries_.end());
    if (found != entries_.end()) return found->plan;
    auto plan = std::make_shared<const Plan>(make());
    entries_.push_back({indices.owner, place, key, plan});
    return plan;
  }

private:
  struct Entry {
    std::weak_ptr<const void> owner;
    const void* place;
    Key key;
    std::shared_ptr<const Plan> plan;
  };

  std::vector<Entry> entries_;
};

} // namespace shardgrad::detail
