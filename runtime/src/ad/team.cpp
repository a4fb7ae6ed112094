#include "ad/team_plan.h"
#include "exec/session.h"
#include "exec/threads.h"
#include "support/doubles.h"

#include <shardgrad/ad/team.h>

#include <algorithm>
#include <numeric>

namespace shardgrad::detail {
namespace {

/// A program with its own OpenMP need have no Context.
std::size_t usable_threads() {
  const Session* const context = newest_session();
  const std::size_t own = in_body() ? 1 : size_of_new_team(0);
  return context ? std::min(own, context->threads()) : own;
}

bool wants_same_bits() {
  static const bool by_default = flag_from_environment("SG_REPRODUCIBLE");
  return newest_session() ? newest_session()->options().reproducible : by_default;
}

std::size_t start_of_part(std::size_t part, std::size_t parts, std::size_t size) {
  return part * (size / parts) + std::min(part, size % parts);
}

} // namespace

std::size_t count_shares(double work, std::size_t most) {
  constexpr double least_work = 20'000;
  constexpr std::size_t reproducible_shares = 8;
  if (!(work >= least_work) || most == 1) return 1;
  if (wants_same_bits()) return reproducible_shares;
  return most == 0 ? usable_threads() : std::min(most, usable_threads());
}

void* plan_team(Tape& tape, std::size_t shares, std::size_t chunks) {
  return &tape.make<TeamPlan>(std::min(shares, usable_threads()), chunks);
}

void note_reach(void* plan, std::size_t chunk, const void* base, std::ptrdiff_t first, std::ptrdiff_t last) {
  const auto start = reinterpret_cast<std::uintptr_t>(base);
  if (base)
    as<TeamPlan>(plan)->note_reach(chunk, start + static_cast<std::uintptr_t>(first),
                                   start + static_cast<std::uintptr_t>(last));
}

void reverse_in_order(void* plan) { as<TeamPlan>(plan)->reverse_in_order(); }

// Most reaches go on from a recent one, perhaps after the edge of a row.
void TeamPlan::note_reach(std::size_t chunk, std::uintptr_t first, std::uintptr_t last) {
  constexpr std::size_t most_searched = 8, widest_gap = 64;
  for (Reach& recent : std::span(reaches_).last(std::min(reaches_.size(), most_searched)))
    if (recent.chunk == chunk && first <= recent.last + widest_gap && recent.first <= last + widest_gap) {
      recent = {std::min(first, recent.first), std::max(last, recent.last), chunk};
      return;
    }
  reaches_.push_back({first, last, chunk});
}

// Each chunk, from the last, takes the first round that none of its rivals has.
void TeamPlan::choose_rounds() {
  std::vector<std::vector<std::size_t>> later_rivals(reaches_.empty() ? 0 : chunks());
  std::ranges::sort(reaches_, {}, &Reach::first);
  for (auto reach = reaches_.begin(); reach != reaches_.end(); ++reach)
    for (auto other = reach + 1; other != reaches_.end() && other->first <= reach->last; ++other)
      if (const auto [low, high] = std::minmax(reach->chunk, other->chunk); low != high)
        later_rivals[low].push_back(high);
  reaches_ = std::vector<Reach>();
  for (std::size_t chunk = later_rivals.size(); chunk-- > 0;)
    while (
        std::ranges::any_of(later_rivals[chunk], [&](std::size_t rival) { return rounds_[rival] == rounds_[chunk]; }))
      ++rounds_[chunk];
}

void TeamPlan::run_forward(Tape& tape, std::size_t size, std::span<double> totals, ChunkBody body) {
  choose_rounds();
  run(tape, size, totals, body, false);
}

void TeamPlan::run_backward(Tape& tape, std::size_t size, std::span<double> totals, ChunkBody body) const {
  run(tape, size, totals, body, true);
}

// A thread has the same chunks in every round and in both sweeps, so their memory is in its cache.
void TeamPlan::run(Tape& tape, std::size_t size, std::span<double> totals, ChunkBody body, bool is_backward) const {
  if (chunks() == 0) return;
  const std::size_t threads = is_backward && is_in_order_ ? 1 : std::min(threads_, chunks());
  const std::size_t stride = (totals.size() + 7) / 8 * 8;
  const Scratch memory(tape, chunks() * stride, sizeof(double));
  const auto partial_of = [&](std::size_t chunk) { return as<double>(memory.data()) + chunk * stride; };
  std::vector<Failure> failures(threads);
  std::vector<std::vector<LaterAddition>> additions(threads);

  const auto run_chunk = [&](std::size_t chunk, std::size_t thread) {
    std::fill_n(partial_of(chunk), totals.size(), 0);
    const Chunk part{start_of_part(chunk, chunks(), size), start_of_part(chunk + 1, chunks(), size), chunk, thread};
    failures[thread].guard(chunk, [&] { body(part, partial_of(chunk)); });
  };
  for (std::size_t round = 0; round <= (is_backward ? std::ranges::max(rounds_) : 0); ++round)
    run_each(threads, threads_, [&](std::size_t thread) {
      const BodyScope scope;
      std::vector<LaterAddition> own; // apart from the others' in memory
      auto* const outer = std::exchange(later_additions, &own);
      const std::size_t end = start_of_part(thread + 1, threads, chunks());
      for (std::size_t chunk = start_of_part(thread, threads, chunks()); chunk < end; ++chunk)
        if (!is_backward || rounds_[chunk] == round) run_chunk(chunk, thread);
      later_additions = outer;
      additions[thread] = std::move(own);
    });
  for (const Failure& each : failures)
    if (each) std::rethrow_exception(each.error);
  for (const auto& list : additions)
    for (const LaterAddition& each : list) each.add(each);

  constexpr std::size_t long_totals = std::size_t{1} << 14;
  const std::size_t slices = totals.size() < long_totals ? 1 : threads_;
  run_each(slices, threads_, [&](std::size_t slice) {
    const std::size_t first = start_of_part(slice, slices, totals.size());
    const std::span<double> part = totals.subspan(first, start_of_part(slice + 1, slices, totals.size()) - first);
    for (std::size_t chunk = 0; chunk < chunks(); ++chunk) add_doubles(part, partial_of(chunk) + first);
  });
}

} // namespace shardgrad::detail
