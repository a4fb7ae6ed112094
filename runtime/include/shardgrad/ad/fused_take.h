// A `take` that one stage reads. Each chunk of the stage gets one copy of each element that its indices name, so that
// no two threads add to the same cotangent.
#pragma once

#include <shardgrad/ad/indexed.h>

namespace shardgrad::detail {

struct Distinct {
  /// Those of each chunk, without repeats. They stay as they are if few repeat, or if a sum is to be reproducible.
  Sharded<std::size_t> indices;
  /// How far each element's copy is from where the element would be, in items. They are on the stage's layout.
  Sharded<std::ptrdiff_t> offsets;
};

/// Collective, and kept as a Lookup is. `list` gives the indices as they lie on `layout`.
std::shared_ptr<const Distinct> find_distinct(const Storage& indices, const void* place, const Layout& layout,
                                              std::size_t width, FunctionRef<std::vector<std::size_t>()> list);

/// A container that was never assigned the copies is empty, and then so is the layout.
template <Index I>
std::shared_ptr<const Distinct> distinct_of(const Sharded<I>& indices, const Layout& layout, std::size_t width) {
  return find_distinct(Access::storage(indices), Access::place(indices), layout, width, [&] {
    return layout.size() == 0 ? std::vector<std::size_t>() : list_indices(shardgrad::reshard(indices, layout).local());
  });
}

/// A container of the right shape, with no elements.
template <Container Xs> struct TakeLater : LinearRule {
  static Xs forward(const auto& indices, std::size_t width) {
    return container_over<Xs>({indices.layout(), nullptr}, nullptr, width);
  }
};

struct OffsetsOfTaken : LinearRule {
  static Sharded<std::ptrdiff_t> forward(const auto& indices, const auto& shape, const Layout& layout) {
    return distinct_of(indices, layout, width_of(shape))->offsets;
  }
};

class TakeDistinct : public Take {
public:
  static auto forward(const auto& xs, const auto& indices, const Layout& layout) {
    return shardgrad::take(xs, distinct_of(indices, layout, width_of(xs))->indices);
  }

  TakeDistinct(const auto& xs, const auto& indices, const Layout& layout)
      : Take(xs, distinct_of(indices, layout, width_of(xs))->indices) {}

  /// The copies belong to the chunks as this context cuts them.
  static void note(Tape& tape) { tape.depends_on_chunks = true; }
};

} // namespace shardgrad::detail
