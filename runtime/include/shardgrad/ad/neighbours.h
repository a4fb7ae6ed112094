// The primitives in which elements need other elements. Backward, each runs its exchange the other way.
#pragma once

#include <shardgrad/ad/collectives.h>
#include <shardgrad/data/roll.h>
#include <shardgrad/ops/indexed.h>

namespace shardgrad::detail {

/// Adds the reals of `term` to those of something of its shape, which may be a bare shadow.
template <class T> void add_cotangent(T* shadow, const T& term) {
  if constexpr (std::is_floating_point_v<T>) *shadow += term;
  else for_each_real(term, shadow, [](auto real, auto& total) { total += real; });
}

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

/// Backward, the cotangents of each element's copies are added up for its owner.
class Take : public LinearRule {
public:
  static auto forward(const auto& xs, const auto& indices) { return shardgrad::take(xs, indices); }

  template <Container Xs>
  Take(const Xs& xs, const auto& indices)
      : lookup_(lookup_for(indices, xs.layout(), Purpose::sum)), width_(width_of(xs)), count_(TraitsOf<Xs>::extent(xs)),
        add_up_([](const Take& self, const void* d_result, Sink& sink) {
          using Result = Taken<Xs, typename std::remove_cvref_t<decltype(indices)>::value_type>;
          self.add_up(FlatItems<ItemOf<Xs>>(as<const Result>(d_result)->local()).data(), sink);
        }) {
    if constexpr (!ArrayOfReals<Xs>)
      for (const auto& item : xs.local()) reals_.push_back(count_reals(item));
  }

  void backward(const auto& d_result, Sink& sink) const { add_up_(*this, &d_result, sink); }

private:
  template <std::floating_point Real> void add_up(const Real* terms, Sink& sink) const {
    const auto add_up_in = [&]<class Total>(Total* totals) {
      for_each_sum<double>(
          *lookup_, width_, false, [terms](double& sum, std::size_t item) { sum += terms[item]; },
          [totals](std::size_t item, double sum) {
            if (totals) totals[item] += static_cast<Total>(sum);
          });
    };
    if (std::is_same_v<Real, double> || in_body() || !reproducible()) return add_up_in(sink.next_array<Real>(count_));
    std::vector<double> totals(count_); // The terms arrive one by one, and floats would soon lose them.
    add_up_in(totals.data());
    sink.add(totals);
  }

  template <class T> void add_up(const T* terms, Sink& sink) const {
    const auto add = [](std::optional<T>& sum, const T& term) {
      if (sum) add_cotangent(&*sum, term);
      else sum = term;
    };
    std::vector<std::optional<T>> totals(count_);
    for_each_sum<std::optional<T>>(
        *lookup_, width_, false, [&](std::optional<T>& sum, std::size_t item) { add(sum, terms[item]); },
        [&](std::size_t item, const std::optional<T>& sum) { add(totals[item], *sum); });
    for (std::size_t item = 0; item < count_; ++item) totals[item] ? sink.add(*totals[item]) : sink.skip(reals_[item]);
  }

  std::shared_ptr<const Lookup> lookup_;
  std::size_t width_, count_;
  std::vector<std::size_t> reals_; // in each item, unless it is one
  void (*add_up_)(const Take&, const void* d_result, Sink&);
};

/// Backward, each term takes the cotangent of its sum. The values lie beside their indices.
class ScatterAdd : public LinearRule {
public:
  static auto forward(const auto& values, const auto& indices, const Layout& layout) {
    return shardgrad::scatter_add(layout, indices, values);
  }

  template <Container Values>
  ScatterAdd(const Values& /*values*/, const auto& indices, const Layout& layout)
      : lookup_(lookup_for(indices, layout, Purpose::take)), is_flat_(ArrayOfReals<Values>) {}

  template <Container Xs> void backward(const Xs& d_result, Sink& sink) const {
    using T = ItemOf<Xs>;
    const std::size_t width = width_of(d_result), count = lookup_->places.size() * width;
    if constexpr (std::is_floating_point_v<T>) {
      if (is_flat_)
        return for_each_taken(*lookup_, Access::data(d_result), width,
                              [d_values = sink.next_array<T>(count)](std::size_t item, T cotangent) {
                                if (d_values) d_values[item] += cotangent;
                              });
    }
    const Sharded<T> taken = local_array<T>(count);
    for_each_taken(*lookup_, Access::data(d_result), width,
                   [items = unshared_data(taken)](std::size_t item, const T& cotangent) { items[item] = cotangent; });
    sink.add(taken);
  }

private:
  std::shared_ptr<const Lookup> lookup_;
  bool is_flat_;
};

} // namespace shardgrad::detail
