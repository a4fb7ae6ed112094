// The primitives for `take` and `scatter_add`. Backward, each is the other.
#pragma once

#include <shardgrad/ad/collectives.h>
#include <shardgrad/ops/indexed.h>

namespace shardgrad::detail {

/// Backward, the cotangents of each element's copies are added up for its owner.
class Take : public LinearRule {
public:
  static auto forward(const auto& xs, const auto& indices, std::size_t /*width*/ = 0) {
    return shardgrad::take(xs, indices);
  }

  template <Container Xs>
  Take(const Xs& xs, const auto& indices, std::size_t /*width*/ = 0)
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
          *lookup_, width_, false, [terms](double& sum, std::size_t item) { sum += streamed(terms, item); },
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

using TakeGroups = Take;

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
                                if (d_values) streamed(d_values, item) += cotangent;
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

using ScatterAddGroups = ScatterAdd;

} // namespace shardgrad::detail
