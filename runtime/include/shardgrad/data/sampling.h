// `shuffle` and `batch`. Which element goes where depends only on the size and the arguments.
#pragma once

#include <shardgrad/data/random.h>
#include <shardgrad/data/sequences.h>
#include <shardgrad/exec/collectives.h>

#include <concepts>
#include <cstdint>
#include <vector>

namespace shardgrad {
namespace detail {

/// Where the elements k, k + count, ... of `whole` already are. Throws std::out_of_range unless k < count.
Layout strided_layout(const Layout& whole, std::size_t k, std::size_t count);

/// The indices first, first + step, ... on `layout`.
Sharded<std::size_t> stored_indices(const Layout& layout, std::size_t first, std::size_t step);

template <class... Parts, class F> auto zip_each(const Zip<Parts...>& xs, F transform) {
  // Braces fix the order in which the collectives run.
  return std::apply(
      [&](const Parts&... parts) { return zip_of(std::tuple<decltype(transform(parts))...>{transform(parts)...}); },
      xs.parts);
}

} // namespace detail

/// The elements in a pseudo-random order, spread evenly.
template <detail::Container Xs> Xs shuffle(const Xs& xs, std::uint64_t seed) {
  using T = typename Xs::value_type;
  detail::CollectiveCall call("shuffle");
  call.compare_sequence(xs).compare("seed", seed);
  detail::require_usable(xs.layout());
  const std::size_t width = detail::width_of(xs);
  const Layout layout = detail::even_layout(xs.size());
  const detail::Partition& parts = detail::partition_of(layout);
  auto result = detail::fresh_container<Xs>(layout, width);
  T* const shuffled = detail::unshared_data(result);

  const detail::Permutation destination(xs.size(), seed);
  std::vector<detail::Bytes> parcels(parts.parts);
  for (std::size_t i = 0; i < xs.layout().local_size(); ++i) {
    const std::size_t index = destination(xs.offset() + i);
    const T* const element = detail::Access::data(xs) + i * width;
    if (const int owner = parts.owner(index); owner == parts.my_part) {
      for (std::size_t j = 0; j < width; ++j) shuffled[(index - layout.offset()) * width + j] = element[j];
    } else {
      detail::encode(parcels[owner], index);
      detail::encode_each(parcels[owner], element, width);
    }
  }
  detail::exchange_all(parcels);
  for (const detail::Bytes& parcel : parcels) {
    for (detail::Reader in(parcel.view()); !in.done();) {
      const auto index = detail::decoded<std::size_t>(in);
      detail::decode_each(in, shuffled + (index - layout.offset()) * width, width);
    }
  }
  return result;
}

// Those for a range are templates too, so that only a file that calls them has to compile them.
Sharded<std::size_t> shuffle(const std::same_as<detail::Range> auto& indices, std::uint64_t seed) {
  return shuffle(detail::stored_indices(indices.layout, 0, 1), seed);
}

template <class... Parts> auto shuffle(const detail::Zip<Parts...>& xs, std::uint64_t seed) {
  return detail::zip_each(xs, [&](const auto& part) { return shuffle(part, seed); });
}

/// The elements k, k + count, k + 2 count, ..., spread evenly. Nearly all of them are already on the right rank.
template <detail::Container Xs> Xs batch(const Xs& xs, std::size_t k, std::size_t count) {
  using T = typename Xs::value_type;
  detail::CollectiveCall call("batch");
  call.compare_sequence(xs).compare("k", k).compare("count", count).confirm();
  const std::size_t width = detail::width_of(xs);
  const Layout layout = detail::strided_layout(xs.layout(), k, count);
  auto result = detail::fresh_container<Xs>(layout, width);
  T* const chosen = detail::unshared_data(result);
  for (std::size_t i = 0; i < layout.local_size(); ++i) {
    const T* const element = detail::Access::data(xs) + (k + (layout.offset() + i) * count - xs.offset()) * width;
    for (std::size_t j = 0; j < width; ++j) chosen[i * width + j] = element[j];
  }
  return reshard(result, detail::even_layout(layout.size()));
}

Sharded<std::size_t> batch(const std::same_as<detail::Range> auto& indices, std::size_t k, std::size_t count) {
  detail::CollectiveCall call("batch");
  call.compare_sequence(indices).compare("k", k).compare("count", count).confirm();
  return detail::stored_indices(detail::even_layout(detail::strided_layout(indices.layout, k, count).size()), k, count);
}

template <class... Parts> auto batch(const detail::Zip<Parts...>& xs, std::size_t k, std::size_t count) {
  return detail::zip_each(xs, [&](const auto& part) { return batch(part, k, count); });
}

} // namespace shardgrad
