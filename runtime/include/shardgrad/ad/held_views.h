// A parameter with Eigen's Maps or Refs among its parts. Its gradient has plain matrices in their place, and so another
// layout. Generated code gets a stand-in: a copy of the argument whose views are of those matrices.
#pragma once

#include <shardgrad/ad/parameters.h>

namespace shardgrad::detail {

/// Whether `test` holds for one of its views.
template <class T> bool any_view([[maybe_unused]] const T& x, [[maybe_unused]] const auto& test) {
  bool found = false;
  if constexpr (MatrixView<T>) found = test(x);
  else if constexpr (HoldsViews<T>) for_each_active_part([&](const auto& part) { found |= any_view(part, test); }, x);
  return found;
}

/// Turns a copy of an argument into a stand-in for `owner`.
template <class X> void stand_in(X& copy, const Owned<X>& owner) {
  if constexpr (MatrixView<X>) {
    std::destroy_at(std::addressof(copy));
    ::new (address_of(copy)) X(Owning<X>::view(owner));
  } else if constexpr (HoldsViews<X>) {
    for_each_active_part([](const auto& part, const auto& from) { stand_in(writable(part), from); }, copy, owner);
  } else {
    clear_reals_of_copy(copy, owner);
    copy_reals(copy, owner);
  }
}

/// Moves to `owner` the cotangents that its stand-in holds itself.
template <class X> void hand_back([[maybe_unused]] const X& shadow, [[maybe_unused]] const Owned<X>& owner) {
  if constexpr (HoldsViews<X>)
    for_each_active_part([](const auto& part, const auto& to) { hand_back(part, to); }, shadow, owner);
  else if constexpr (!MatrixView<X>)
    for_each_real(shadow, address_of(writable(owner)),
                  [](auto& real, auto& total) { total += std::exchange(real, 0); });
}

} // namespace shardgrad::detail
