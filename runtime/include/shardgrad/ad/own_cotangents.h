// A call in which derivatives differ between ranks. Each rank has its own share of every cotangent: one starts the
// reverse sweep, and the shares of the replicated parameters are added at its end.
#pragma once

#include <shardgrad/ad/call.h>

namespace shardgrad::detail {

/// `are_connected` if it has distributed operations. Otherwise only messages join ranks, and each group that they join
/// computes the result for itself.
void keep_own_cotangents(Tape& tape, bool are_connected);
/// Collective: the sum of the ranks' shares.
double whole_cotangent(Tape& tape, double share);

void require_same_numbers(Tape& tape, const char* function, std::span<const double> result);
/// Collective: ends the forward sweep. Throws std::logic_error if the ranks' results differ, or a message lost a
/// derivative.
template <class T> void require_one_result(Tape& tape, const char* function, const T& result) {
  std::vector<double> numbers;
  append_seeds(numbers, result, result);
  require_same_numbers(tape, function, numbers);
}

template <class T> void visit_replicated_reals(RealVisitor visit, T& d) {
  if constexpr (std::is_floating_point_v<T>) visit_real(visit, d);
  else if constexpr (!Container<T>)
    for_each_parameter_part([&](const auto& part) { visit_replicated_reals(visit, writable(part)); }, d);
}

void add_shares_of(Tape& tape, FunctionRef<void(RealVisitor)> traverse);
/// Collective: completes the gradients of replicated parameters.
template <class... D> void add_shares(Tape& tape, D&... gradients) {
  add_shares_of(tape, [&]([[maybe_unused]] RealVisitor visit) { (visit_replicated_reals(visit, gradients), ...); });
}

} // namespace shardgrad::detail
