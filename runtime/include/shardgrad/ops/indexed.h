// Operations that reach elements by their indices. An element of `indices` is an integer, or a group of them.
#pragma once

#include <shardgrad/data/gather.h>
#include <shardgrad/data/lookup.h>
#include <shardgrad/ops/sum.h>
#include <shardgrad/ops/vectors.h>

#include <optional>

namespace shardgrad {
namespace detail {

template <class Xs, class Group> struct TakenFrom {
  using type = Xs;
};
template <class T, class I, std::size_t N> struct TakenFrom<Sharded<T>, std::array<I, N>> {
  using type = Sharded<std::array<T, N>>;
};
template <class Xs, Vector Group> struct TakenFrom<Xs, Group> {
  using type = Sharded<std::vector<ItemOf<Xs>>>;
};
/// What `take` gives for a container and such groups.
template <class Xs, class Group> using Taken = typename TakenFrom<Xs, Group>::type;

template <class Values, class Group> struct ScatteredFrom {
  using type = Values;
};
template <class Terms, class Group>
  requires(!Index<Group>)
struct ScatteredFrom<Sharded<Terms>, Group> {
  using type = Sharded<ItemOf<Terms>>;
};
/// What `scatter_add` gives for such values and groups.
template <class Values, class Group> using Scattered = typename ScatteredFrom<Values, Group>::type;

template <class Group> inline constexpr std::size_t indices_in = 1;
template <class I, std::size_t N> inline constexpr std::size_t indices_in<std::array<I, N>> = N;

/// The T within the elements of a container, one after another. They are copied only if vectors hold them.
template <class T> class FlatItems {
public:
  template <class Item> explicit FlatItems(std::span<const Item> items) {
    if constexpr (std::is_same_v<Item, T> || !Vector<Item>) {
      first_ = reinterpret_cast<const T*>(items.data());
    } else {
      std::size_t count = 0;
      for (const Item& each : items) count += each.size();
      copies_ = local_array<T>(count);
      T* to = unshared_data(copies_);
      first_ = to;
      for (const Item& each : items) to = std::copy(each.begin(), each.end(), to);
    }
  }
  const T* data() const { return first_; }

private:
  Sharded<T> copies_;
  const T* first_;
};

/// Whether all values of the type have the same parts, so that adding them cannot fail.
template <class T> constexpr bool has_one_shape() {
  if constexpr (FixedArray<T> || FixedMatrix<T>) return has_one_shape<ItemOf<T>>();
  else if constexpr (Record<T>)
    return []<class... Members>(std::type_identity<std::tuple<Members...>>) {
      return (has_one_shape<std::remove_cvref_t<Members>>() && ...);
    }(std::type_identity<FieldsOf<T>>());
  else return std::is_arithmetic_v<T> || std::is_enum_v<T>;
}

/// A sum of no terms so far has no shape.
template <class T> using PartialSum = std::conditional_t<std::is_arithmetic_v<T>, Total<T>, std::optional<Total<T>>>;

template <class Sum, class Term> void add_term(Sum& sum, const Term& term) {
  if constexpr (std::is_arithmetic_v<Sum>) sum = static_cast<Sum>(sum + term);
  else if (sum) add_into(*sum, term);
  else sum = converted<typename Sum::value_type>(term);
}

template <class Sum> const auto& value_of_sum(const Sum& sum) {
  if constexpr (std::is_arithmetic_v<Sum>) return sum;
  else return *sum;
}

/// Values beside their indices, as terms of `width` T each.
template <class Values, class Group> class Terms {
public:
  using T = ItemOf<Scattered<Values, Group>>;

  Terms(const Values& values, const Sharded<Group>& indices)
      : values_(beside(values, indices)), items_(values_.local()) {}

  std::size_t width() const { return is_instance<Values, Rows> ? width_of(values_) / indices_in<Group> : 1; }
  const Values& values() const { return values_; }

  /// Collective: calls `arrive(item, sum)` on the owners, with sums of the terms.
  template <class Arrive> void add_up(const Lookup& lookup, Arrive arrive) const {
    for_each_sum<PartialSum<T>>(
        lookup, width(), !has_one_shape<T>(),
        [terms = items_.data()](PartialSum<T>& sum, std::size_t item) { add_term(sum, streamed(terms, item)); },
        [&](std::size_t item, const PartialSum<T>& sum) { arrive(item, value_of_sum(sum)); });
  }

private:
  static Values beside(const Values& values, const Sharded<Group>& indices) {
    static_assert(std::is_same_v<Taken<Scattered<Values, Group>, Group>, Values> && indices_in<Group> > 0,
                  "shardgrad: the values must be grouped as the indices are, as `take` would give them");
    require_summable<T>();
    require_same_size(values.size(), indices.size());
    if (is_instance<Values, Rows> && width_of(values) % indices_in<Group> != 0)
      throw_ragged_rows(width_of(values), indices_in<Group>);
    Values moved = shardgrad::reshard(values, indices.layout());
    if constexpr (Vector<Group>)
      run_chunks(indices.layout(), {}, [terms = moved.local(), groups = indices.local()](const Chunk& chunk, double*) {
        for (std::size_t i = chunk.begin; i < chunk.end; ++i)
          if (terms[i].size() != groups[i].size()) throw_unequal_lengths(terms[i].size(), groups[i].size());
      });
    return moved;
  }

  Values values_;
  FlatItems<T> items_;
};

template <class Group> void compare_indices(CollectiveCall& call, const Sharded<Group>& indices) {
  call.compare("the size or layout of 'indices'", indices).template compare_type<Group>("the type of 'indices'");
  if (indices.size() == 0) call.confirm(); // The operation will send nothing.
}

/// The elements of `xs`, to change. They are copied first if anything else shares them.
template <Container Xs> ItemOf<Xs>* elements_to_change(Xs& xs) {
  fetch(Access::place(xs));
  if (!renew_if_unshared(Access::storage(xs))) xs = with_own_elements(xs);
  return unshared_data(xs);
}

template <class Term, class T> void add_multiple(double a, const Term& term, T& target) {
  if constexpr (std::is_floating_point_v<T>) target = static_cast<T>(target + a * term);
  else shardgrad::axpy(a, term, target);
}

} // namespace detail

/// Element i is `xs[indices[i]]`, on the layout of `indices`.
template <detail::Container Xs, detail::IndexGroup Group>
detail::Taken<Xs, Group> take(const Xs& xs, const Sharded<Group>& indices) {
  using T = typename Xs::value_type;
  using Result = detail::Taken<Xs, Group>;
  detail::CollectiveCall call("take");
  detail::compare_indices(call.compare_sequence(xs), indices);
  const auto lookup = detail::lookup_for(indices, xs.layout(), detail::Purpose::take);
  const std::size_t width = detail::width_of(xs);
  const auto take_into = [&](T* items) {
    detail::for_each_taken(*lookup, detail::Access::data(xs), width,
                           [items](std::size_t item, const T& value) { detail::streamed(items, item) = value; });
  };
  auto taken = detail::fresh_container<Result>(
      indices.layout(), detail::is_instance<Result, Rows> ? width * detail::indices_in<Group> : 1);
  if constexpr (detail::Vector<Group>) {
    const Sharded<T> flat = detail::local_array<T>(lookup->places.size() * width);
    T* next = detail::unshared_data(flat);
    take_into(next);
    for (auto* group = detail::unshared_data(taken); const Group& each : indices.local()) {
      group++->assign(std::make_move_iterator(next), std::make_move_iterator(next + each.size() * width));
      next += each.size() * width;
    }
  } else {
    take_into(reinterpret_cast<T*>(detail::unshared_data(taken)));
  }
  return taken;
}

/// The elements at replicated indices, on every rank. The rows of a Rows follow one another.
template <detail::Container Xs, detail::Index I>
std::vector<typename Xs::value_type> take(const Xs& xs, const std::vector<I>& indices) {
  const detail::CollectiveCall call("take");
  return gather(shardgrad::take(xs, shard(indices)));
}

template <detail::Container Xs, detail::Index I, std::size_t N>
auto take(const Xs& xs, const std::array<I, N>& indices) {
  auto values = shardgrad::take(xs, std::vector<I>(indices.begin(), indices.end()));
  if constexpr (detail::is_instance<Xs, Rows>) {
    return values;
  } else {
    std::array<typename Xs::value_type, N> fixed{};
    std::move(values.begin(), values.end(), fixed.begin());
    return fixed;
  }
}

/// Element j is the sum of each `values[i]` whose `indices[i]` is j.
template <detail::IndexGroup Group, detail::Container Values>
detail::Scattered<Values, Group> scatter_add(const Layout& layout, const Sharded<Group>& indices,
                                             const Values& values) {
  using Result = detail::Scattered<Values, Group>;
  using T = typename Result::value_type;
  using Sum = detail::PartialSum<T>;
  detail::CollectiveCall call("scatter_add");
  detail::compare_indices(call.compare("the size or layout of the result", layout).compare_sequence(values), indices);
  const detail::Terms terms(values, indices);
  const auto lookup = detail::lookup_for(indices, layout, detail::Purpose::sum);
  auto result = detail::fresh_container<Result>(layout, terms.width());
  T* const elements = detail::unshared_data(result);
  const std::size_t count = result.local().size();
  const auto add_up_in = [&](Sum* totals) {
    std::fill_n(totals, count, Sum{});
    terms.add_up(*lookup, [totals](std::size_t item, const auto& sum) { detail::add_term(totals[item], sum); });
  };
  if constexpr (std::is_same_v<Sum, T>) {
    add_up_in(elements);
  } else {
    const Sharded<Sum> totals = detail::local_array<Sum>(count);
    add_up_in(detail::unshared_data(totals));
    std::ranges::transform(totals.local(), elements, [](const Sum& total) {
      if constexpr (std::is_arithmetic_v<T>) return static_cast<T>(total);
      else return total ? detail::converted<T>(*total) : detail::zero_sum<T>();
    });
  }
  return result;
}

template <detail::IndexGroup Group, detail::Container Values>
detail::Scattered<Values, Group> scatter_add(std::size_t n, const Sharded<Group>& indices, const Values& values) {
  return shardgrad::scatter_add(detail::even_layout(n), indices, values);
}

/// y[indices[i]] += a * x[i], in time proportional to `x` unless `y` shares its elements with another container.
template <detail::Container Values, detail::IndexGroup Group>
void axpy_at(double a, const Values& x, const Sharded<Group>& indices, detail::Scattered<Values, Group>& y) {
  detail::CollectiveCall call("axpy_at");
  detail::compare_indices(call.compare("a", a).compare("x", x).compare("y", y), indices);
  const detail::Terms terms(x, indices);
  if (terms.width() != detail::width_of(y)) detail::throw_unequal_lengths(terms.width(), detail::width_of(y));
  const auto lookup = detail::lookup_for(indices, y.layout(), detail::Purpose::sum);
  terms.add_up(*lookup, [a, elements = detail::elements_to_change(y)](std::size_t item, const auto& sum) {
    detail::add_multiple(a, sum, elements[item]);
  });
}

/// The same for a replicated table, whose rows follow one another. Every rank gets all of `x`, and none reads all of
/// `y`.
template <detail::Container Values, detail::IndexGroup Group>
void axpy_at(double a, const Values& x, const Sharded<Group>& indices,
             std::vector<typename detail::Terms<Values, Group>::T>& y) {
  using T = typename detail::Terms<Values, Group>::T;
  detail::CollectiveCall call("axpy_at");
  detail::compare_indices(call.compare("a", a).compare("x", x).compare("the size of 'y'", y.size()), indices);
  const detail::Terms terms(x, indices);
  const std::size_t width = terms.width();
  if (width == 0) return call.confirm();
  const std::vector<Group> groups = gather(indices);
  const std::vector<std::size_t> rows = detail::list_indices<Group>(groups);
  if (const std::exception_ptr failure = detail::first_out_of_range(rows, y.size() / width))
    std::rethrow_exception(failure);
  const auto values = gather(terms.values());
  const detail::FlatItems<T> items{std::span(values)};
  const auto add = [&](std::size_t to, std::size_t from) { detail::add_multiple(a, items.data()[from], y[to]); };
  for (std::size_t k = 0; k < rows.size(); ++k) detail::for_each_column(rows[k], k, width, add);
}

} // namespace shardgrad
