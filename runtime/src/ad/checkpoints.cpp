#include "ad/snapshot.h"

#include <shardgrad/ad/checkpoints.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace shardgrad::detail {
namespace {

/// Keeps alive the shadows of all that is live between two steps.
struct Boundary {
  StateBlocks blocks;
  std::vector<std::shared_ptr<void>> companions;
};

class Checkpoints {
public:
  Checkpoints(Tape& tape, std::size_t budget, std::size_t steps, const LoopOptions& options)
      : tape_(tape), budget_(budget == never ? 0 : budget), end_(steps), sites_(options.sites),
        saves_runs_(options.saves_runs), favours_speed_(budget == never),
        first_number_(StateHeap::of(tape).next_number) {
    if (options.keeps_journal && !tape.journal) own_journal_ = std::make_unique<Journal>();
    journal_ = tape.journal ? tape.journal : own_journal_.get();
    enter(is_first_run(tape) ? Journal::Mode::recording : Journal::Mode::replaying);
  }

  void mark() {
    mark_ = tape_.mark();
    marked_position_ = tape_.position();
  }

  void before_step(std::initializer_list<std::uint64_t> carried) {
    forget_plain_step();
    tape_.state_heap->is_in_plain_step = true;
    if (journal_mode(tape_) == Journal::Mode::recording) tape_.journal->end_step();
    if (step_ == due_) {
      if (end_ == 0) thin_out();
      if (held_ == states_.size()) states_.emplace_back();
      State& state = states_[held_++];
      state.snapshot.take(tape_, tape_.state_heap->live, sites_);
      state.step = step_;
      state.carried = carried;
      plan_next();
    }
    ++step_;
  }

  void after_last_step() {
    steps_ = step_;
    tape_.state_heap->end_plain_steps();
    at_the_ends_ = boundary();
    if (held_ > 0) at_the_ends_.blocks.insert(states_[0].snapshot.live().begin(), states_[0].snapshot.live().end());
    forget_plain_step();
    leave();
  }

  // Replaying overwrites memory that the rest of the reverse sweep may read in a later run, so it is put back.
  void begin_reverse() {
    enter(Journal::Mode::replaying);
    before_reverse_.take(tape_, at_the_ends_.blocks, sites_);
    tape_.state_heap->live.clear();
    position_ = tape_.position();
    tape_.seek_past_saved();
    mark();
    longest_run_ = 1;
  }

  std::size_t restore_before(std::size_t end) {
    if (end == 0) return first_saved_ = 0;
    tape_.rewind(mark_);
    while (states_[held_ - 1].step >= end) states_[--held_].snapshot.clear();
    states_[held_ - 1].snapshot.restore(tape_, sites_);
    step_ = states_[held_ - 1].step;
    end_ = end;
    first_saved_ = choose_first_saved();
    // The run takes the place of the states that are not held.
    if (budget_ > 0 && end - first_saved_ > 1) {
      states_.resize(held_);
      tape_.spare_states.clear();
    }
    plan_next();
    return step_;
  }

  std::uint64_t restored(std::size_t k) const { return held_ > 0 ? states_[held_ - 1].carried[k] : 0; }
  std::size_t first_saved() const { return first_saved_; }

  // The shadows at a boundary hold cotangents, until the steps before it are reversed too.
  void before_saved_steps() {
    tape_.state_heap->end_plain_steps();
    frontier_ = {boundary(), std::move(frontier_.first)};
    forget_plain_step();
    bytes_before_run_ = bytes_taken();
  }

  void after_saved_steps() {
    if (!saves_runs_ || end_ <= first_saved_) return;
    const std::size_t length = end_ - first_saved_;
    bytes_per_step_ = std::max(bytes_per_step_, (bytes_taken() - bytes_before_run_) / length);
    // Runs lengthen by degrees, since the last steps may save less than the others.
    longest_run_ = std::max(longest_run_, 2 * length);
  }

  void end_reverse() {
    tape_.rewind(mark_);
    before_reverse_.restore(tape_, sites_);
    tape_.resume_at(position_);
    leave();
    before_reverse_.spare(tape_);
    frontier_ = {};
    held_ = std::min<std::size_t>(held_, 1);
    for (; states_.size() > held_; states_.pop_back()) states_.back().snapshot.spare(tape_);
  }

private:
  struct State {
    Snapshot snapshot;
    std::size_t step = 0;
    std::vector<std::uint64_t> carried;
  };

  void enter(Journal::Mode mode) {
    outer_journal_ = std::exchange(tape_.journal, journal_);
    if (journal_) outer_mode_ = std::exchange(journal_->mode, mode);
  }
  void leave() {
    if (journal_) journal_->mode = outer_mode_;
    tape_.journal = outer_journal_;
  }

  // The functions that a step calls save their values even in a plain step.
  void forget_plain_step() {
    tape_.rewind(mark_);
    tape_.resume_at(marked_position_);
  }

  Boundary boundary() const {
    Boundary boundary{tape_.state_heap->live, {}};
    for (const StateHeap::Companion& each : tape_.state_heap->companions)
      if (each.number >= first_number_ && !each.owner.expired() && (!each.late || each.late->has_memory()))
        boundary.companions.push_back(each.thing);
    return boundary;
  }

  std::size_t bytes_taken() const {
    return saves_runs_ ? tape_.bytes_used() + tape_.bytes_elsewhere() + tape_.state_heap->bytes_handed_out : 0;
  }

  std::size_t budget_for(std::size_t steps) const {
    if (budget_ > 0) return budget_;
    return is_roomy(steps) ? 3 * root_of(steps) : root_of(2 * steps);
  }
  /// Whether it can afford to run each step again only once.
  bool is_roomy(std::size_t steps) const {
    constexpr std::size_t most_bytes = 96'000'000;
    return favours_speed_ && saves_runs_ &&
           (states_.empty() || 3 * root_of(steps) * (states_[0].snapshot.bytes() + sizeof(State)) <= most_bytes);
  }
  static std::size_t root_of(std::size_t steps) {
    return static_cast<std::size_t>(std::sqrt(static_cast<double>(steps))) + 1;
  }

  /// The step of the state to keep after the one at `start`, with `held` in all so far.
  std::size_t next_state(std::size_t start, std::size_t held) const {
    const std::size_t budget = budget_for(std::max(steps_, end_));
    if (end_ == 0) return budget == 1 ? never : start + interval_;
    // The rest of the budget is likely to hold all the steps between two of these.
    if (steps_ == 0 && is_roomy(end_)) return start + root_of(end_);
    return held < budget ? start + binomial_advance(end_ - start, budget - held + 1) : never;
  }

  void plan_next() { due_ = next_state(states_[held_ - 1].step, held_); }

  /// How many steps can be saved in the memory of the states that are not held, and the one step that always may.
  std::size_t run_length(std::size_t held) const {
    const State& state = states_[held_ - 1];
    const std::size_t budget = budget_for(steps_), spare = std::min(budget - std::min(budget, held), steps_);
    const std::size_t room = spare * (state.snapshot.bytes() + sizeof(State));
    return std::min(1 + room / bytes_per_step_, longest_run_);
  }

  // Follows the schedule until the steps that remain fit in one run.
  std::size_t choose_first_saved() const {
    for (std::size_t start = step_, held = held_;; ++held) {
      const std::size_t first = end_ - std::min(run_length(held), end_ - start);
      if (first == start || (start = next_state(start, held)) >= first) return first;
    }
  }

  // With no end in sight, states are evenly spaced, and half the budget is left for the reverse sweep.
  void thin_out() {
    if (held_ < 2 || held_ % 2 != 0 || 2 * (held_ + 2) <= budget_for(4 * step_)) return;
    for (std::size_t k = 1; k < held_ / 2; ++k) std::swap(states_[k], states_[2 * k]);
    for (std::size_t k = held_ / 2; k < held_; ++k) states_[k].snapshot.clear();
    held_ /= 2;
    interval_ *= 2;
  }

  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  Tape& tape_;
  std::size_t budget_, end_;
  std::vector<unsigned> sites_;
  bool saves_runs_, favours_speed_;
  std::size_t first_number_;
  std::unique_ptr<Journal> own_journal_;
  Journal *journal_ = nullptr, *outer_journal_ = nullptr; // an enclosing loop shares its own
  Journal::Mode outer_mode_ = Journal::Mode::idle;

  Tape::Mark mark_{};
  std::size_t marked_position_ = 0, position_ = 0;
  std::size_t step_ = 0, steps_ = 0, due_ = 0, interval_ = 1;
  std::size_t first_saved_ = 0, longest_run_ = 1, bytes_per_step_ = 1, bytes_before_run_ = 0;

  std::vector<State> states_; // the first `held_` are in use; the rest keep their memory
  std::size_t held_ = 0;
  Snapshot before_reverse_;
  Boundary at_the_ends_;
  std::pair<Boundary, Boundary> frontier_;
};

} // namespace

// With s states and at most r repeats of any step, C(s + r, s) steps can be reversed (Griewank, 1992).
std::size_t binomial_advance(std::size_t steps, std::size_t states) {
  const auto s = static_cast<double>(states);
  double repeats = 0, reach = 1, one_fewer = 0, two_fewer = 0;
  while (reach < static_cast<double>(steps)) {
    two_fewer = std::exchange(one_fewer, reach);
    ++repeats;
    reach = std::round(reach * (s + repeats) / repeats);
  }
  const double with_a_state_fewer = reach - one_fewer;
  return static_cast<std::size_t>(std::max({1.0, two_fewer, static_cast<double>(steps) - with_a_state_fewer}));
}

void* start_checkpoints(Tape& tape, std::size_t budget, std::size_t steps, const LoopOptions& options) {
  Checkpoints& checkpoints = tape.make<Checkpoints>(tape, budget, steps, options);
  checkpoints.mark();
  return &checkpoints;
}

void before_step_with(void* checkpoints, std::initializer_list<std::uint64_t> carried) {
  as<Checkpoints>(checkpoints)->before_step(carried);
}
void after_last_step(void* checkpoints) { as<Checkpoints>(checkpoints)->after_last_step(); }
void begin_reverse(void* checkpoints) { as<Checkpoints>(checkpoints)->begin_reverse(); }
std::size_t restore_before(void* checkpoints, std::size_t end) {
  return as<Checkpoints>(checkpoints)->restore_before(end);
}
std::uint64_t restored_bits(void* checkpoints, std::size_t k) { return as<Checkpoints>(checkpoints)->restored(k); }
std::size_t first_saved_step(void* checkpoints) { return as<Checkpoints>(checkpoints)->first_saved(); }
void before_saved_steps(void* checkpoints) { as<Checkpoints>(checkpoints)->before_saved_steps(); }
void after_saved_steps(void* checkpoints) { as<Checkpoints>(checkpoints)->after_saved_steps(); }
void end_reverse(void* checkpoints) { as<Checkpoints>(checkpoints)->end_reverse(); }

} // namespace shardgrad::detail
