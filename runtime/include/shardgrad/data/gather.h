// Between containers and std::vector. The vector of a Rows holds its rows one after another.
#pragma once

#include <shardgrad/data/create.h>
#include <shardgrad/data/sequences.h>
#include <shardgrad/data/sharded_views.h>
#include <shardgrad/exec/collectives.h>

#include <memory>
#include <vector>

namespace shardgrad {
namespace detail {

/// A vector whose elements `fill` writes through a pointer, which std::vector<bool> does not offer.
template <class T, class Fill> std::vector<T> filled_vector(std::size_t size, Fill fill) {
  if constexpr (std::is_same_v<T, bool>) {
    const auto flags = std::make_unique<bool[]>(size);
    fill(flags.get());
    return std::vector<bool>(flags.get(), flags.get() + size);
  } else {
    std::vector<T> values(size);
    fill(values.data());
    return values;
  }
}

} // namespace detail

/// Every element, on every rank.
template <detail::Container Xs>
  requires(!detail::ShardedViews<Xs>)
std::vector<typename Xs::value_type> gather(const Xs& xs) {
  using T = typename Xs::value_type;
  detail::CollectiveCall call("gather");
  call.compare_sequence(xs);
  detail::require_usable(xs.layout());
  const std::span<const T> mine = xs.local();
  if (xs.size() == 0) call.confirm();
  if (detail::partition_of(xs.layout()).parts == 1) return std::vector<T>(mine.begin(), mine.end());
  detail::Bytes bytes;
  detail::encode_each(bytes, mine.data(), mine.size());
  detail::concatenate_all(bytes);
  detail::Reader in(bytes.view());
  const std::size_t count = xs.size() * detail::width_of(xs);
  return detail::filled_vector<T>(count, [&](T* all) { detail::decode_each(in, all, count); });
}

template <detail::Container Xs>
  requires detail::ShardedViews<Xs>
std::vector<detail::Owned<typename Xs::value_type>> gather(const Xs& xs) {
  return gather(detail::owned_copy(xs));
}

std::vector<std::size_t> gather(const std::same_as<detail::Range> auto& indices) {
  std::vector<std::size_t> all(indices.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = i;
  return all;
}

/// Every element on rank `root`, and an empty vector on the others.
template <detail::Container Xs> std::vector<typename Xs::value_type> gather_to(const Xs& xs, int root = 0) {
  using T = typename Xs::value_type;
  detail::require_sendable<T>();
  detail::CollectiveCall call("gather_to");
  call.compare_sequence(xs).compare("root", root);
  const Layout target = detail::layout_on_rank(xs.size(), detail::checked_root(root));
  const std::size_t width = detail::width_of(xs);
  return detail::filled_vector<T>(target.local_size() * width, [&](T* all) {
    detail::move_elements(xs.layout(), target, detail::Access::data(xs), all, width);
    call.confirm();
  });
}

/// Each rank keeps a copy of its own part of a replicated vector. Only its fingerprint is sent.
template <class T> Sharded<T> shard(const std::vector<T>& values, const Layout& layout) {
  detail::CollectiveCall call("shard");
  call.compare("vector", values).compare("layout", layout).confirm();
  detail::require_same_size(values.size(), layout.size());
  auto xs = detail::fresh_container<Sharded<T>>(layout);
  T* const mine = detail::unshared_data(xs);
  for (std::size_t i = 0; i < layout.local_size(); ++i) mine[i] = values[layout.offset() + i];
  return xs;
}

template <class T> Sharded<T> shard(const std::vector<T>& values) {
  return shard(values, detail::even_layout(values.size()));
}

/// Spreads the vector of rank `root` evenly. The other ranks' vectors are ignored.
template <class T> Sharded<T> scatter(const std::vector<T>& values, int root = 0) {
  detail::require_sendable<T>();
  detail::CollectiveCall call("scatter");
  call.compare("root", root).compare_type<T>("the type of the elements");
  const std::size_t size = broadcast(values.size(), root);
  const Layout source = detail::layout_on_rank(size, detail::checked_root(root));
  const Layout layout = detail::even_layout(size);
  auto xs = detail::fresh_container<Sharded<T>>(layout);
  T* const mine = detail::unshared_data(xs);
  if constexpr (std::is_same_v<T, bool>) detail::move_elements(source, layout, detail::adopt(values).get(), mine, 1);
  else detail::move_elements(source, layout, values.data(), mine, 1);
  return xs;
}

} // namespace shardgrad
