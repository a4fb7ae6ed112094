// The primitives that move values between ranks. A replicated cotangent is complete on every rank, so only moving
// shards needs to communicate backward. If the ranks have only shares of it, those are added first.
#pragma once

#include <shardgrad/ad/rules.h>
#include <shardgrad/data/gather.h>
#include <shardgrad/data/reshard.h>
#include <shardgrad/ops/sum.h>

namespace shardgrad::detail {

/// Only the first argument has a derivative.
struct LinearRule {
  static constexpr bool is_differentiable(std::size_t k) { return k == 0; }
};

struct ReplicatingRule : LinearRule {
  static constexpr bool replicates = true;
};

/// Backward, the cotangent moves to where the elements came from.
class Realign : public LinearRule {
public:
  static bool is_identity(const auto& xs, const Layout& layout) { return xs.layout() == layout; }
  /// A rank with no elements skips the record of an identity. So the others, too, must keep the layout of `xs`: an
  /// equal one may have another fingerprint.
  template <class Xs> static Xs forward(const Xs& xs, const Layout& layout) {
    return is_identity(xs, layout) ? xs : shardgrad::reshard(xs, layout);
  }

  Realign(const auto& xs, const Layout& /*layout*/) : from_(xs.layout()) {}
  void backward(const auto& d_result, Sink& sink) const { sink.add(forward(d_result, from_)); }

private:
  Layout from_;
};

/// Backward, each rank takes its own slice.
class Gather : public ReplicatingRule {
public:
  static auto forward(const auto& xs) { return shardgrad::gather(xs); }

  explicit Gather(const auto& xs) : first_(xs.offset() * width_of(xs)), count_(xs.local().size()) {}
  void backward(const auto& d_result, Sink& sink) const {
    for (std::size_t i = 0; i < count_; ++i) sink.add(d_result[first_ + i]);
  }

private:
  std::size_t first_, count_;
};

/// Backward, each term gets the whole cotangent.
class Sum : public ReplicatingRule {
public:
  static auto forward(const auto& xs) { return shardgrad::sum(xs); }

  explicit Sum(const auto& xs) : count_(xs.local().size()) {}
  void backward(const auto& d_result, Sink& sink) const {
    for (std::size_t i = 0; i < count_; ++i) sink.add(d_result);
  }

private:
  std::size_t count_;
};

/// No elements give what the type starts as, whose tangent is zero.
struct SumOfTangents : Sum {
  using Sum::Sum;

  static auto forward(const auto& xs) {
    auto total = Sum::forward(xs);
    if (xs.size() == 0) total = zero_sum<decltype(total)>();
    return total;
  }
};

/// Backward, a task's cotangent is used only where the task ran. Elsewhere its slot was never filled.
class ShareResults : public ReplicatingRule {
public:
  static auto forward(const auto& slots, const TaskPlan& plan) {
    return share_results(plan, slots.size(), slots.local().data());
  }

  ShareResults(const auto& /*slots*/, TaskPlan plan) : plan_(std::move(plan)) {}
  template <class U> void backward(const std::vector<U>& d_result, Sink& sink) const {
    const std::size_t unfilled = count_reals(U());
    std::size_t next = 0;
    for (const std::size_t task : plan_.mine()) {
      sink.skip((task - next) * unfilled);
      sink.add(d_result[task]);
      next = task + 1;
    }
    sink.skip((d_result.size() - next) * unfilled);
  }

private:
  TaskPlan plan_;
};

} // namespace shardgrad::detail
