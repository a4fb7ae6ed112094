// What generated code calls to run a loop again from a few of its states.
#pragma once

#include <shardgrad/ad/tape.h>

#include <bit>
#include <cstdint>
#include <initializer_list>

namespace shardgrad::detail {

// The memory of a loop's state. A step that runs again gets the same blocks and shadows, if anything still needs them.
void* allocate_state(Tape& tape, unsigned site, std::size_t count, std::size_t size);
void* shadow_of_state(Tape& tape, void* memory);
void release_state(Tape& tape, void* memory);

/// Holds at most `budget` states, or about the square root of the steps if that is 0. `steps` is 0 if it is unknown.
/// The state is the live memory of `sites`, and the values given to `before_step`.
void* start_checkpoints(Tape& tape, std::size_t budget, std::size_t steps, std::initializer_list<unsigned> sites);
void before_step_with(void* checkpoints, std::initializer_list<std::uint64_t> carried);
void after_last_step(void* checkpoints);

void begin_reverse(void* checkpoints);
/// Restores the latest state at or before `step`, and returns which step that is.
std::size_t restore_before(void* checkpoints, std::size_t step);
std::uint64_t restored_bits(void* checkpoints, std::size_t k);
void before_saved_step(void* checkpoints);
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
  return std::bit_cast<T>(restored_bits(checkpoints, k));
}

/// How many steps to run before keeping another state, so that `steps` steps are reversed with the fewest repeats.
/// `states` counts the one at their start.
std::size_t binomial_advance(std::size_t steps, std::size_t states);

} // namespace shardgrad::detail
