#pragma once

#include <shardgrad/data/storage.h>
#include <shardgrad/exec/collective_call.h>
#include <shardgrad/support/hash.h>

#include <algorithm>
#include <vector>

namespace shardgrad::detail {

/// Keeps what one thread has worked out for a container of indices and a `Key`, for as long as the container lives.
template <class Key, class Plan> class PlanCache {
public:
  /// Collective. `make` is too, and may use other caches. `list` gives the indices.
  template <class List, class Make>
  std::shared_ptr<const Plan> find(const Storage& indices, const void* place, const Key& key, List list, Make make) {
    // Borrowed memory must not change, but a buffer is easily refilled.
    Hash contents;
    if (!indices.owner)
      for (const std::size_t index : list()) contents.add(index);
    std::erase_if(entries_, [&](const Entry& each) {
      return each.owner.expired() || (each.place == place && each.contents != contents.value());
    });
    const auto found = std::ranges::find_if(entries_, [&](const Entry& each) {
      return !each.owner.owner_before(indices.owner) && !indices.owner.owner_before(each.owner) &&
             each.place == place && each.key == key;
    });
    // Ranks that pass different containers may differ in whether they have a plan.
    CollectiveCall call("an exchange by indices", indices.layout.size() > 0 && partition_of(indices.layout).parts > 1);
    call.compare("indices", found != entries_.end());
    if (found != entries_.end()) return found->plan;
    auto plan = std::make_shared<const Plan>(make());
    entries_.push_back({indices.owner, place, contents.value(), key, plan});
    return plan;
  }

private:
  struct Entry {
    std::weak_ptr<const void> owner;
    const void* place;
    std::uint64_t contents;
    Key key;
    std::shared_ptr<const Plan> plan;
  };

  std::vector<Entry> entries_;
};

} // namespace shardgrad::detail
