// The primitive for `roll`. Backward, the edges go the other way.
#pragma once

#include <shardgrad/ad/collectives.h>
#include <shardgrad/data/roll.h>

namespace shardgrad::detail {

/// Whether a rolled container's shadow may be a view of its argument's. A reproducible gradient needs the same order of
/// additions wherever the edges are, and a kernel's threads would add to the same reals at once.
inline bool may_share_shadow(const Tape& tape, const Layout& layout) {
  return !partition_of(layout).rank_local && !tape.known && !reproducible();
}

/// For elements that are sent as their bytes. If the result is a view of the argument, so is its shadow. Adjoints then
/// add straight to the argument's shadow, and only what fell in the margins is left to hand back.
template <Container Xs> class RollRecord final : public RuleRecord {
  using T = ItemOf<Xs>;

public:
  RollRecord(Tape& tape, void* shadow, const Xs& xs, std::ptrdiff_t shift, Edges edges)
      : result_(rolled(xs, shift, edges)), d_xs_(load_if<T*>(shadow)), shift_(shortest_shift(shift, xs.size())) {
    if (d_xs_ && fits_in_margins(xs, shift_) && may_share_shadow(tape, xs.layout())) {
      d_result_ = container_over<Xs>({xs.layout(), nullptr}, d_xs_ - shift_ * width(), width_of(xs));
      tape.shadow_reach = std::max(tape.shadow_reach, magnitude_of(shift_));
    } else {
      shape_like(d_result_, result_);
    }
  }

  std::tuple<void*, void*, void*> pointers() { return {&result_, &d_result_, static_cast<RuleRecord*>(this)}; }

  void transpose() override {
    T* const d_result = const_cast<T*>(Access::data(d_result_));
    const auto width = static_cast<std::size_t>(this->width());
    const auto add = [&, d_xs = fetch(d_xs_)](std::size_t first, std::size_t count, const T* terms) {
      for (std::size_t k = 0; d_xs && k < count * width; ++k) add_cotangent(d_xs + first * width + k, terms[k]);
    };
    const auto clear = [&](std::size_t first, std::size_t count) {
      for (T& item : std::span(d_result + first * width, count * width))
        if constexpr (std::is_floating_point_v<T>) item = 0;
        else for_each_real(item, &item, [](auto& real, auto&) { real = 0; });
    };
    exchange(
        route_between(d_result_.layout(), d_result_.layout(), -shift_),
        [&](std::size_t first, std::size_t count, Bytes& out) {
          encode_each(out, d_result + first * width, count * width);
          clear(first, count);
        },
        [&](std::size_t first, std::size_t count, Reader& in) {
          add(first, count, as<const T>(in.take(count * width * sizeof(T)).data()));
        },
        [&](const Transfer& from, const Transfer& to) {
          if (d_xs_ && d_result + from.first * width == d_xs_ + to.first * width) return;
          add(to.first, to.count, d_result + from.first * width);
          clear(from.first, from.count);
        });
  }

private:
  std::ptrdiff_t width() const { return static_cast<std::ptrdiff_t>(width_of(result_)); }

  Xs result_, d_result_;
  T* d_xs_;
  std::ptrdiff_t shift_;
};

template <Edges edges> class RollWith : public LinearRule {
public:
  static auto forward(const auto& xs, std::ptrdiff_t shift) { return rolled(xs, shift, edges); }

  template <Container Xs>
    requires Bitwise<ItemOf<Xs>>
  static auto record(Tape& tape, void* shadow, const Xs& xs, std::ptrdiff_t shift) {
    return tape.make<RollRecord<Xs>>(tape, shadow, xs, shift, edges).pointers();
  }

  RollWith(const auto& xs, std::ptrdiff_t shift) : shift_(shortest_shift(shift, xs.size())) {}
  void backward(const auto& d_result, Sink& sink) const { sink.add(shardgrad::roll(d_result, -shift_)); }

private:
  std::ptrdiff_t shift_;
};

using Roll = RollWith<Edges::arrive_now>;
/// Where a stage is the first to read the result.
using RollForStage = RollWith<Edges::arrive_later>;

} // namespace shardgrad::detail
