// The primitives for functions with the user's own rules.
#pragma once

#include <shardgrad/ad/rules.h>

#include <string>
#include <string_view>
#include <typeinfo>

namespace shardgrad::detail {

/// Throws std::logic_error.
[[noreturn]] void throw_cannot_keep(const char* message);

// How an argument is kept for the pullback. `keep` gives what is stored, and `view` the argument again.

struct Data {
  template <class T> static auto keep(const T& x) {
    if constexpr (std::is_same_v<T, std::string_view>) return std::string(x);
    else return owned_copy(x);
  }
  template <class T> static T& view(T& kept) { return kept; }
};

struct Differentiable : Data {};

/// For a reference to a base class. It copies an object of any of these types, and refers to any other.
template <class... Derived> struct WholeObject {
  template <class Base> static bool can_copy([[maybe_unused]] const Base& x) { return (is<Derived>(x) || ...); }

  template <class Base> static std::shared_ptr<const Base> keep(const Base& x) {
    std::shared_ptr<const Base> kept(std::shared_ptr<void>(), std::addressof(x));
    (copy_if_it_is<Derived>(kept), ...);
    return kept;
  }
  template <class Base> static const Base& view(const std::shared_ptr<const Base>& kept) { return *kept; }

private:
  template <class T, class Base>
  static constexpr bool suits = std::is_copy_constructible_v<T> && std::is_convertible_v<T*, Base*>;

  template <class T, class Base> static bool is(const Base& x) { return suits<T, Base> && typeid(x) == typeid(T); }

  template <class T, class Base> static void copy_if_it_is([[maybe_unused]] std::shared_ptr<const Base>& kept) {
    if constexpr (suits<T, Base>)
      if (is<T>(*kept)) kept = std::make_shared<const T>(dynamic_cast<const T&>(*kept));
  }
};

/// A function that has only an SG_PUSHFORWARD_OF rule, and so is never recorded.
template <std::size_t Stream, auto Function> struct ForwardRule;

template <std::size_t Stream, class Result, class... Params, Result (*Function)(Params...)>
struct ForwardRule<Stream, Function> {
  static constexpr std::size_t stream = Stream;
  static std::remove_const_t<Result> forward(auto&... arguments) { return Function(static_cast<Params>(arguments)...); }
};

/// A function with an SG_PULLBACK_OF rule. Each parameter has one of the roles above.
template <std::size_t Stream, auto Function, auto Pullback, class... Roles> class CustomRule;

template <std::size_t Stream, class Result, class... Params, Result (*Function)(Params...), class Nothing,
          class... RuleParams, Nothing (*Pullback)(RuleParams...), class... Roles>
class CustomRule<Stream, Function, Pullback, Roles...> : public ForwardRule<Stream, Function> {
public:
  static constexpr bool is_differentiable(std::size_t k) {
    return std::array{std::is_same_v<Roles, Differentiable>...}[k];
  }

  explicit CustomRule(const auto&... arguments) : saved_(Roles::keep(arguments)...) {}

  void backward(const Result& d_result, Sink& sink) {
    std::apply(
        [&](auto&... saved) {
          auto cotangents = std::tuple_cat(zero_for<Roles>(saved)...);
          std::apply(
              [&](auto&... d) {
                call(Roles::view(saved)..., d_result, d...);
                (sink.add(d), ...);
              },
              cotangents);
        },
        saved_);
  }

private:
  template <class Role, class T> static auto zero_for([[maybe_unused]] const T& saved) {
    if constexpr (std::is_same_v<Role, Differentiable>) {
      std::tuple<T> d;
      shape_like(std::get<0>(d), saved);
      return d;
    } else {
      return std::tuple<>();
    }
  }

  // Where the rule takes a span, it gets a view of the vector.
  template <class Param, class T>
  using Passed = std::conditional_t<is_span<std::remove_cvref_t<Param>>, std::remove_cvref_t<Param>, T&>;
  template <class... T> static void call(T&... values) {
    std::tuple<Passed<RuleParams, T>...> passed(values...);
    std::apply(Pullback, passed);
  }

  std::tuple<decltype(Roles::keep(std::declval<const std::remove_cvref_t<Params>&>()))...> saved_;
};

} // namespace shardgrad::detail
