// Primitives: runtime functions that know their own transpose. A rule has `forward(arguments...)`, and a constructor
// from the same arguments that keeps what its `backward(d_result, sink)` needs. That adds each argument's cotangent
// to the sink, in order. If it has `is_identity(arguments...)` and that holds, the first argument stands for the
// result. If it has `record(tape, shadow, arguments...)`, that does all of `record_rule`'s work.
// It may have `note(tape, result, arguments...)`, to tell later stages something.
#pragma once

#include <shardgrad/ad/journal.h>
#include <shardgrad/ad/reals.h>
#include <shardgrad/ad/tape.h>

#include <array>

namespace shardgrad::detail {

/// Consecutive reals of a shadow. Null for data.
struct ShadowRun {
  void* first;
  std::size_t count;
  bool of_floats;
};

/// Adds reals, one after another, to the shadows of a primitive's arguments.
class Sink {
public:
  explicit Sink(std::span<const ShadowRun> runs) : runs_(runs) {}

  template <class T> void add(const T& cotangent) {
    auto each = [&](const auto* reals, std::size_t count, auto*) { add_reals(fetch(reals), count); };
    for_each_run(cotangent, nullptr, each);
  }
  void skip(std::size_t count) { add_reals(static_cast<const double*>(nullptr), count); }
  /// Passes over the reals of a container of them, and returns their shadow to add to. Null if it has none.
  template <class Real> Real* next_array(std::size_t count) { return count == 0 ? nullptr : as<Real>(next_run()); }
  void skip_all() { runs_ = {}; }
  /// Throws std::length_error unless every real has had its cotangent.
  void finish() const;

private:
  void* next_run();
  void add_reals(const double* reals, std::size_t count);
  void add_reals(const float* reals, std::size_t count);
  template <class Real> void add_any(const Real* reals, std::size_t count);

  std::span<const ShadowRun> runs_;
  std::size_t done_ = 0; // of the first run
};

/// Takes a real, and gives what is to replace it.
using RealVisitor = FunctionRef<double(double)>;
template <class Real> void visit_real(RealVisitor visit, Real& real) {
  real = static_cast<Real>(visit(static_cast<double>(real)));
}
/// Collective: replaces each real that `traverse` visits with its sum over the ranks. Only if `counts` does this one
/// add.
void add_over_ranks(FunctionRef<void(RealVisitor)> traverse, bool counts = true);

struct RuleRecord {
  virtual void transpose() = 0;

protected:
  ~RuleRecord() = default;
};

inline void transpose_rule(void* record) {
  if (record) as<RuleRecord>(record)->transpose();
}

/// What takes a rule's place while the derivatives of containers may stay on a GPU, for the arguments that its
/// `forward` and `record` accept. <shardgrad/ad/device_rules.h> has these.
template <class Rule> struct OnDevice {};

/// A rule with effects names a stream of the journal, so that it runs only once in a checkpointed loop.
template <class Rule, class... Args> auto run_rule([[maybe_unused]] Tape& tape, Args&... arguments) {
  if constexpr (requires { requires Rule::stream != 0; })
    return recall_result(tape, Rule::stream, [&] { return Rule::forward(arguments...); });
  else return Rule::forward(arguments...);
}

template <class Rule>
void note_rule([[maybe_unused]] Tape& tape, [[maybe_unused]] const auto&... result_and_arguments) {
  if constexpr (requires { Rule::note(tape, result_and_arguments...); }) Rule::note(tape, result_and_arguments...);
}

template <class Rule, class Result> class RecordOf final : public RuleRecord {
public:
  template <class... Args>
  RecordOf(Tape& tape, std::span<const ShadowRun> runs, Args&... arguments)
      : is_in_shares_(tape.own_cotangents != nullptr), runs_(runs), rule_(arguments...),
        result_(run_rule<Rule>(tape, arguments...)) {
    shape_like(d_result_, result_);
    note_rule<Rule>(tape, result_, arguments...);
  }

  std::tuple<void*, void*, void*> pointers() { return {&result_, &d_result_, static_cast<RuleRecord*>(this)}; }

  void transpose() override {
    if constexpr (requires { Rule::replicates; })
      if (is_in_shares_)
        add_over_ranks([&](RealVisitor visit) {
          for_each_real(d_result_, &d_result_, [&](auto& real, auto&) { visit_real(visit, real); });
        });
    Sink sink(runs_);
    rule_.backward(std::as_const(d_result_), sink);
    sink.finish();
    for_each_real(d_result_, &d_result_, [](auto& real, auto&) { real = 0; });
  }

private:
  bool is_in_shares_;
  std::span<const ShadowRun> runs_;
  Rule rule_;
  Result result_, d_result_{};
};

template <class... Args, class F> auto with_arguments(void* const* pointers, F use) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return use(*as<Args>(pointers[I])...);
  }(std::index_sequence_for<Args...>());
}

/// For arguments that have no derivative.
template <class Rule, class... Args>
[[gnu::noinline]] void* apply_rule(Tape& tape, const std::array<void*, sizeof...(Args)>& pointers) {
  return with_arguments<Args...>(pointers.data(), [&](Args&... arguments) -> void* {
    if constexpr (requires { Rule::is_identity(arguments...); })
      if (Rule::is_identity(arguments...)) return pointers[0];
    using Result = decltype(Rule::forward(arguments...));
    if constexpr (requires { OnDevice<Rule>::forward(arguments...); })
      if (tape.has_shadows_on_device) return &tape.make<Result>(OnDevice<Rule>::forward(arguments...));
    Result& result = tape.make<Result>(run_rule<Rule>(tape, arguments...));
    note_rule<Rule>(tape, result, arguments...);
    return &result;
  });
}

/// Takes the arguments and then their shadows. Returns the result, its shadow, and what `transpose_rule` takes.
template <class Rule, class... Args>
[[gnu::noinline]] std::tuple<void*, void*, void*> record_rule(Tape& tape,
                                                              const std::array<void*, 2 * sizeof...(Args)>& pointers) {
  return with_arguments<Args...>(pointers.data(), [&](Args&... arguments) -> std::tuple<void*, void*, void*> {
    void* const* shadows = pointers.data() + sizeof...(Args);
    // Generated code counts on a result's shadow, so a container that holds data at this point gets a fresh one.
    if constexpr (requires { Rule::is_identity(arguments...); })
      if (Rule::is_identity(arguments...) && has_whole_shadow(std::get<0>(std::tie(arguments...)), shadows[0]))
        return {pointers[0], shadows[0], nullptr};
    if constexpr (requires { OnDevice<Rule>::record(tape, shadows, arguments...); })
      if (tape.has_shadows_on_device) return OnDevice<Rule>::record(tape, shadows, arguments...);
    if constexpr (requires { Rule::record(tape, shadows[0], arguments...); })
      return Rule::record(tape, shadows[0], arguments...);
    const auto for_all_runs = [&](auto visit) {
      if constexpr (requires { Rule::is_differentiable(0); }) {
        std::size_t k = 0;
        ((Rule::is_differentiable(k) ? for_each_run(arguments, shadows[k], visit) : void(), ++k), ...);
      } else {
        Rule::visit_shadows(visit, shadows, arguments...);
      }
    };
    std::size_t count = 0;
    for_all_runs([&](const auto*, std::size_t, auto*) { ++count; });
    ShadowRun* const runs = as<ShadowRun>(tape.reserve(count, sizeof(ShadowRun)));
    for_all_runs([next = runs]<class Real>(const Real*, std::size_t length, Real* shadow) mutable {
      *next++ = {shadow, length, std::is_same_v<Real, float>};
    });
    return tape.make<RecordOf<Rule, decltype(Rule::forward(arguments...))>>(tape, std::span(runs, count), arguments...)
        .pointers();
  });
}

} // namespace shardgrad::detail
