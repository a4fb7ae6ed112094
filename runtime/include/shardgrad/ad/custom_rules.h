// The primitives for functions with the user's own rules.
#pragma once

#include <shardgrad/ad/outputs.h>
#include <shardgrad/ad/rules.h>

#include <string>
#include <string_view>
#include <typeinfo>

namespace shardgrad::detail {

/// Throws std::logic_error.
[[noreturn]] void throw_cannot_keep(const char* message);
/// Throws std::length_error.
[[noreturn]] void throw_wrong_shape();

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

/// The function changes this argument.
template <class Role> struct Written : Role {};

template <class Role> inline constexpr bool is_written = is_instance<Role, Written>;
template <class Role> inline constexpr bool has_derivative = std::is_base_of_v<Differentiable, Role>;

/// The memory that a call's arguments take up.
class Footprint {
public:
  template <class T> void add(const T& x, bool is_written) {
    arguments_.push_back({is_written});
    const auto add_run = [&](const auto* first, std::size_t count, auto...) {
      add_bytes(first, count * sizeof *first);
    };
    if constexpr (!View<T> && !std::is_empty_v<T> && !std::is_function_v<T>) add_run(std::addressof(x), 1);
    if constexpr (Contiguous<T> || MatrixView<T>) for_each_span(add_run, x);
    if constexpr (!std::is_function_v<T>) for_each_run(x, nullptr, add_run);
  }

  /// Throws std::invalid_argument if an argument that is written shares any with another.
  void require_apart();

private:
  struct Run {
    std::uintptr_t begin, end;
    std::size_t argument;
  };
  struct Taken {
    bool is_written;
    std::uintptr_t end = 0; // of its runs so far
  };

  void add_bytes(const void* first, std::size_t bytes);

  std::vector<Run> runs_;
  std::vector<Taken> arguments_;
};

template <bool Copies, class T> decltype(auto) copy_if(T& x) {
  if constexpr (Copies) return owned_copy(x);
  else return x;
}

template <bool Moves, class T> auto tuple_if([[maybe_unused]] T& x) {
  if constexpr (Moves) return std::tuple<T>(std::move(x));
  else return std::tuple<>();
}

/// A function that has only an SG_PUSHFORWARD_OF rule, and so is never recorded. Each parameter has one of the roles.
template <std::size_t Stream, auto Function, class... Roles> struct ForwardRule {
  static constexpr std::size_t stream = Stream;
  static constexpr bool writes = (is_written<Roles> || ...);

  static auto forward(auto&... arguments) {
    if constexpr (writes) {
      Footprint footprint;
      (footprint.add(arguments, is_written<Roles>), ...);
      footprint.require_apart();
      return outputs_from(copy_if<is_written<Roles>>(arguments)...);
    } else {
      return call_with(Function, arguments...);
    }
  }

private:
  static auto outputs_from(auto&&... arguments) {
    auto result = [&] {
      using Result = std::remove_const_t<decltype(call_with(Function, arguments...))>;
      if constexpr (std::is_void_v<Result>) return call_with(Function, arguments...), std::tuple<>();
      else return std::tuple<Result>(call_with(Function, arguments...));
    }();
    auto values =
        std::tuple_cat(tuple_if<std::is_same_v<Roles, Written<Differentiable>>>(arguments)..., std::move(result));
    auto data = std::tuple_cat(tuple_if<std::is_same_v<Roles, Written<Data>>>(arguments)...);
    return Outputs<decltype(values), decltype(data)>{std::move(values), std::move(data)};
  }
};

/// A function with an SG_PULLBACK_OF rule.
template <std::size_t Stream, auto Function, auto Pullback, class... Roles> class CustomRule;

template <std::size_t Stream, class Result, class... Params, Result (*Function)(Params...), class Nothing,
          class... RuleParams, Nothing (*Pullback)(RuleParams...), class... Roles>
class CustomRule<Stream, Function, Pullback, Roles...> : public ForwardRule<Stream, Function, Roles...> {
public:
  static constexpr bool is_differentiable(std::size_t k) {
    return std::array<bool, sizeof...(Roles)>{has_derivative<Roles>...}[k];
  }

  explicit CustomRule(const auto&... arguments) : saved_(Roles::keep(arguments)...) {}

  void backward(const auto& d_outputs, Sink& sink) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      std::tuple<decltype(cotangent_on_entry<K>(d_outputs))...> d(cotangent_on_entry<K>(d_outputs)...);
      // The pullback may run again, so it must not change what was saved.
      std::apply(
          [&](auto&... rest) {
            call_with(Pullback, copy_if<changes<K>>(Roles::view(std::get<K>(saved_)))..., rest...);
          },
          std::tuple_cat(cotangent_of_result(d_outputs), tie_all(std::get<K>(d))...));
      (hand_over<K>(std::get<K>(d), sink), ...);
    }(std::index_sequence_for<Roles...>());
  }

private:
  template <std::size_t K> using Role = std::tuple_element_t<K, std::tuple<Roles...>>;
  template <std::size_t K>
  static constexpr bool changes = lets_callee_write<std::tuple_element_t<K, std::tuple<RuleParams...>>>();

  static constexpr std::size_t outputs_before(std::size_t end) {
    std::size_t k = 0, count = 0;
    ((count += k++ < end && std::is_same_v<Roles, Written<Differentiable>> ? 1 : 0), ...);
    return count;
  }

  template <class... T> static std::tuple<T&...> tie_all([[maybe_unused]] std::tuple<T...>& values) {
    return std::tie(std::get<T>(values)...);
  }

  static auto cotangent_of_result([[maybe_unused]] const auto& d_outputs) {
    if constexpr (std::is_void_v<Result>) return std::tuple<>();
    else if constexpr (CustomRule::writes) return std::tie(std::get<outputs_before(sizeof...(Roles))>(d_outputs.value));
    else return std::tie(d_outputs);
  }

  // That of what the function wrote, or else zero. Data has none.
  template <std::size_t K> auto cotangent_on_entry([[maybe_unused]] const auto& d_outputs) const {
    if constexpr (has_derivative<Role<K>>) {
      std::tuple<std::tuple_element_t<K, decltype(saved_)>> d;
      if constexpr (is_written<Role<K>>) std::get<0>(d) = std::get<outputs_before(K)>(d_outputs.value);
      else shape_like(std::get<0>(d), std::get<K>(saved_));
      return d;
    } else {
      return std::tuple<>();
    }
  }

  template <std::size_t K> static void hand_over(const std::tuple<>& /*data*/, Sink& /*sink*/) {}
  // Where the function resized its output, zeros of either shape say that the old value did not matter.
  template <std::size_t K, class T> void hand_over(std::tuple<T>& cotangent, Sink& sink) const {
    T& d = std::get<0>(cotangent);
    const std::size_t count = count_reals(std::get<K>(saved_));
    if (count_reals(d) == count) return sink.add(d);
    bool is_zero = true;
    for_each_real(d, std::addressof(d), [&](auto real, auto) { is_zero &= real == 0; });
    if (!is_written<Role<K>> || (count > 0 && !is_zero)) throw_wrong_shape();
    sink.skip(count);
  }

  std::tuple<decltype(Roles::keep(std::declval<const std::remove_cvref_t<Params>&>()))...> saved_;
};

} // namespace shardgrad::detail
