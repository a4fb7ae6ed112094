// The distributed operations, as stages and linear primitives. Differentiating this code differentiates them.
#pragma once

#include "intrinsics.h"

#ifdef SG_RUNTIME_INCLUDED
#include <shardgrad/ad/support.h>

#include <cmath>

namespace shardgrad::prelude {
namespace intrinsic {

enum Schedule { chunks, tasks, branches };
// Calls body(i) for each of this rank's elements or tasks, and sums the results over all ranks.
// `where` is a Layout for chunks, and otherwise a TaskPlan to fill in. `size` counts all ranks' elements.
template <Schedule schedule, class R, class Body> R stage(const void* where, std::size_t size, const Body& body);
// `data` again, known to be the elements of a container.
template <class T> const T* elements(const T* data, const detail::Storage& storage, std::size_t count);
// `data` again, as fresh memory that a body may fill.
template <class T> T* adopt(T* data, const detail::Storage& storage, std::size_t count);
// Destroys what an element of that memory holds now.
template <class T> void vacate(T* element);
// The heap memory that this body has not freed now belongs to its result.
void stop_tracking();
// Applies the rule of this name in <shardgrad/ad/collectives.h>. The result lives as long as the tape.
template <class Rule, class R, class... Arguments> const R& primitive(const Arguments&... arguments);

} // namespace intrinsic

struct Realign;
struct Gather;
struct Sum;
struct ShareResults;
struct Keep;

template <class Xs> auto local_elements(const Xs& xs) {
  using detail::Access;
  std::size_t count = Access::count(xs);
  if constexpr (requires { xs.cols(); }) count *= xs.cols();
  return std::span(intrinsic::elements(Access::place(xs), Access::storage(xs), count), count);
}

namespace container {
template <detail::Container Xs> auto local(const Xs* xs) {
  const auto mine = local_elements(*xs);
  return std::span(intrinsic::varying(mine.data()), intrinsic::varying(mine.size()));
}
} // namespace container

// Each `source` is a function from a rank-local index to what the body gets.
inline auto source(const detail::Range&, const Layout& layout) {
  return [first = detail::first_index(layout)](std::size_t i) { return first + i; };
}

template <class T> auto source(const Sharded<T>& xs, const Layout& layout) {
  const T* const data = local_elements(intrinsic::primitive<Realign, Sharded<T>>(xs, layout)).data();
  return [data](std::size_t i) -> const T& { return data[i]; };
}

template <class T> auto source(const Rows<T>& xs, const Layout& layout) {
  const T* const data = local_elements(intrinsic::primitive<Realign, Rows<T>>(xs, layout)).data();
  return [data, cols = xs.cols()](std::size_t i) { return std::span<const T>(data + i * cols, cols); };
}

template <class F, class... Parts> auto bind_parts(F& f, const Layout& layout, const Parts&... parts) {
  return [&f, ... sources = source(parts, layout)](std::size_t i, auto&... leading) {
    return f(leading..., sources(i)...);
  };
}

// A function that calls f(leading..., elements...) for a rank-local index.
template <class Xs, class F> auto bind_body(const Xs& xs, const Layout& layout, F& f) {
  if constexpr (detail::is_instance<Xs, detail::Zip>)
    return std::apply([&](const auto&... parts) { return bind_parts(f, layout, parts...); }, xs.parts);
  else return bind_parts(f, layout, xs);
}

template <class First, class... Rest> const Layout& leading_layout(const First& first, const Rest&... rest) {
  if constexpr (detail::is_instance<First, detail::Zip>)
    return std::apply([](const auto&... parts) -> const Layout& { return prelude::leading_layout(parts...); },
                      first.parts);
  else if constexpr (detail::Container<First>) return first.layout();
  else if constexpr ((detail::Container<Rest> || ...)) return prelude::leading_layout(rest...);
  else return first.layout;
}

template <class Xs> Layout layout_for(const Xs& xs) { return detail::layout_to_run_on(prelude::leading_layout(xs)); }

// A fresh container, whose items `run(first)` has a stage fill.
template <class Xs, class Run> Xs filled_by(const Layout& layout, std::size_t width, const Run& run) {
  using T = typename Xs::value_type;
  const auto make = [&] {
    detail::Storage storage = detail::allocate<T>(layout, width);
    const std::size_t count = detail::local_count(layout);
    T* const items = intrinsic::adopt(detail::writable<T>(storage), storage, count * width);
    run(items);
    if constexpr (detail::is_instance<Xs, Rows>) return Xs(std::move(storage), items, count, width);
    else return Xs(std::move(storage), items, count);
  };
  if constexpr (std::is_trivially_destructible_v<T>) return make();
  else return intrinsic::primitive<Keep, Xs>(make()); // see remove-keeps
}

// Runs `fill(place, i)` for each index of `where` that falls to this rank. The elements are on `layout`.
template <intrinsic::Schedule schedule, class U, class Fill>
Sharded<U> fill_each(const void* where, const Layout& layout, const Fill& fill) {
  return filled_by<Sharded<U>>(layout, 1, [&](U* results) {
    intrinsic::stage<schedule, void>(where, layout.size(), [&](std::size_t i) { fill(results + i, i); });
  });
}

template <class T, class Fill> Rows<T> fill_rows(const Layout& layout, std::size_t cols, const Fill& fill) {
  return filled_by<Rows<T>>(layout, cols, [&](T* values) {
    intrinsic::stage<intrinsic::chunks, void>(&layout, layout.size(), [&](std::size_t i) {
      const std::span<T> row(values + i * cols, cols);
      for (std::size_t j = 0; j < cols; ++j) row[j] = T{};
      fill(i, row);
    });
  });
}

// The container destroys its elements whatever happens, so one is replaced only when its successor is complete.
// It may own memory already: its default value's, or that of a tile which is being run again.
template <class U, class Make> void fill(U* element, const Make& make) {
  if constexpr (std::is_trivially_destructible_v<U>) {
    ::new (static_cast<void*>(element)) U(make());
  } else {
    U made = U(make());
    intrinsic::vacate(element);
    ::new (static_cast<void*>(element)) U(std::move(made));
    intrinsic::stop_tracking();
  }
}

template <class U, class Make> Sharded<U> generate(const Layout& layout, const Make& make) {
  return fill_each<intrinsic::chunks, U>(
      &layout, layout, [&](U* element, std::size_t i) { prelude::fill(element, [&] { return make(i); }); });
}

// A layout with an element for each chunk of `layout`, for folds that give a U.
template <class U> Layout chunks_to_fold(const Layout& layout) {
  return std::is_trivially_copyable_v<U> ? detail::fine_chunk_layout(layout) : detail::chunk_layout(layout);
}

// A function from a rank-local index of `chunks` to that chunk of `layout`.
inline auto chunk_source(const Layout& layout, const Layout& chunks) {
  return [count = detail::local_count(layout), length = detail::chunk_length(layout, chunks),
          longer = detail::longer_chunks(layout, chunks)](std::size_t k) {
    const auto start = [&](std::size_t n) { return n * length + (n < longer ? n : longer); };
    return detail::Chunk{start(k), start(k + 1) < count ? start(k + 1) : count, k};
  };
}

// One result for each chunk of elements.
template <class U, class Make> Sharded<U> for_each_chunk(const Layout& layout, const Layout& chunks, const Make& make) {
  const auto chunk = chunk_source(layout, chunks);
  return generate<U>(chunks, [&](std::size_t k) { return make(chunk(k)); });
}

template <intrinsic::Schedule schedule, class U, class Fill>
std::vector<U> run_and_share(std::size_t n, const Fill& fill) {
  detail::TaskPlan plan;
  const Sharded<U> slots = fill_each<schedule, U>(&plan, detail::layout_on_this_rank(n), fill);
  return intrinsic::primitive<ShareResults, std::vector<U>>(slots, plan);
}

namespace operation {

template <class First, class... Rest> auto zip(const First& first, const Rest&... rest) {
  (detail::require_same_size(first.size(), rest.size()), ...);
  if constexpr (detail::is_instance<First, detail::Zip>)
    return std::apply([&](const auto&... parts) { return operation::zip(parts..., rest...); }, first.parts);
  else if constexpr (!(detail::is_instance<Rest, detail::Zip> || ...))
    return detail::Zip<First, Rest...>{std::tuple<First, Rest...>(first, rest...)};
  else
    return std::apply(
        [&](const auto&... parts) {
          return detail::Zip<First, std::remove_cvref_t<decltype(parts)>...>{{first, parts...}};
        },
        operation::zip(rest...).parts);
}

template <detail::Container Xs> Xs reshard(const Xs& xs, const Layout& layout) {
  return intrinsic::primitive<Realign, Xs>(xs, layout);
}

template <class Xs, class F> auto map(const Xs& xs, F&& f) {
  const Layout layout = layout_for(xs);
  return generate<detail::BodyResult<Xs, F>>(layout, bind_body(xs, layout, f));
}

inline constexpr auto copy_element = []<class T>(const T& element) {
  if constexpr (detail::is_span<T>) return std::vector(element.begin(), element.end());
  else if constexpr (detail::MatrixView<T>) return detail::Owned<T>(element);
  else return element;
};

template <detail::Container Xs> auto gather(const Xs& xs) {
  if constexpr (detail::ShardedViews<Xs>) return operation::gather(operation::map(xs, copy_element));
  else return intrinsic::primitive<Gather, std::vector<typename Xs::value_type>>(xs);
}

template <class Xs, class F> Rows<double> map_rows(const Xs& xs, std::size_t cols, F&& f) {
  const Layout layout = layout_for(xs);
  const auto body = bind_body(xs, layout, f);
  return fill_rows<double>(layout, cols, [&](std::size_t i, std::span<double> row) { body(i, row); });
}

template <class T> Sharded<T> shard(const std::vector<T>& values, const Layout& layout) {
  detail::require_same_size(values.size(), layout.size());
  return operation::reshard(operation::map(range(layout), [&](std::size_t i) -> T { return values[i]; }), layout);
}

template <class T> Sharded<T> shard(const std::vector<T>& values) {
  return operation::map(range(values.size()), [&](std::size_t i) -> T { return values[i]; });
}

// Bytes in place of the reals give the layout.
template <std::floating_point T> Sharded<T> from_local(std::vector<T>&& mine) {
  const Layout layout = shardgrad::from_local(std::vector<char>(mine.size())).layout();
  return generate<T>(layout, [&](std::size_t i) { return mine[i]; });
}

template <std::floating_point T> Rows<T> rows_from_local(std::vector<T>&& mine, std::size_t cols) {
  const Rows<char> shape = shardgrad::rows_from_local(std::vector<char>(mine.size()), cols);
  const Layout layout = shape.layout();
  return fill_rows<T>(layout, shape.cols(), [&](std::size_t i, std::span<T> row) {
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = mine[i * row.size() + j];
  });
}

// Each chunk is folded where it lies, and every rank folds the chunks' results.
template <class Xs, class F, class Identity, class Op>
auto fold_chunks(const Xs& xs, F&& f, Identity&& identity, Op&& op) {
  using U = detail::BodyResult<Xs, F>;
  const Layout layout = layout_for(xs);
  const auto body = bind_body(xs, layout, f);
  const auto merge = [&](U& left, U right) { left = static_cast<U>(op(std::move(left), std::move(right))); };
  const Sharded<U> partials = for_each_chunk<U>(layout, chunks_to_fold<U>(layout), [&](detail::Chunk chunk) {
    U result = body(chunk.begin);
    for (std::size_t i = chunk.begin + 1; i < chunk.end; ++i) merge(result, body(i));
    return result;
  });
  U result = static_cast<U>(identity);
  for (const U& partial : intrinsic::primitive<Gather, std::vector<U>>(partials)) merge(result, partial);
  return result;
}

// A fold takes one element at a time, but a stage of its own lets the body run in tiles.
template <class Xs, class F, class Identity, class Op>
auto map_reduce(const Xs& xs, F&& f, Identity&& identity, Op&& op) {
  if constexpr (std::is_floating_point_v<detail::BodyResult<Xs, F>>)
    return operation::fold_chunks(operation::map(xs, f), copy_element, identity, op);
  else return operation::fold_chunks(xs, f, identity, op);
}

template <class Xs, class F> auto map_reduce(const Xs& xs, F&& f) {
  using U = detail::BodyResult<Xs, F>;
  if constexpr (std::is_floating_point_v<U>) {
    const Layout layout = detail::layout_to_sum_on(prelude::leading_layout(xs), 0); // see lengthen-blocks
    const auto body = bind_body(xs, layout, f);
    return static_cast<U>(intrinsic::stage<intrinsic::chunks, double>(
        &layout, layout.size(), [&](std::size_t i) -> double { return body(i); }));
  } else if constexpr (std::is_integral_v<U>) {
    return operation::map_reduce(xs, f, 0, [](U a, U b) { return a + b; });
  } else {
    return intrinsic::primitive<Sum, U>(operation::map(xs, f));
  }
}

template <class Xs> auto sum(const Xs& xs) { return operation::map_reduce(xs, copy_element); }

template <class Xs, class Identity, class Op> auto reduce(const Xs& xs, Identity&& identity, Op&& op) {
  return operation::fold_chunks(xs, copy_element, identity, op);
}

template <class Xs, class T = detail::ElementValue<Xs>, class Limits = std::numeric_limits<T>> T max(const Xs& xs) {
  const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  return operation::reduce(xs, lowest, [](T a, T b) { return std::isnan(a) || a >= b ? a : b; });
}

template <class Xs, class T = detail::ElementValue<Xs>, class Limits = std::numeric_limits<T>> T min(const Xs& xs) {
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  return operation::reduce(xs, highest, [](T a, T b) { return std::isnan(a) || a <= b ? a : b; });
}

template <class Xs> detail::LogSumExp<Xs> logsumexp(const Xs& xs) {
  const double largest = static_cast<double>(operation::max(stop_gradient(xs)));
  const double shift = std::isfinite(largest) ? largest : 0;
  return shift + std::log(operation::map_reduce(xs, [&](double x) { return std::exp(x - shift); }));
}

template <class Xs, class Zero, class F> auto accumulate(const Xs& xs, Zero&& zero, F&& f) {
  using U = std::remove_cvref_t<Zero>;
  const Layout layout = layout_for(xs);
  if (layout.size() == 0) return U(zero);
  const auto body = bind_body(xs, layout, f);
  if (intrinsic::sums_in_place()) {
    U total = zero;
    intrinsic::stage<intrinsic::chunks, void>(&layout, layout.size(), [&](std::size_t i) { body(i, total); });
    return U(std::move(total));
  }
  const U blank = zeros_like(stop_gradient(zero));
  const std::size_t first = detail::first_index(layout);
  return intrinsic::primitive<Sum, U>(for_each_chunk<U>(layout, detail::chunk_layout(layout), [&](detail::Chunk chunk) {
    U total = first + chunk.begin == 0 ? zero : blank;
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) body(i, total);
    return total;
  }));
}

template <class F> auto pmap(std::size_t n, F&& f) {
  using U = detail::ResultOf<F, std::size_t>;
  return run_and_share<intrinsic::tasks, U>(
      n, [&](U* element, std::size_t task) { prelude::fill(element, [&] { return f(task); }); });
}

template <class F> auto pmap_reduce(std::size_t n, F&& f) {
  using U = detail::ResultOf<F, std::size_t>;
  if constexpr (std::is_floating_point_v<U>) {
    detail::TaskPlan plan;
    return static_cast<U>(
        intrinsic::stage<intrinsic::tasks, double>(&plan, n, [&](std::size_t task) -> double { return f(task); }));
  } else {
    return operation::sum(operation::shard(operation::pmap(n, f)));
  }
}

// Branch k fills only member k of slot k.
template <class... F> auto parallel(F&&... branches) {
  using Results = std::tuple<detail::ResultOf<F>...>;
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    std::vector<Results> all =
        run_and_share<intrinsic::branches, Results>(sizeof...(F), [&](Results* place, std::size_t k) {
          ((k == K ? prelude::fill(&std::get<K>(*place), [&] { return branches(); }) : void()), ...);
        });
    return Results(std::move(std::get<K>(all[K]))...);
  }(std::index_sequence_for<F...>());
}

// The operations on data that take a body. Generated code could not pass them the lambda.

template <class T, class F> Rows<T> make_rows(std::size_t n, std::size_t cols, F&& fill) {
  const Layout layout = range(n).layout;
  const std::size_t first = detail::first_index(layout);
  return fill_rows<T>(layout, cols, [&](std::size_t i, std::span<T> row) { fill(first + i, row); });
}

template <class F> auto on_root(F&& f) {
  const Layout layout = detail::root_layout();
  if constexpr (std::is_void_v<decltype(f())>)
    intrinsic::stage<intrinsic::chunks, void>(&layout, 1, [&](std::size_t) { f(); });
  else
    return detail::ResultOf<F>(
        operation::gather(generate<detail::ResultOf<F>>(layout, [&](std::size_t) { return f(); }))[0]);
}

template <detail::Container Xs, class Cost> Xs balance(const Xs& xs, Cost&& cost) {
  const Sharded<double> costs = operation::map(
      xs, [&](const auto& element) { return detail::checked_cost(stop_gradient(static_cast<double>(cost(element)))); });
  return operation::reshard(xs, detail::balanced_layout(costs));
}

} // namespace operation
} // namespace shardgrad::prelude
#endif
