// `range` and `zip`: what operations run over, besides containers.
#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/data/reshard.h>

#include <cstddef>
#include <tuple>

namespace shardgrad {
namespace detail {

struct Range {
  Layout layout;

  std::size_t size() const { return layout.size(); }
};

template <class... Parts> struct Zip {
  std::tuple<Parts...> parts;

  std::size_t size() const { return std::get<0>(parts).size(); }
};

template <class Xs>
concept Sequence = Container<Xs> || std::is_same_v<Xs, Range> || is_instance<Xs, Zip>;

template <class Xs> std::tuple<Xs> parts_of(const Xs& xs) { return std::tuple<Xs>(xs); }
template <class... Parts> const std::tuple<Parts...>& parts_of(const Zip<Parts...>& xs) { return xs.parts; }

template <class... Parts> Zip<Parts...> zip_of(std::tuple<Parts...> parts) { return {std::move(parts)}; }

template <class First, class... Rest> const Layout& leading_layout(const First& first, const Rest&... rest) {
  if constexpr (Container<First>) return first.layout();
  else if constexpr ((Container<Rest> || ...)) return leading_layout(rest...);
  else return first.layout;
}

/// The layout that an operation over `xs` runs on: the first container's, or else the first range's.
template <class Xs> Layout stage_layout(const Xs& xs) {
  if constexpr (is_instance<Xs, Zip>)
    return std::apply([](const auto&... parts) { return aligned_layout(leading_layout(parts...)); }, xs.parts);
  else return aligned_layout(leading_layout(xs));
}

} // namespace detail

/// The indices 0 to n - 1, spread evenly over the ranks.
inline detail::Range range(std::size_t n) { return {detail::even_layout(n)}; }
/// The indices of a layout, each on the rank that holds that element.
inline detail::Range range(const Layout& layout) { return {layout}; }

inline detail::Range reshard(const detail::Range& indices, const Layout& layout) {
  detail::require_same_size(indices.size(), layout.size());
  return {layout};
}

/// Gives a body one argument from each sequence. Unequal layouts are realigned when an operation runs.
template <detail::Sequence First, detail::Sequence... Rest> auto zip(const First& first, const Rest&... rest) {
  (detail::require_same_size(first.size(), rest.size()), ...);
  return detail::zip_of(std::tuple_cat(detail::parts_of(first), detail::parts_of(rest)...));
}

} // namespace shardgrad
