// What forward mode needs beyond the reverse sweep.
#pragma once

#include <shardgrad/ad/call.h>
#include <shardgrad/ad/collectives.h>

namespace shardgrad::detail {

/// Makes a whole value of the shadow of `x`, which has only its reals and pointers. Data is given as its own shadow.
class WholeTangent {
public:
  template <class T> using Whole = std::conditional_t<Container<T>, T, Owned<T>>;

  template <class T> static Whole<T> forward(const T& x, char& shadow) {
    Whole<T> tangent{};
    shape_like(tangent, x);
    if constexpr (std::is_floating_point_v<T>) {
      if (!is_data(x, shadow)) tangent = *as<T>(&shadow);
    } else {
      std::vector<double> reals;
      auto collect = [&](const auto*, std::size_t count, const auto* run) {
        if (run) reals.insert(reals.end(), fetch(run), run + count);
        else reals.resize(reals.size() + count);
      };
      for_each_run(x, is_data(x, shadow) ? nullptr : &shadow, collect);
      assign_reals(tangent, reals);
    }
    return tangent;
  }

  /// The shadow's own shadow has the shape of `x` too.
  template <class F, class T>
  static void visit_shadows(F& visit, void* const* shadows, const T& x, const char& shadow) {
    for_each_run(x, is_data(x, shadow) ? nullptr : shadows[1], visit);
  }

  WholeTangent(const auto& /*x*/, const char& /*shadow*/) {}
  static void backward(const auto& d_result, Sink& sink) { sink.add(d_result); }

  static bool is_data(const auto& x, const char& shadow) { return address_of(x) == &shadow; }
};

/// Moves a value onto the tape.
struct Keep : LinearRule {
  static auto forward(const auto& x) { return x; }

  explicit Keep(const auto& /*x*/) {}
  static void backward(const auto& d_result, Sink& sink) { sink.add(d_result); }
};

/// A call of an entry point that computes its result's tangent too. Its reverse sweep, if any, starts from that
/// tangent.
template <class R> class TangentCall : public Call<R> {
public:
  using Call<R>::Call;

  void* value_place() { return &value_; }
  R& value() { return *value_.result; }

  /// A copy of the caller's tangent, checked against the shape of `x`, and on its layout.
  template <class X, class T> [[gnu::noinline]] const X& tangent(const X& x, const T& given) {
    auto& copy = this->tape().template make<Owned<X>>(blank_gradient<Owned<X>>(x));
    shape_gradient(copy, x);
    copy_reals(copy, given);
    for_each_key_real([](auto& key) { key = 0; }, copy); // nothing looks them up again
    return passed_for(this->tape(), x, copy);
  }

private:
  std::span<const double> no_seeds_;
  Outcome<R> value_{{}, &no_seeds_};
};

} // namespace shardgrad::detail
