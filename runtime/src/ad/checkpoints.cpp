#include <shardgrad/ad/checkpoints.h>
#include <shardgrad/support/bytes.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace shardgrad::detail {

struct StateHeap {
  struct Block {
    using Memory = std::unique_ptr<void, decltype(&free_aligned)>;
    unsigned site;
    std::size_t bytes;
    Memory memory, shadow;
  };
  using Blocks = std::map<void*, std::shared_ptr<Block>>;

  Blocks live;
  /// Allocations are numbered in program order, which is how a repeated step finds its own.
  std::size_t next_number = 0;
  std::map<std::size_t, std::weak_ptr<Block>> by_number;
  std::size_t sweep_at = 64;
};

namespace {

StateHeap& heap_of(Tape& tape) {
  if (!tape.state_heap) tape.state_heap = std::make_shared<StateHeap>();
  return *tape.state_heap;
}

/// One byte more, so that a pointer past its end is in no other block.
StateHeap::Block::Memory allocate_block(std::size_t bytes) { return {allocate_aligned(bytes + 1, 1), free_aligned}; }

/// The contents of some blocks, with what was live and exposed beside them.
struct Snapshot {
  std::size_t step = 0, next_number = 0;
  StateHeap::Blocks live;
  Exposures exposures;
  std::vector<std::shared_ptr<StateHeap::Block>> copied;
  std::vector<std::byte> contents;
  std::vector<std::uint64_t> carried;

  void take(Tape& tape, const StateHeap::Blocks& blocks, std::span<const unsigned> sites) {
    live = heap_of(tape).live;
    next_number = heap_of(tape).next_number;
    exposures = tape.exposures;
    copied.clear();
    contents.clear();
    for (const auto& [memory, block] : blocks)
      if (std::ranges::count(sites, block->site) > 0) copied.push_back(block);
    std::size_t bytes = 0;
    for (const auto& block : copied) bytes += block->bytes;
    contents.reserve(bytes);
    for (const auto& block : copied)
      contents.insert(contents.end(), as<std::byte>(block->memory.get()),
                      as<std::byte>(block->memory.get()) + block->bytes);
  }

  void restore(Tape& tape) const {
    heap_of(tape).live = live;
    heap_of(tape).next_number = next_number;
    tape.exposures = exposures;
    auto from = contents.begin();
    for (const auto& block : copied)
      from =
          std::ranges::copy_n(from, static_cast<std::ptrdiff_t>(block->bytes), as<std::byte>(block->memory.get())).in;
  }
};

class Checkpoints {
public:
  Checkpoints(Tape& tape, std::size_t budget, std::size_t steps, std::initializer_list<unsigned> sites)
      : tape_(tape), budget_(budget), end_(steps), sites_(sites) {}

  void mark() { mark_ = tape_.mark(); }

  void before_step(std::initializer_list<std::uint64_t> carried) {
    tape_.rewind(mark_);
    if (step_ == due_) {
      if (end_ == 0) thin_out();
      if (held_ == snapshots_.size()) snapshots_.emplace_back();
      Snapshot& snapshot = snapshots_[held_++];
      snapshot.take(tape_, heap_of(tape_).live, sites_);
      snapshot.step = step_;
      snapshot.carried = carried;
      plan_next();
    }
    ++step_;
  }

  void after_last_step() {
    steps_ = step_;
    at_the_ends_ = heap_of(tape_).live;
    if (held_ > 0) at_the_ends_.insert(snapshots_[0].live.begin(), snapshots_[0].live.end());
  }

  // Replaying overwrites memory that the rest of the reverse pass may read in a later run, so it is put back.
  void begin_reverse() {
    before_reverse_.take(tape_, at_the_ends_, sites_);
    position_ = tape_.position();
    tape_.seek_past_saved();
    mark();
  }

  std::size_t restore_before(std::size_t step) {
    tape_.rewind(mark_);
    while (snapshots_[held_ - 1].step > step) --held_;
    const Snapshot& snapshot = snapshots_[held_ - 1];
    snapshot.restore(tape_);
    step_ = snapshot.step;
    end_ = step + 1;
    plan_next();
    return step_;
  }

  std::uint64_t restored(std::size_t k) const { return snapshots_[held_ - 1].carried[k]; }

  // The shadows of what is live between two steps hold cotangents, until the earlier step is reversed too.
  void before_saved_step() { frontier_ = {heap_of(tape_).live, std::move(frontier_.first)}; }

  void end_reverse() {
    tape_.rewind(mark_);
    before_reverse_.restore(tape_);
    tape_.resume_at(position_);
    before_reverse_ = {};
    frontier_ = {};
    snapshots_.resize(held_ = std::min<std::size_t>(held_, 1));
  }

private:
  std::size_t budget_for(std::size_t steps) const {
    return budget_ > 0 ? budget_ : static_cast<std::size_t>(std::sqrt(2 * static_cast<double>(steps))) + 1;
  }

  void plan_next() {
    const std::size_t start = snapshots_[held_ - 1].step, budget = budget_for(std::max(steps_, end_));
    if (end_ == 0) due_ = budget_ == 1 ? never : start + interval_;
    else due_ = held_ < budget ? start + binomial_advance(end_ - start, budget - held_ + 1) : never;
  }

  // With no end in sight, states are evenly spaced, and half the budget is left for the reverse pass.
  void thin_out() {
    if (held_ < 2 || held_ % 2 != 0 || 2 * (held_ + 2) <= budget_for(4 * step_)) return;
    for (std::size_t k = 1; k < held_ / 2; ++k) std::swap(snapshots_[k], snapshots_[2 * k]);
    held_ /= 2;
    interval_ *= 2;
  }

  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  Tape& tape_;
  std::size_t budget_, end_;
  std::vector<unsigned> sites_;
  Tape::Mark mark_{};
  std::size_t step_ = 0, steps_ = 0, due_ = 0, interval_ = 1, position_ = 0;
  std::vector<Snapshot> snapshots_; // the first `held_` are in use; the rest keep their memory
  std::size_t held_ = 0;
  Snapshot before_reverse_;
  StateHeap::Blocks at_the_ends_;
  std::pair<StateHeap::Blocks, StateHeap::Blocks> frontier_;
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

void* allocate_state(Tape& tape, unsigned site, std::size_t count, std::size_t size) {
  StateHeap& heap = heap_of(tape);
  if (heap.by_number.size() >= heap.sweep_at) {
    std::erase_if(heap.by_number, [](const auto& entry) { return entry.second.expired(); });
    heap.sweep_at = 2 * heap.by_number.size() + 64;
  }
  const std::size_t bytes = byte_count(count, size);
  std::weak_ptr<StateHeap::Block>& known = heap.by_number[heap.next_number++];
  std::shared_ptr<StateHeap::Block> block = known.lock();
  if (!block)
    known = block = std::make_shared<StateHeap::Block>(
        StateHeap::Block{site, bytes, allocate_block(bytes), {nullptr, free_aligned}});
  std::memset(block->memory.get(), 0, bytes); // as a tangent must start
  heap.live[block->memory.get()] = tape.make<std::shared_ptr<StateHeap::Block>>(block);
  return block->memory.get();
}

void* shadow_of_state(Tape& tape, void* memory) {
  StateHeap::Block& block = *heap_of(tape).live.at(memory);
  if (!block.shadow) {
    block.shadow = allocate_block(block.bytes);
    std::memset(block.shadow.get(), 0, block.bytes);
  }
  return block.shadow.get();
}

void release_state(Tape& tape, void* memory) {
  if (auto entry = heap_of(tape).live.extract(memory))
    tape.make<std::shared_ptr<StateHeap::Block>>(std::move(entry.mapped()));
}

void* start_checkpoints(Tape& tape, std::size_t budget, std::size_t steps, std::initializer_list<unsigned> sites) {
  Checkpoints& checkpoints = tape.make<Checkpoints>(tape, budget, steps, sites);
  checkpoints.mark();
  return &checkpoints;
}

void before_step_with(void* checkpoints, std::initializer_list<std::uint64_t> carried) {
  as<Checkpoints>(checkpoints)->before_step(carried);
}
void after_last_step(void* checkpoints) { as<Checkpoints>(checkpoints)->after_last_step(); }
void begin_reverse(void* checkpoints) { as<Checkpoints>(checkpoints)->begin_reverse(); }
std::size_t restore_before(void* checkpoints, std::size_t step) {
  return as<Checkpoints>(checkpoints)->restore_before(step);
}
std::uint64_t restored_bits(void* checkpoints, std::size_t k) { return as<Checkpoints>(checkpoints)->restored(k); }
void before_saved_step(void* checkpoints) { as<Checkpoints>(checkpoints)->before_saved_step(); }
void end_reverse(void* checkpoints) { as<Checkpoints>(checkpoints)->end_reverse(); }

} // namespace shardgrad::detail
