// A call of a generated `f_vjp`, whose reverse sweep runs later, and any number of times.
#pragma once

#include <shardgrad/ad/call.h>
#include <shardgrad/ad/results.h>
#include <shardgrad/ad/state.h>

namespace shardgrad::detail {

/// What `f_vjp_result` owns.
class Recording {
public:
  /// Of the call and its arguments, or 0 if it ran on one rank alone.
  std::uint64_t digest = 0;
  CallBase* call = nullptr;
  /// The shadow of each parameter, by its position. Null for data.
  std::vector<void*> cotangents;
};

template <class R> class Pullback : public Recording, public Call<R> {
  using Value = std::remove_cvref_t<decltype(value_of(std::declval<R>()))>;

public:
  using Call<R>::Call;

  /// Makes a call, which `owner` keeps.
  [[gnu::noinline]] static Pullback& start(std::shared_ptr<Recording>& owner, ReverseSweep sweep);

  /// A copy of an argument, for the reverse sweep to read.
  template <class X> [[gnu::noinline]] const X& keep(const X& x);

  /// The argument for a parameter of type `Param`, or a copy that owns the elements which it only borrows.
  template <class Param, class X> X& owning(X& x) {
    using T = std::remove_const_t<X>;
    if constexpr ((std::is_const_v<X> || !std::is_reference_v<Param>) && (Container<T> || holds_reals<T>()) &&
                  !std::is_polymorphic_v<T>) {
      const auto borrows = [](const auto& xs) { return !Access::storage(xs).owner && xs.size() > 0; };
      bool borrows_any = false;
      for_each_container(x, [&](const auto& xs) { borrows_any |= borrows(xs); });
      if constexpr (std::is_copy_constructible_v<T>) {
        if (!borrows_any) return x;
        T& copy = this->tape().template make<T>(x);
        for_each_container(copy, [&]<class Xs>(const Xs& xs) {
          if (borrows(xs)) const_cast<Xs&>(xs) = with_own_elements(xs);
        });
        return copy;
      }
    }
    return x;
  }

  /// Makes the shadow of the parameter at `position`, which is zero between runs.
  template <class X> [[gnu::noinline]] Argument own_shadow(int position, const X& x);
  template <class D> D& cotangent(std::size_t position) { return *as<D>(cotangents[position]); }
  /// Returns that shadow's value, and clears it.
  template <class D> [[gnu::noinline]] D take_cotangent(std::size_t position);

  [[gnu::noinline]] void end_forward_sweep();
  [[gnu::noinline]] void pull_back(const Value& d_value);

private:
  Value shape_{};
  bool is_running_ = false;
};

template <class R> Pullback<R>& Pullback<R>::start(std::shared_ptr<Recording>& owner, ReverseSweep sweep) {
  const auto made = std::make_shared<Pullback>(sweep);
  made->tape().outlives_arguments = true;
  made->call = made.get();
  owner = made;
  return *made;
}

template <class R> template <class X> const X& Pullback<R>::keep(const X& x) {
  require_whole_object(x);
  return this->copy_on_tape(x);
}

template <class R> template <class X> Argument Pullback<R>::own_shadow(int position, const X& x) {
  auto& d = this->tape().template make<Owned<X>>(blank_gradient<Owned<X>>(x));
  const auto index = static_cast<std::size_t>(position);
  if (cotangents.size() <= index) cotangents.resize(index + 1);
  cotangents[index] = std::addressof(d);
  return this->shadow(position, x, d);
}

template <class R> template <class D> D Pullback<R>::take_cotangent(std::size_t position) {
  D& shadow = cotangent<D>(position);
  D gradient = owned_reals(shadow);
  for_each_gradient_real([](auto& real) { real = 0; }, shadow);
  return gradient;
}

template <class R> void Pullback<R>::end_forward_sweep() {
  shape_like(shape_, value_of(this->result()));
  count_saved_bytes(this->tape().bytes_used());
}

template <class R> void Pullback<R>::pull_back(const Value& d_value) {
  std::vector<double> flattened;
  std::span<const double> seeds;
  if constexpr (std::is_same_v<Value, std::vector<double>>) {
    if (d_value.size() != shape_.size()) throw_other_shape();
    seeds = d_value;
  } else {
    append_seeds(flattened, shape_, d_value);
    seeds = flattened;
  }
  if (std::exchange(is_running_, true))
    throw_invalid_call("an earlier pullback of this call threw, so it cannot run again");
  this->run_reverse_sweep(seeds);
  is_running_ = false;
}

} // namespace shardgrad::detail
