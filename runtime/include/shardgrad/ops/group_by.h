// A sample sort by key, so that no rank holds much more than its share plus the largest group.
#pragma once

#include <shardgrad/data/create.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/ops/map.h>
#include <shardgrad/ops/reduce.h>

#include <span>
#include <vector>

namespace shardgrad {
namespace detail {

/// The indices [0, n) in ascending order of `less`, with ties in their original order.
std::vector<std::size_t> stable_order(std::size_t n, FunctionRef<bool(std::size_t, std::size_t)> less);
[[noreturn]] void throw_nan_key();

template <class Keys> std::vector<std::size_t> order_of(const Keys& keys) {
  return stable_order(keys.size(), [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
}

/// Collective: one key for each rank after the first, which takes the keys from there up.
template <class Key> std::vector<Key> splitters(const Sharded<Key>& keys, std::span<const std::size_t> order) {
  constexpr std::size_t samples_per_rank = 32;
  const auto peers = static_cast<std::size_t>(peer_count());
  const std::size_t stride = keys.size() / (samples_per_rank * peers) + 1;
  std::vector<Key> samples;
  for (std::size_t i = 0; i < order.size(); i += stride) samples.push_back(keys.local()[order[i]]);
  samples = all_gather(samples);

  const std::vector<std::size_t> sorted = order_of(samples);
  std::vector<Key> chosen;
  for (std::size_t peer = 1; peer < peers && !samples.empty(); ++peer)
    chosen.push_back(samples[sorted[peer * samples.size() / peers]]);
  return chosen;
}

/// Collective: sends each element, after its key, to the rank that owns that key. Returns what arrives, by sender.
template <class Xs, class Key> std::vector<Bytes> send_by_key(const Xs& xs, const Sharded<Key>& keys) {
  const std::vector<std::size_t> order = order_of(keys.local());
  const std::vector<Key> limits = splitters(keys, order);
  std::vector<Bytes> parcels(peer_count());
  std::size_t peer = 0;
  for (const std::size_t i : order) {
    while (peer < limits.size() && !(keys.local()[i] < limits[peer])) ++peer;
    encode(parcels[peer], keys.local()[i]);
    encode_each(parcels[peer], Access::data(xs) + i * width_of(xs), width_of(xs));
  }
  exchange_all(parcels);
  return parcels;
}

} // namespace detail

/// One vector for each distinct `key(element)`, in ascending order of keys. Elements keep their order within a group,
/// and the rows of a Rows follow one another.
template <detail::Container Xs, class F> Sharded<std::vector<typename Xs::value_type>> group_by(const Xs& xs, F key) {
  using T = typename Xs::value_type;
  using Key = detail::BodyResult<Xs, F>;
  detail::CollectiveCall call("group_by");
  call.compare_sequence(xs).template compare_type<F>("key");
  const Xs placed = reshard(xs, detail::stage_layout(xs));
  const Sharded<Key> my_keys = map(placed, [&](const auto& element) {
    Key value = key(element);
    const auto refuse_nan = [](const auto& leaf) {
      if (detail::is_nan(leaf)) detail::throw_nan_key();
    };
    detail::for_each_leaf(refuse_nan, value);
    return value;
  });

  const std::size_t width = detail::width_of(xs);
  std::vector<Key> keys;
  std::vector<T> values;
  for (const detail::Bytes& parcel : detail::send_by_key(placed, my_keys)) {
    for (detail::Reader in(parcel.view()); !in.done();) {
      keys.push_back(detail::decoded<Key>(in));
      for (std::size_t j = 0; j < width; ++j) values.push_back(detail::decoded<T>(in));
    }
  }

  const std::vector<std::size_t> order = detail::order_of(keys);
  std::vector<std::vector<T>> groups;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || keys[order[i - 1]] < keys[order[i]]) groups.emplace_back();
    for (std::size_t j = 0; j < width; ++j) groups.back().push_back(std::move(values[order[i] * width + j]));
  }
  const Sharded<std::vector<T>> uneven = from_local(std::move(groups));
  return reshard(uneven, detail::even_layout(uneven.size()));
}

} // namespace shardgrad
