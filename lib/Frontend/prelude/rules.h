// The code around a call of a function with custom rules. See Lowering/CustomRules.cpp.
#pragma once

#include "operations.h"

#ifdef SG_RUNTIME_INCLUDED
#include <shardgrad/ad/outputs.h>

namespace shardgrad::prelude {

struct Keep;

namespace rule {

// These only give types.
template <class T> detail::Owned<T>* owner_of(const T*);
template <class... T> std::tuple<T...>* tuple_of(T*...);
template <class Values, class Data> detail::Outputs<Values, Data>* outputs_of(Values*, Data*);

template <int K> auto* value_of(const auto* outputs) { return std::addressof(std::get<K>(outputs->value)); }
template <int K> auto* data_of(const auto* outputs) { return std::addressof(*std::get<K>(outputs->aux)); }

template <class To, class From> void copy(To* place, const From* from) {
  if constexpr (detail::is_span<From>) ::new (static_cast<void*>(place)) To(from->begin(), from->end());
  else ::new (static_cast<void*>(place)) To(*from);
}

template <class T, std::size_t N> void assign(const std::span<T, N>* to, const std::vector<T>* from) {
  for (std::size_t i = 0; i < to->size(); ++i) (*to)[i] = (*from)[i];
}
template <detail::MatrixView T> void assign(const T* to, const detail::Owned<T>* from) { const_cast<T&>(*to) = *from; }
template <class T>
  requires std::is_copy_constructible_v<T> && std::is_copy_assignable_v<T>
void assign(T* to, const T* from) {
  *to = *from;
}

template <class Param, class T>
constexpr bool can_pass = std::is_convertible_v<T&, const Param&> || std::is_constructible_v<Param, T&> ||
                          (detail::MatrixView<Param> && std::is_same_v<detail::Owned<Param>, std::remove_const_t<T>>);

template <class Map, class T> Map map_over(T& x) {
  if constexpr (detail::Owning<Map>::has_natural_strides) return Map(x.data(), x.rows(), x.cols());
  else return Map(x.data(), x.rows(), x.cols(), detail::Owning<Map>::stride_for(x.innerSize()));
}

// As `detail::passed_as`.
template <class Param, class T, class Plain = std::remove_cvref_t<Param>> decltype(auto) passed_as(T& x) {
  constexpr bool isOwner = detail::View<Plain> && !std::is_same_v<Plain, std::remove_const_t<T>>;
  if constexpr (isOwner && !std::is_constructible_v<Plain, T&>) return rule::map_over<Plain>(x);
  else if constexpr (isOwner || std::is_rvalue_reference_v<Param>) return Plain(x);
  else return x;
}

template <class R, class... Params, class... T>
  requires((can_pass<std::remove_cvref_t<Params>, T>) && ...)
void push_forward(void* result, R (*pushforward)(Params...), T*... values) {
  [&](auto&&... passed) {
    if constexpr (std::is_void_v<R>) pushforward(static_cast<Params>(passed)...);
    else ::new (result) R(pushforward(static_cast<Params>(passed)...));
  }(rule::passed_as<Params>(*values)...);
}

// Puts the tangents of the outputs on the tape.
template <class Outputs, class... T> const Outputs* keep(Outputs* /*type*/, T*... tangents) {
  if constexpr (sizeof...(T) == 1 && (std::is_same_v<Outputs, T> && ...))
    return &intrinsic::primitive<Keep, Outputs>(*tangents...);
  else return &intrinsic::primitive<Keep, Outputs>(Outputs{{std::move(*tangents)...}, {}});
}

} // namespace rule
} // namespace shardgrad::prelude
#endif
