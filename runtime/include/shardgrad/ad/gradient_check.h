// What a generated `f_check_grad` runs.
#pragma once

#include <shardgrad/ad/call.h>
#include <shardgrad/support/function_ref.h>

namespace shardgrad::detail {

/// An argument for a parameter of type Param, which leaves `x` fit to be passed again.
template <class Param, class T> decltype(auto) reusable_argument(T& x) {
  using Plain = std::remove_cvref_t<Param>;
  if constexpr (std::is_lvalue_reference_v<Param> && std::is_same_v<Plain, std::remove_cv_t<T>>) return (x);
  else return Plain(x);
}

template <class X> using Varied = std::conditional_t<HoldsViews<X>, X, Owned<X>>;

/// Moves copies of a function's differentiable arguments along random directions.
class FiniteDifferences {
public:
  FiniteDifferences();
  ~FiniteDifferences();

  /// Returns a copy of `x`, which `compare` will move. `derivative` must last until then.
  template <class X, class D> [[gnu::noinline]] Varied<X>& vary(const X& x, const D& derivative, bool is_local);

  /// The arguments are those copies, and the data.
  template <class R, class... Params, class... X>
  [[gnu::noinline]] GradientCheck compare(bool is_collective, R (*function)(Params...), X&... arguments) const {
    const auto value = [&] { return value_of(call_with(function, arguments...)); };
    return compare_with(value, std::is_same_v<decltype(value()), float>, is_collective);
  }

private:
  struct Run {
    void* reals;
    const void* derivatives;
    std::size_t count;
    bool of_floats, is_sharded;
  };

  template <class X, class D> void add(X& copy, const D& derivative, bool is_sharded) {
    if constexpr (std::is_floating_point_v<D>) add_real(&copy, &derivative, std::is_same_v<D, float>, is_sharded);
    if constexpr (Container<D> && holds_reals<D>()) copy = with_own_elements(copy);
    for_each_parameter_part(
        [&](const auto& part, const auto& d) { add(writable(part), d, is_sharded || Container<D>); }, copy, derivative);
  }
  void add_real(void* real, const void* derivative, bool is_float, bool is_sharded);
  GradientCheck compare_with(FunctionRef<double()> function, bool returns_float, bool is_collective) const;
  void for_each_entry(std::size_t direction, auto visit) const;

  Tape::Handle tape_ = Tape::acquire(); // owns the copies
  std::vector<Run> runs_;
  std::vector<double> originals_;
};

template <class X, class D> Varied<X>& FiniteDifferences::vary(const X& x, const D& derivative, bool is_local) {
  Varied<X>* copy = nullptr;
  if constexpr (HoldsViews<X>) copy = std::addressof(passed_for(*tape_, x, owner_on(*tape_, x)));
  else copy = std::addressof(owner_on(*tape_, x));
  add(*copy, derivative, is_local);
  return *copy;
}

} // namespace shardgrad::detail
