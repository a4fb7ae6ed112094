// Sweeps that carry several directions of a derivative at once. Their shadows are wide: what a plain one has at offset
// n is at n * count, with each direction's real after the one before.
#pragma once

#include <shardgrad/ad/call.h>
#include <shardgrad/ops/vectors.h>

namespace shardgrad::detail {

inline constexpr std::size_t most_directions = 32;

/// What a wide shadow has for one real.
struct Slopes {
  void* first = nullptr; ///< null if the real has no derivative
  bool of_floats = false;

  void add_one(std::size_t direction) const;
  /// Gives that of the first direction, and clears it.
  double take() const;
  /// Of `count` directions from `from` on.
  void copy(std::size_t from, std::size_t count, double* to) const;
};

/// Finds the slopes of reals by their addresses.
class SlopesByAddress {
public:
  template <class T> SlopesByAddress(const T& x, void* shadow, std::size_t width) : width_(width) {
    auto add = [&]<class Real>(const Real* reals, std::size_t count, Real* slopes) {
      if (slopes) runs_.push_back({as<std::byte>(reals), count * sizeof(Real), as<std::byte>(slopes)});
    };
    for_each_run(x, shadow, add, width);
    std::ranges::sort(runs_, {}, &Run::reals);
  }

  Slopes of(const void* real, bool is_float) const;

private:
  struct Run {
    const std::byte* reals;
    std::size_t bytes;
    std::byte* slopes;
  };

  std::vector<Run> runs_;
  std::size_t width_;
};

/// Calls `visit(slopes)` for each number of `flatten(x)`, or if that is a container, of this rank's part.
template <class T> void for_each_slopes(const T& x, void* shadow, std::size_t width, auto visit) {
  const SlopesByAddress slopes(x, shadow, width);
  const auto visit_leaf = [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (std::is_floating_point_v<Leaf>) visit(slopes.of(&leaf, std::is_same_v<Leaf, float>));
  };
  if constexpr (Container<T>) {
    const auto mine = x.local();
    for_each_leaf(visit_leaf, mine);
  } else {
    for_each_leaf(visit_leaf, x);
  }
}

/// A wide shadow of zeros, for a parameter that holds no shards.
class WideShadow {
public:
  template <class X> WideShadow(const X& x, std::size_t width, Arena& memory) : width_(width), memory_(&memory) {
    Owned<X> zeros = zeros_like(x);
    add(0, std::addressof(zeros), sizeof zeros, reals_within<Owned<X>>(), Owner::parameter);
    reduce_storage(*this, 0, zeros);
    if constexpr (View<X>) {
      X view = Owning<X>::view(zeros);
      add(0, std::addressof(view), sizeof view, 0, Owner::parameter);
      root_ = blocks_.back().wide;
      widen_pointers();
    } else {
      root_ = blocks_.front().wide;
      widen_pointers();
    }
    for_each_slopes(zeros, blocks_.front().wide, width, [&](Slopes each) { numbers.push_back(each); });
  }

  std::vector<Slopes> numbers; ///< in the order of `flatten`

  void* root() const { return root_; }
  /// The root, once bodies may add to it as the shadow of the parameter at `position`.
  void* reduced_in(Tape& tape, int position) const;
  /// Widens one piece of a plain shadow. It has the form of `ReducedShadows::add`.
  void add(int site, void* plain, std::size_t bytes, unsigned reals, Owner owner);

private:
  struct Block {
    const std::byte* plain;
    std::byte* wide;
    std::size_t bytes;
    unsigned reals;
    Owner owner;
  };

  void widen_pointers() const;

  std::size_t width_;
  Arena* memory_;
  std::vector<Block> blocks_;
  void* root_;
};

/// One pass over some consecutive directions.
struct Directions {
  std::size_t first, count;
  std::vector<WideShadow> tangents = {}, cotangents = {}; ///< for each differentiable parameter
  std::optional<FunctionRef<void(const void* result, void* shadow)>> at_result = {};
  /// The pass has given nothing, and the directions must go one at a time.
  bool is_declined = false;

  struct Declined {};

  void attempt(const auto& sweeps) {
    try {
      sweeps();
    } catch (const Declined&) {
      is_declined = true;
    }
  }
};

inline void meet_result(void* directions, const void* result, void* shadow) {
  (*as<Directions>(directions)->at_result)(result, shadow);
}

/// In front of a loop that would save too much for many directions.
inline void decline_directions() { throw Directions::Declined(); }

} // namespace shardgrad::detail
