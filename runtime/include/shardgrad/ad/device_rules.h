// What `roll`, `take`, `scatter_add` and the copy of a tangent become in a call that has a GPU. Their results and
// those results' shadows stay on the device.
#pragma once

#include <shardgrad/ad/indexed.h>
#include <shardgrad/ad/roll.h>
#include <shardgrad/ad/tangents.h>
#include <shardgrad/device/moves.h>

namespace shardgrad::detail {

template <class T> struct Innermost {
  using type = T;
};
template <class T, std::size_t N>
  requires(N > 0)
struct Innermost<std::array<T, N>> : Innermost<T> {};

template <class Xs> inline constexpr bool is_of_floats = std::is_same_v<typename Innermost<ItemOf<Xs>>::type, float>;

/// A kernel can copy its elements.
template <class Xs>
concept PlainElements = Container<Xs> && Bitwise<ItemOf<Xs>>;
/// A kernel can add them too.
template <class Xs>
concept PlainReals =
    Container<Xs> && (is_of_floats<Xs> || std::is_same_v<typename Innermost<ItemOf<Xs>>::type, double>);

template <Container Xs> std::size_t element_size_of(const Xs& xs) { return width_of(xs) * sizeof(ItemOf<Xs>); }

/// Of an array at `first` that is shaped as the elements of `xs` are. Empty if that is null.
template <Container Xs> Extent extent_like(const Xs& xs, const void* first) {
  return extent_of(first, first ? Access::count(xs) * element_size_of(xs) : 0, false);
}
template <Container Xs> Extent elements_of(const Xs& xs) { return extent_like(xs, Access::place(xs)); }

template <Container Result> Move filling(const Result& fresh, const Extent& from, std::size_t element_size) {
  return {from, elements_of(fresh), element_size, is_of_floats<Result>, Access::storage(fresh).owner};
}

/// `Device::Transpose` adds the result's shadow to the argument's.
template <class Device, Container Result> class DeviceRecord final : public RuleRecord {
public:
  template <Container Xs, class... Others>
  DeviceRecord(void* const* shadows, const Xs& xs, Others&... others)
      : result_(Device::forward(xs, others...)), transpose_(xs, others...),
        d_argument_(extent_like(xs, load_if<void*>(Device::shadow_to_add_to(shadows, xs, others...)))) {
    const Storage zeros{result_.layout(), zeros_on_device(elements_of(result_).bytes)};
    d_result_ = container_over<Result>(zeros, writable<ItemOf<Result>>(zeros), width_of(result_));
  }

  std::tuple<void*, void*, void*> pointers() { return {&result_, &d_result_, static_cast<RuleRecord*>(this)}; }

  void transpose() override {
    transpose_({elements_of(d_result_), d_argument_, transpose_.element_size, is_of_floats<Result>, nullptr});
    clear_on_device(elements_of(d_result_).data(), elements_of(d_result_).bytes);
  }

private:
  Result result_, d_result_;
  typename Device::Transpose transpose_;
  Extent d_argument_;
};

template <class Device> struct DeviceRule {
  static void* shadow_to_add_to(void* const* shadows, const auto&... /*arguments*/) { return shadows[0]; }

  template <PlainReals Xs, class... Others>
  static auto record(Tape& tape, void* const* shadows, const Xs& xs, Others&... others)
    requires requires { Device::forward(xs, others...); }
  {
    using Result = decltype(Device::forward(xs, others...));
    return tape.make<DeviceRecord<Device, Result>>(shadows, xs, others...).pointers();
  }
};

template <Edges edges> struct OnDevice<RollWith<edges>> : DeviceRule<OnDevice<RollWith<edges>>> {
  template <PlainElements Xs> static Xs forward(const Xs& xs, std::ptrdiff_t shift) {
    if (!is_on_device(elements_of(xs))) return rolled(xs, shift, edges);
    return rolled_by(xs, shift, [&](std::ptrdiff_t shortest) {
      auto moved = fresh_container<Xs>(xs.layout(), width_of(xs));
      await_edges();
      move_along(route_between(xs.layout(), xs.layout(), shortest),
                 filling(moved, elements_of(xs), element_size_of(xs)));
      return moved;
    });
  }

  struct Transpose {
    Layout layout;
    std::ptrdiff_t shift;
    std::size_t element_size;

    Transpose(const auto& xs, std::ptrdiff_t shift)
        : layout(xs.layout()), shift(shortest_shift(shift, xs.size())), element_size(element_size_of(xs)) {}
    void operator()(const Move& move) const { move_along(route_between(layout, layout, -shift), move); }
  };
};

template <> struct OnDevice<Take> : DeviceRule<OnDevice<Take>> {
  template <PlainElements Xs, class Group>
    requires(!Vector<Group>)
  static Taken<Xs, Group> forward(const Xs& xs, const Sharded<Group>& indices, std::size_t /*width*/ = 0) {
    if (!is_on_device(elements_of(xs))) return shardgrad::take(xs, indices);
    CollectiveCall call("take");
    compare_indices(call.compare_sequence(xs), indices);
    const auto lookup = lookup_for(indices, xs.layout(), Purpose::take);
    auto taken = fresh_container<Taken<Xs, Group>>(indices.layout(),
                                                   is_instance<Xs, Rows> ? width_of(xs) * indices_in<Group> : 1);
    take_by(*lookup, filling(taken, elements_of(xs), element_size_of(xs)));
    return taken;
  }

  struct Transpose {
    std::shared_ptr<const Lookup> lookup;
    std::size_t element_size;

    Transpose(const auto& xs, const auto& indices, std::size_t /*width*/ = 0)
        : lookup(lookup_for(indices, xs.layout(), Purpose::sum)), element_size(element_size_of(xs)) {}
    void operator()(const Move& move) const { sum_by(*lookup, move); }
  };
};

template <> struct OnDevice<ScatterAdd> : DeviceRule<OnDevice<ScatterAdd>> {
  /// The values lie beside their indices.
  template <PlainReals Values, class Group>
    requires(!Vector<Group>)
  static Scattered<Values, Group> forward(const Values& values, const Sharded<Group>& indices, const Layout& layout) {
    CollectiveCall call("scatter_add");
    compare_indices(call.compare("the size or layout of the result", layout).compare_sequence(values), indices);
    if (is_instance<Values, Rows> && width_of(values) % indices_in<Group> != 0)
      throw_ragged_rows(width_of(values), indices_in<Group>);
    const auto lookup = lookup_for(indices, layout, Purpose::sum);
    auto sums = fresh_container<Scattered<Values, Group>>(
        layout, is_instance<Values, Rows> ? width_of(values) / indices_in<Group> : 1);
    sum_by(*lookup, filling(sums, elements_of(values), element_size_of(sums)));
    return sums;
  }

  struct Transpose {
    std::shared_ptr<const Lookup> lookup;
    std::size_t element_size;

    template <class Group>
    Transpose(const auto& values, const Sharded<Group>& indices, const Layout& layout)
        : lookup(lookup_for(indices, layout, Purpose::take)),
          element_size(element_size_of(values) / indices_in<Group>) {}
    void operator()(const Move& move) const { take_by(*lookup, move); }
  };
};

/// Forward mode makes one of these for every operand of a primitive, and so between any two stages.
template <> struct OnDevice<WholeTangent> : DeviceRule<OnDevice<WholeTangent>> {
  template <PlainReals Xs> static Xs forward(const Xs& xs, char& shadow) {
    const Extent tangents = extent_like(xs, WholeTangent::is_data(xs, shadow) ? nullptr : load<void*>(&shadow));
    if (!is_on_device(tangents)) return WholeTangent::forward(xs, shadow);
    auto whole = fresh_container<Xs>(xs.layout(), width_of(xs));
    move_along(in_place(Access::count(xs)), filling(whole, tangents, element_size_of(xs)));
    return whole;
  }

  static void* shadow_to_add_to(void* const* shadows, const auto& xs, const char& shadow) {
    return WholeTangent::is_data(xs, shadow) ? nullptr : shadows[1];
  }

  struct Transpose {
    std::size_t count, element_size;

    Transpose(const auto& xs, const char& /*shadow*/) : count(Access::count(xs)), element_size(element_size_of(xs)) {}
    void operator()(const Move& move) const { move_along(in_place(count), move); }
  };

private:
  static Route in_place(std::size_t count) { return {{{0, 0, count}}, {{0, 0, count}}}; }
};

} // namespace shardgrad::detail
