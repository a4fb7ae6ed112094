#pragma once

#include <shardgrad/data/lookup.h>
#include <shardgrad/exec/collective_call.h>
#include <shardgrad/support/hash.h>

#include <algorithm>
#include <vector>

namespace shardgrad::detail {

/// Keeps what one thread has worked out for some containers of indices and a `Key`, for as long as they all live.
template <class Key, class Plan> class PlanCache {
public:
  /// Collective. `make` is too, and may use other caches. `list(k)` gives the indices of source k.
  template <class List, class Make>
  std::shared_ptr<const Plan> find(std::span<const IndexSource> sources, const Key& key, List list, Make make) {
    std::vector<Seen> seen;
    for (const IndexSource& each : sources) {
      // Borrowed memory must not change, but a buffer is easily refilled.
      Hash contents;
      if (!each.storage.owner)
        for (const std::size_t index : list(seen.size())) contents.add(index);
      seen.push_back({each.storage.owner, each.place, contents.value()});
    }
    const auto is_stale = [&](const Seen& old) {
      return old.owner.expired() || std::ranges::any_of(seen, [&](const Seen& now) {
               return now.place == old.place && now.contents != old.contents;
             });
    };
    std::erase_if(entries_, [&](const Entry& each) { return std::ranges::any_of(each.sources, is_stale); });
    const auto found =
        std::ranges::find_if(entries_, [&](const Entry& each) { return each.sources == seen && each.key == key; });
    // Ranks that pass different containers may differ in whether they have a plan.
    const Layout& layout = sources[0].storage.layout;
    CollectiveCall call("an exchange by indices", layout.size() > 0 && partition_of(layout).parts > 1);
    call.compare("indices", found != entries_.end());
    if (found != entries_.end()) return found->plan;
    auto plan = std::make_shared<const Plan>(make());
    entries_.push_back({std::move(seen), key, plan});
    return plan;
  }

private:
  struct Seen {
    std::weak_ptr<const void> owner;
    const void* place;
    std::uint64_t contents;

    bool operator==(const Seen& other) const {
      return !owner.owner_before(other.owner) && !other.owner.owner_before(owner) && place == other.place;
    }
  };
  struct Entry {
    std::vector<Seen> sources;
    Key key;
    std::shared_ptr<const Plan> plan;
  };

  std::vector<Entry> entries_;
};

} // namespace shardgrad::detail
