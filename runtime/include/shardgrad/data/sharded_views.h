// A Sharded of Eigen's Maps or Refs. Such elements can be neither assigned nor sent, so whatever must do that works on
// plain matrices, and then gives views of those.
#pragma once

#include <shardgrad/data/create.h>
#include <shardgrad/data/reshard.h>

namespace shardgrad {
namespace detail {

template <class Xs>
concept ShardedViews = is_instance<Xs, Sharded> && MatrixView<typename Xs::value_type>;

template <MatrixView Element> struct Owning<Sharded<Element>> {
  using type = Sharded<Owned<Element>>;
  static constexpr bool writes = false;

  static type copy(const Sharded<Element>& xs) {
    const type plain = fresh_container<type>(xs.layout());
    for (Owned<Element>* to = unshared_data(plain); const Element& each : xs.local()) *to++ = each;
    return plain;
  }

  /// It keeps the matrices alive.
  static Sharded<Element> view(const type& owner) {
    const auto kept = std::make_shared<std::pair<type, std::vector<Element>>>(owner, std::vector<Element>());
    std::vector<Element>& views = kept->second;
    views.reserve(owner.local().size());
    for (const Owned<Element>& each : owner.local()) views.push_back(Owning<Element>::view(each));
    return {{owner.layout(), std::shared_ptr<const void>(kept, views.data())}, views.data(), views.size()};
  }

  static bool has_gaps(const Sharded<Element>& xs) {
    return std::ranges::any_of(xs.local(), [](const Element& each) { return detail::has_gaps(each); });
  }
};

template <MatrixExpression Element> Sharded<Element> with_own_elements(const Sharded<Element>& xs) {
  if constexpr (MatrixView<Element>) {
    return Owning<Sharded<Element>>::view(owned_copy(xs));
  } else {
    const auto copies = adopt(std::vector<Element>(xs.local().begin(), xs.local().end()));
    return {{xs.layout(), copies}, copies.get(), xs.local().size()};
  }
}

} // namespace detail

template <detail::MatrixExpression Element> Sharded<Element> reshard(const Sharded<Element>& xs, const Layout& layout) {
  if (xs.layout() == layout) return {{layout, detail::Access::storage(xs).owner}, xs.local().data(), xs.local().size()};
  if constexpr (detail::MatrixView<Element>)
    return detail::Owning<Sharded<Element>>::view(shardgrad::reshard(detail::owned_copy(xs), layout));
  else detail::throw_not_sendable();
}

} // namespace shardgrad
