#pragma once

#include <shardgrad/data/sequences.h>
#include <shardgrad/data/sharded_views.h>
#include <shardgrad/exec/collective_call.h>

#include <span>
#include <tuple>
#include <type_traits>

namespace shardgrad::detail {

// What a body gets for this rank's i-th element.
template <class T> const T& element(const Sharded<T>& xs, std::size_t i) { return Access::place(xs)[i]; }
template <class T> std::span<const T> element(const Rows<T>& xs, std::size_t i) {
  return {Access::place(xs) + i * xs.cols(), xs.cols()};
}
inline std::size_t element(const Range& indices, std::size_t i) { return indices.layout.offset() + i; }

template <class Xs> Xs fetched(Xs xs) {
  if constexpr (Container<Xs>) fetch(Access::place(xs));
  return xs;
}

/// The parts of a sequence, all on the layout that an operation runs on.
template <class Xs> class Elements {
  using Parts = std::remove_cvref_t<decltype(parts_of(std::declval<const Xs&>()))>;

public:
  template <class F> Elements(CollectiveCall& call, const Xs& xs, const F& /*body*/) {
    call.compare_sequence(xs).template compare_type<F>("f");
    layout_ = stage_layout(xs);
    if (layout_.size() == 0) call.confirm(); // The operation may send nothing.
    require_usable(layout_);
    // Braces fix the order in which the collectives run.
    parts_ = std::apply([&](const auto&... parts) { return Parts{fetched(reshard(parts, layout_))...}; }, parts_of(xs));
  }

  const Layout& layout() const { return layout_; }

  /// Calls `body(leading..., elements...)` for this rank's i-th element.
  template <class F, class... Leading> decltype(auto) call(F& body, std::size_t i, Leading&... leading) const {
    return call_with(body, i, std::make_index_sequence<std::tuple_size_v<Parts>>(), leading...);
  }

private:
  template <class F, std::size_t... I, class... Leading>
  auto call_with(F& body, std::size_t i, std::index_sequence<I...> /*parts*/, Leading&... leading) const {
    return body(leading..., element(std::get<I>(parts_), i)...);
  }

  Layout layout_;
  Parts parts_;
};

template <class Xs, class F>
using BodyResult =
    typename Evaluated<decltype(std::declval<const Elements<Xs>&>().call(std::declval<F&>(), std::size_t{}))>::type;

/// The body of an operation that takes none. A row becomes a vector, and a view of a matrix a plain one.
struct CopyElement {
  template <class T> Owned<T> operator()(const T& value) const { return owned_copy(value); }
};

template <class Xs> using ElementValue = BodyResult<Xs, CopyElement>;

} // namespace shardgrad::detail
