#include "ad/deferred.h"

#include "exec/session.h"
#include "exec/threads.h"
#include "support/doubles.h"

#include <shardgrad/ad/stage.h>
#include <shardgrad/exec/collectives.h>

#include <algorithm>

namespace shardgrad::detail {
namespace {

/// Shadows that touch share one copy, since a pointer to where they meet may lead into either.
std::vector<ReducedShadow> joined_ranges(std::span<const ReducedShadow> parameters) {
  std::vector<ReducedShadow> sorted(parameters.begin(), parameters.end()), ranges;
  std::ranges::sort(sorted, {}, &ReducedShadow::key);
  for (const ReducedShadow& each : sorted) {
    if (!ranges.empty() && ranges.back().ends_at(each)) ranges.back().count += each.count;
    else ranges.push_back(each);
  }
  return ranges;
}

std::size_t position_in(const ReducedShadow& range, const ReducedShadow& part) {
  return static_cast<std::size_t>(part.shadow - range.shadow) / range.real_size();
}

} // namespace

const ReducedShadow* PersistentCopies::range_of(const void* shadow, bool of_floats) const {
  const auto after =
      std::ranges::upper_bound(ranges_, ReducedShadow::key_of(shadow, of_floats), {}, &ReducedShadow::key);
  return after != ranges_.begin() && after[-1].holds(shadow, of_floats) ? &after[-1] : nullptr;
}

PersistentCopies::Copy& PersistentCopies::copy_of(const ReducedShadow& range) {
  if (!memory_) {
    memory_ = Tape::acquire();
    copies_.resize(ranges_.size());
  }
  Copy& copy = copies_[static_cast<std::size_t>(&range - ranges_.data())];
  if (!copy.totals) copy.totals = as<double>(memory_->scratch.allocate(range.count * sizeof(double), Fill::zeros));
  return copy;
}

void* PersistentCopies::find(void* shadow, bool of_floats) {
  const ReducedShadow* const range = range_of(shadow, of_floats);
  if (!range) return shadow;
  Copy& copy = copy_of(*range);
  const std::ptrdiff_t offset = as<std::byte>(shadow) - range->shadow;
  if (!of_floats) return as<std::byte>(copy.totals) + offset;
  if (!copy.floats) copy.floats = as<float>(memory_->scratch.allocate(range->bytes(), Fill::zeros));
  if (!std::exchange(copy.is_open, true)) open_.push_back(range);
  return as<std::byte>(copy.floats) + offset;
}

void PersistentCopies::flush_floats() {
  for (const ReducedShadow* range : open_) {
    Copy& copy = copy_of(*range);
    move_into(copy.totals, copy.floats, range->count);
    copy.is_open = false;
  }
  open_.clear();
}

double* PersistentCopies::totals_of(const ReducedShadow& parameter) {
  const ReducedShadow& range = *range_of(parameter.shadow, parameter.of_floats);
  return copy_of(range).totals + position_in(range, parameter);
}

const double* PersistentCopies::totals_if_any(const ReducedShadow& parameter) const {
  if (copies_.empty()) return nullptr;
  const ReducedShadow* const range = range_of(parameter.shadow, parameter.of_floats);
  const double* const totals = copies_[static_cast<std::size_t>(range - ranges_.data())].totals;
  return totals ? totals + position_in(*range, parameter) : nullptr;
}

Deferred& Deferred::of(Tape& tape, std::span<const int> sites) {
  if (!tape.deferred) tape.deferred = std::make_shared<Deferred>(tape.reduced);
  tape.deferred->sites_.insert(sites.begin(), sites.end());
  return *tape.deferred;
}

Deferred::Deferred(const ReducedShadows& shadows) : ranges_(joined_ranges(shadows.all_parameters())) {
  for (const ReducedShadow& range : ranges_) float_count_ += range.of_floats ? range.count : 0;
  const std::size_t workers = in_body() ? 1 : session().threads();
  workers_.reserve(workers);
  for (std::size_t k = 0; k < workers; ++k) workers_.emplace_back(ranges_);
}

void Deferred::add(std::span<const ReducedShadow> parameters, const double* totals) {
  for (const ReducedShadow& each : parameters) {
    add_doubles({workers_.front().totals_of(each), each.count}, totals);
    totals += each.count;
  }
}

/// Calls `visit(part, position, totals)` for what each worker added, in the workers' order. Parts run side by side.
template <class Visit> void Deferred::for_each_part(std::span<const ReducedShadow> parameters, Visit visit) const {
  constexpr std::size_t longest = std::size_t{1} << 14;
  std::vector<std::pair<ReducedShadow, std::size_t>> parts;
  std::size_t position = 0;
  for (ReducedShadow rest : parameters) {
    while (rest.count > 0) {
      ReducedShadow part = rest;
      part.count = std::min(rest.count, longest);
      parts.emplace_back(part, std::exchange(position, position + part.count));
      rest.shadow += part.bytes();
      rest.count -= part.count;
    }
  }
  const std::size_t shares = position > longest ? workers_.size() : 1;
  run_each(shares, shares, [&](std::size_t share) {
    for (std::size_t k = share * parts.size() / shares; k < (share + 1) * parts.size() / shares; ++k)
      for (const PersistentCopies& worker : workers_)
        if (const double* const totals = worker.totals_if_any(parts[k].first))
          visit(parts[k].first, parts[k].second, totals);
  });
}

void Deferred::finish(Tape& tape) const {
  const std::vector<ReducedShadow> parameters = tape.reduced.parameters(std::vector(sites_.begin(), sites_.end()));
  if (peer_count() == 1)
    return for_each_part(parameters, [](const ReducedShadow& part, std::size_t /*position*/, const double* totals) {
      add_totals({&part, 1}, totals, 1);
    });
  const std::size_t count = total_count(parameters);
  const Scratch memory(tape, count, sizeof(double), Fill::zeros);
  const std::span<double> sums(as<double>(memory.data()), count);
  for_each_part(parameters, [&](const ReducedShadow& part, std::size_t position, const double* totals) {
    add_doubles(sums.subspan(position, part.count), totals);
  });
  all_reduce(sums);
  add_totals(parameters, sums.data(), 1);
}

void finish_deferred(Tape& tape) {
  if (const std::shared_ptr<Deferred> deferred = std::exchange(tape.deferred, nullptr)) deferred->finish(tape);
}

} // namespace shardgrad::detail
