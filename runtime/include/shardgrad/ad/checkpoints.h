// What generated code calls to run a loop again from a few of its states.
#pragma once

#include <shardgrad/ad/journal.h>
#include <shardgrad/ad/state.h>

#include <bit>
#include <cstdint>
#include <initializer_list>

namespace shardgrad::detail {

struct LoopOptions {
  /// The state is the live memory of these, and the values given to `before_step`.
  std::initializer_list<unsigned> sites = {};
  /// Its steps have effects, or read what may change.
  bool keeps_journal = false;
  /// All that a step saves is on this tape, so several may be saved at once if the budget has room for them.
  bool saves_runs = false;
};

/// Holds at most `budget` states, or about the square root of the steps if that is 0. The largest budget is like 0, but
/// may take up to 96 MB to repeat fewer steps. `steps` is 0 if it is unknown.
void* start_checkpoints(Tape& tape, std::size_t budget, std::size_t steps, const LoopOptions& options);
void* start_checkpoints(Tape& tape, std::size_t budget, std::size_t steps, bool keeps_journal, bool saves_runs,
                        auto... sites) {
  return start_checkpoints(tape, budget, steps, {{sites...}, keeps_journal, saves_runs});
}
void before_step_with(void* checkpoints, std::initializer_list<std::uint64_t> carried);
void after_last_step(void* checkpoints);

// The reverse sweep takes runs of steps, last first.
void begin_reverse(void* checkpoints);
/// Chooses the run that ends before step `end`, and restores the latest state before it. Returns that state's step.
std::size_t restore_before(void* checkpoints, std::size_t end);
std::uint64_t restored_bits(void* checkpoints, std::size_t k);
std::size_t first_saved_step(void* checkpoints);
void before_saved_steps(void* checkpoints);
void after_saved_steps(void* checkpoints);
void end_reverse(void* checkpoints);

template <class... T> void before_step(void* checkpoints, T... carried) {
  [[maybe_unused]] const auto bits = []<class U>(U value) {
    if constexpr (std::is_floating_point_v<U>) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    else if constexpr (std::is_pointer_v<U>) return std::bit_cast<std::uint64_t>(value);
    else return static_cast<std::uint64_t>(value);
  };
  before_step_with(checkpoints, {bits(carried)...});
}

template <class T> T restored(void* checkpoints, std::size_t k) {
  const std::uint64_t bits = restored_bits(checkpoints, k);
  if constexpr (std::is_floating_point_v<T>) return static_cast<T>(std::bit_cast<double>(bits));
  else if constexpr (std::is_pointer_v<T>) return std::bit_cast<T>(bits);
  else return static_cast<T>(bits);
}

/// How many steps to run before keeping another state, so that `steps` steps are reversed with the fewest repeats.
/// `states` counts the one at their start.
std::size_t binomial_advance(std::size_t steps, std::size_t states);

} // namespace shardgrad::detail
