#pragma once

#include <shardgrad/exec/collective_call.h>
#include <shardgrad/exec/fold.h>
#include <shardgrad/ops/sum.h>

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace shardgrad {
namespace detail {

template <class F, class... Args>
using ResultOf = typename Evaluated<std::remove_cvref_t<std::invoke_result_t<F&, Args...>>>::type;

/// Calls `visit` with the index, as a constant, that equals `chosen`.
template <std::size_t... I, class F> void visit_index(std::index_sequence<I...> /*all*/, std::size_t chosen, F visit) {
  ((I == chosen ? visit(std::integral_constant<std::size_t, I>()) : void()), ...);
}

} // namespace detail

/// f(0), ..., f(n - 1) on every rank. The tasks are handed to ranks on demand.
template <class F> std::vector<detail::ResultOf<F, std::size_t>> pmap(std::size_t n, F f) {
  using U = detail::ResultOf<F, std::size_t>;
  detail::CollectiveCall call("pmap");
  call.compare("n", n).compare_type<F>("f");
  const auto slots = std::make_unique<U[]>(n);
  const detail::TaskPlan plan =
      detail::run_tasks(n, {}, [&](const detail::Chunk& task, double*) { slots[task.begin] = f(task.begin); });
  return detail::share_results(plan, n, slots.get());
}

/// The sum of f(0), ..., f(n - 1), member by member. The tasks are handed to ranks on demand.
template <class F> detail::ResultOf<F, std::size_t> pmap_reduce(std::size_t n, F f) {
  using U = detail::ResultOf<F, std::size_t>;
  using Total = detail::Total<U>;
  detail::require_summable<U>();
  detail::CollectiveCall call("pmap_reduce");
  call.compare("n", n).compare_type<F>("f");
  if (n == 0) return call.confirm(), U{};
  if constexpr (std::is_same_v<Total, double>) {
    double total = 0;
    detail::run_tasks(n, {&total, 1}, [&](const detail::Chunk& task, double* partial) { *partial += f(task.begin); });
    return static_cast<U>(total);
  } else {
    auto run = [&](const detail::Chunk& task) { return detail::converted<Total>(f(task.begin)); };
    detail::AddInto add;
    return detail::converted<U>(detail::fold_encoded<Total>(detail::fold_tasks, n, run, add));
  }
}

/// Runs independent branches side by side, across ranks and then threads, and gives every rank all results.
template <class... F> std::tuple<detail::ResultOf<F>...> parallel(F... branches) {
  constexpr std::index_sequence_for<F...> all;
  detail::CollectiveCall call("parallel");
  call.compare_type<void(F * ...)>("the list of branches");
  const std::tuple<F&...> bodies(branches...);
  std::tuple<detail::ResultOf<F>...> results;
  const detail::TaskPlan plan = detail::run_branches(sizeof...(F), {}, [&](const detail::Chunk& branch, double*) {
    detail::visit_index(all, branch.begin, [&](auto i) { std::get<i>(results) = std::get<i>(bodies)(); });
  });
  detail::exchange_results(
      plan,
      [&](std::size_t branch, detail::Bytes& out) {
        detail::visit_index(all, branch, [&](auto i) { detail::encode(out, std::get<i>(results)); });
      },
      [&](std::size_t branch, detail::Reader& in) {
        detail::visit_index(all, branch, [&](auto i) { detail::decode(in, std::get<i>(results)); });
      });
  return results;
}

} // namespace shardgrad
