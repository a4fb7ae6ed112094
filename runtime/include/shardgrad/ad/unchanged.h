// A function may reach a differentiable argument in a second way, as data or through a global. What it writes there
// would pass for the argument itself, or be missed by a copy of it.
#pragma once

#include <shardgrad/ad/parameters.h>
#include <shardgrad/support/hash.h>

namespace shardgrad::detail {

/// Adds the reals that the caller can see. Of a function's own copy of its argument, those are only what it views.
template <bool is_own_copy, class T> void add_reals([[maybe_unused]] Hash& hash, [[maybe_unused]] const T& x) {
  if constexpr (Container<T> || (is_own_copy && !View<T> && !HoldsViews<T>)) return;
  else if constexpr (std::is_floating_point_v<T>) hash.add(std::bit_cast<std::uint64_t>(static_cast<double>(x)));
  else if constexpr (ArrayOfReals<T>)
    for_each_span([&](const auto* reals, std::size_t count) { hash.add_bytes(reals, count * sizeof *reals); }, x);
  else for_each_parameter_part([&](const auto& part) { add_reals<is_own_copy && !View<T>>(hash, part); }, x);
}

/// Watches the argument for a parameter of type `Param`.
template <class Param> class Unchanged {
  using X = std::remove_cvref_t<Param>;

public:
  Unchanged(const X& x, const char* name) : x_(x), name_(name), before_(digest()) {}

  void confirm() const {
    if (digest() != before_) throw_changed_argument(name_);
  }

private:
  [[gnu::noinline]] std::uint64_t digest() const {
    Hash hash;
    add_reals<!std::is_lvalue_reference_v<Param>>(hash, x_);
    return hash.value();
  }

  const X& x_;
  const char* name_;
  std::uint64_t before_;
};

} // namespace shardgrad::detail
