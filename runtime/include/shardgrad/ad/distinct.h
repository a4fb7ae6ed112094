// A `take` that one stage reads, or a `scatter_add` of what one stage gives. Each chunk of the stage gets one copy of,
// or one sum for, each element that its indices name. So no two threads add to the same place.
#pragma once

#include <shardgrad/ad/indexed.h>

namespace shardgrad::detail {

struct Distinct {
  /// Those of each chunk, without repeats. They stay as they are if few repeat, or if a sum is to be reproducible.
  Sharded<std::size_t> indices;
  /// For each container of indices: the place of each among this rank's. They are on the stage's layout.
  std::vector<Sharded<Place>> places;
};

/// Collective, and kept as a Lookup is. `list(k)` gives the indices of container k as they lie on `layout`.
std::shared_ptr<const Distinct> find_distinct(std::span<const IndexSource> sources, const Layout& layout,
                                              FunctionRef<std::vector<std::size_t>(std::size_t)> list);

/// A container of the right shape, with no elements.
template <Container Xs> struct TakeLater : LinearRule {
  static Xs forward(const auto& indices, std::size_t width) {
    return container_over<Xs>({indices.layout(), nullptr}, nullptr, width);
  }
};

/// A Distinct, as generated code reads it.
template <std::size_t count> struct DistinctPlan {
  Sharded<std::size_t> indices;
  Sharded<Place> places[count];
};

struct PlanDistinct : LinearRule {
  /// A container that was never assigned the copies is empty, and then so is the layout.
  template <Index... I> static auto forward(const Layout& layout, const Sharded<I>&... indices) {
    const auto list = [&](std::size_t k) {
      std::vector<std::size_t> listed;
      if (layout.size() > 0)
        ((k-- == 0 ? void(listed = list_indices(shardgrad::reshard(indices, layout).local())) : void()), ...);
      return listed;
    };
    const auto distinct = find_distinct(std::array{source_of(indices)...}, layout, list);
    DistinctPlan<sizeof...(I)> plan{distinct->indices, {}};
    std::ranges::copy(distinct->places, plan.places);
    return plan;
  }
};

struct TakeDistinct : Take {
  using Take::Take;

  /// The copies belong to the chunks as this context cuts them.
  static void note(Tape& tape, const auto&... /*result_and_arguments*/) { tape.depends_on_chunks = true; }
};

/// Zeros for the next stage to add to, which then stand for `Values`. Nothing comes before them, so backward it only
/// clears their shadow.
template <Container Values> struct BlankSums {
  static constexpr bool is_differentiable(std::size_t /*k*/) { return false; }

  static Values forward(const DistinctPlan<1>& plan, std::size_t width, const auto& indices) {
    require_same_size(plan.places[0].size(), indices.size());
    auto sums = fresh_container<Values>(plan.indices.layout(), width);
    std::memset(static_cast<void*>(unshared_data(sums)), 0, sums.local().size_bytes());
    return sums;
  }
  static void note(Tape& tape, const Values& sums, const DistinctPlan<1>& plan, std::size_t width, const auto&) {
    tape.open_sums.push_back({unshared_data(sums), Access::place(plan.places[0]), width * sizeof(ItemOf<Values>)});
  }

  explicit BlankSums(const auto&... /*arguments*/) {}
  static void backward(const Values& /*d_sums*/, Sink& /*sink*/) {}
};

} // namespace shardgrad::detail
