// The plan behind `take` and `scatter_add`, which are each other's transposes.
//
// The indices on a rank name some *wanted* elements. To take, their owners send each once, and the indices copy them.
// To scatter, each rank adds up its terms for each wanted element, and the owners add those sums in rank order.
#pragma once

#include <shardgrad/data/reshard.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/support/prefetch.h>

#include <array>
#include <memory>
#include <vector>

namespace shardgrad::detail {

template <class I>
concept Index = std::is_integral_v<I> && !std::is_same_v<I, bool>;
/// An element of a container of indices.
template <class Group>
concept IndexGroup = Index<Group> || ((is_std_array<Group> || Vector<Group>) && Index<typename Group::value_type>);

class LookupLists;

struct Lookup {
  /// For each index on this rank, which wanted element it names. Those are in the order of their owners.
  std::vector<std::size_t> places;
  std::size_t wanted = 0;
  /// The positions of this rank's elements that are wanted, in the order of the ranks that want them.
  std::vector<std::size_t> offered;
  /// From runs of `offered` to runs of the wanted elements.
  Route route;
  /// Only once a GPU has used the plan.
  mutable std::shared_ptr<LookupLists> on_device;

  /// The positions in `places`, ascending, in lists of which no two name the same wanted element.
  const std::vector<std::vector<std::size_t>>& shares(std::size_t count) const;

private:
  mutable std::vector<std::vector<std::size_t>> shares_;
};

/// Returns the distinct indices in ascending order, and replaces each index with its place among those.
std::vector<std::size_t> number_distinct(std::span<std::size_t> indices);
/// A std::out_of_range, or null if all are below `size`.
std::exception_ptr first_out_of_range(const std::vector<std::size_t>& indices, std::size_t size);
[[noreturn]] void throw_ragged_rows(std::size_t cols, std::size_t indices);

/// A reproducible sum cannot add up each rank's terms first, so every index wants its element anew.
enum class Purpose : bool { take, sum };

/// Tells a container of indices from any other.
struct IndexSource {
  const Storage& storage;
  const void* place;
};
IndexSource source_of(const Container auto& indices) { return {Access::storage(indices), Access::place(indices)}; }

/// Collective: the plan for a container of indices, which `list` gives one after another. It is kept while that
/// container lives. Throws std::out_of_range on every rank.
std::shared_ptr<const Lookup> find_lookup(IndexSource indices, const Layout& table, Purpose purpose,
                                          FunctionRef<std::vector<std::size_t>()> list);

template <IndexGroup Group> std::vector<std::size_t> list_indices(std::span<const Group> groups) {
  if constexpr (Index<Group>) {
    return std::vector<std::size_t>(groups.begin(), groups.end());
  } else {
    std::vector<std::size_t> all;
    for (const Group& group : groups) all.insert(all.end(), group.begin(), group.end());
    return all;
  }
}

template <IndexGroup Group>
std::shared_ptr<const Lookup> lookup_for(const Sharded<Group>& indices, const Layout& table, Purpose purpose) {
  return find_lookup(source_of(indices), table, purpose, [&] { return list_indices(indices.local()); });
}

/// An array for this rank alone, whose items are default-initialised.
template <class T> Sharded<T> local_array(std::size_t count) {
  return fresh_container<Sharded<T>>(layout_on_this_rank(count));
}

/// `array[k]`, in a loop that goes up the array. Among scattered accesses, the processor stops fetching ahead by
/// itself.
template <class T> inline T& streamed(T* array, std::size_t k) {
  prefetch(array + k, 2048);
  return array[k];
}

/// Pairs the items of element `to` with those of element `from`.
template <class Visit> inline void for_each_column(std::size_t to, std::size_t from, std::size_t width, Visit& visit) {
  if (width == 1) return visit(to, from);
  for (std::size_t j = 0; j < width; ++j) visit(to * width + j, from * width + j);
}

/// Collective: calls `use(item, value)` for each item of the elements that this rank's indices name, on its threads.
/// An element is `width` items.
template <class T, class Use> void for_each_taken(const Lookup& lookup, const T* table, std::size_t width, Use use) {
  const Sharded<T> memory = local_array<T>(lookup.wanted * width);
  T* const wanted = unshared_data(memory);
  const auto copy = [&](std::size_t to, std::size_t from) { wanted[to] = table[from]; };
  exchange(
      lookup.route,
      [&](std::size_t first, std::size_t count, Bytes& out) {
        for (std::size_t k = first; k < first + count; ++k) encode_each(out, table + lookup.offered[k] * width, width);
      },
      [&](std::size_t first, std::size_t count, Reader& in) { decode_each(in, wanted + first * width, count * width); },
      [&](const Transfer& from, const Transfer& to) {
        for (std::size_t k = 0; k < to.count; ++k)
          for_each_column(to.first + k, lookup.offered[from.first + k], width, copy);
      });
  const std::size_t count = lookup.places.size(), shares = share_count(count * width);
  run_shares(shares, [=, places = lookup.places.data()](std::size_t share) {
    const auto visit = [&](std::size_t item, std::size_t from) { use(item, wanted[from]); };
    for (std::size_t k = count * share / shares, end = count * (share + 1) / shares; k < end; ++k)
      for_each_column(k, streamed(places, k), width, visit);
  });
}

/// Collective: `add(sum, item)` adds each of this rank's terms to a Sum, which starts as `Sum{}`. Then the owners get
/// those as `arrive(item, sum)`. The order of additions does not depend on the threads. If `may_fail`, either may
/// throw, and then all ranks do.
template <class Sum, class Add, class Arrive>
void for_each_sum(const Lookup& lookup, std::size_t width, bool may_fail, Add add, Arrive arrive) {
  std::exception_ptr failure;
  const auto guarded = [&](const auto& step) {
    if (!may_fail) return step();
    try {
      step();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  const Sharded<Sum> memory = local_array<Sum>(lookup.wanted * width);
  Sum* const sums = unshared_data(memory);
  std::fill_n(sums, lookup.wanted * width, Sum{});
  const auto add_term = [&](std::size_t to, std::size_t item) { add(sums[to], item); };
  const std::size_t* const places = lookup.places.data();
  guarded([&] {
    const std::size_t count = lookup.places.size(), shares = share_count(count * width);
    if (shares == 1) {
      for (std::size_t k = 0; k < count; ++k) for_each_column(streamed(places, k), k, width, add_term);
    } else {
      run_shares(shares, [&, &lists = lookup.shares(shares)](std::size_t share) {
        for (const std::size_t k : lists[share]) for_each_column(streamed(places, k), k, width, add_term);
      });
    }
  });
  const auto hand_over = [&](std::size_t first, std::size_t count, const Sum* arrived) {
    const auto visit = [&](std::size_t item, std::size_t from) { arrive(item, arrived[from]); };
    guarded([&] {
      for (std::size_t k = 0; k < count; ++k) for_each_column(lookup.offered[first + k], k, width, visit);
    });
  };
  exchange(
      lookup.route.reversed(),
      [&](std::size_t first, std::size_t count, Bytes& out) { encode_each(out, sums + first * width, count * width); },
      [&](std::size_t first, std::size_t count, Reader& in) {
        const Sharded<Sum> arrived = local_array<Sum>(count * width);
        decode_each(in, unshared_data(arrived), count * width);
        hand_over(first, count, unshared_data(arrived));
      },
      [&](const Transfer& from, const Transfer& to) { hand_over(to.first, to.count, sums + from.first * width); });
  if (may_fail) throw_if_any_failed(failure);
}

} // namespace shardgrad::detail
