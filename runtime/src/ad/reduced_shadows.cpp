#include "support/wide_vectors.h"

#include <shardgrad/ad/memory.h>
#include <shardgrad/ad/reduced_shadows.h>

#include <algorithm>
#include <unordered_map>

namespace shardgrad::detail {
namespace {

// A zero total leaves its slot alone, which may hold a pointer or half of another kind of real.
template <class Real> void add_nonzero(Real* shadow, const double* totals, std::size_t count, double scale) {
  constexpr std::size_t block = 32;
  const auto add = [&](std::size_t i) { shadow[i] += static_cast<Real>(scale * totals[i]); };
  const auto add_some = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i)
      if (totals[i] != 0) add(i);
  };
  std::size_t first = 0;
  for (; first + block <= count; first += block) {
    std::size_t zeros = 0;
#pragma omp simd reduction(+ : zeros)
    for (std::size_t i = 0; i < block; ++i) zeros += totals[first + i] == 0 ? 1 : 0;
    if (zeros == 0) {
#pragma omp simd
      for (std::size_t i = 0; i < block; ++i) add(first + i);
    } else if (zeros < block) {
      add_some(first, first + block);
    }
  }
  add_some(first, count);
}

std::vector<ReducedShadow> at_sites(std::span<const ReducedShadow> all, std::span<const int> sites) {
  std::vector<ReducedShadow> found;
  for (const ReducedShadow& each : sites.empty() ? std::span<const ReducedShadow>() : all)
    if (each.count > 0 && std::ranges::count(sites, each.site) > 0) found.push_back(each);
  return found;
}

} // namespace

struct ReducedShadows::Positions : std::unordered_multimap<const void*, std::size_t> {};

ReducedShadows::ReducedShadows() : positions_(std::make_unique<Positions>()) {}
ReducedShadows::ReducedShadows(ReducedShadows&&) noexcept = default;
ReducedShadows& ReducedShadows::operator=(ReducedShadows&&) noexcept = default;
ReducedShadows::~ReducedShadows() = default;

ReducedShadows& ReducedShadows::operator=(const ReducedShadows& other) {
  locals_ = other.locals_;
  parameters_ = other.parameters_;
  positions_ = std::make_unique<Positions>(*other.positions_);
  removed_ = other.removed_;
  parameter_reals_ = other.parameter_reals_;
  return *this;
}

void ReducedShadows::add(int site, void* shadow, std::size_t bytes, unsigned reals, Owner owner) {
  for (const Reals kind : {doubles, floats}) {
    ReducedShadow reduced{as<std::byte>(shadow), 0, kind == floats, owner, site};
    reduced.count = bytes / reduced.real_size();
    if ((reals & kind) == 0 || reduced.count == 0) continue;
    if (owner == Owner::local) {
      positions_->emplace(shadow, locals_.size());
      locals_.push_back(reduced);
    } else {
      const auto group = [](const ReducedShadow& each) {
        return each.owner == Owner::parameter ? static_cast<int>(each.of_floats) : 2;
      };
      parameters_.insert(std::ranges::upper_bound(parameters_, group(reduced), {}, group), reduced);
      parameter_reals_ += reduced.count;
    }
  }
}

void ReducedShadows::remove(const void* shadow) {
  const auto [first, last] = positions_->equal_range(shadow);
  for (auto each = first; each != last; ++each, ++removed_) locals_[each->second].count = 0;
  positions_->erase(first, last);
  if (2 * removed_ <= locals_.size()) return;
  std::erase_if(locals_, [](const ReducedShadow& each) { return each.count == 0; });
  removed_ = 0;
  positions_->clear();
  for (std::size_t k = 0; k < locals_.size(); ++k) positions_->emplace(locals_[k].shadow, k);
}

void ReducedShadows::clear() {
  locals_.clear();
  parameters_.clear();
  if (!positions_->empty()) positions_->clear();
  removed_ = parameter_reals_ = 0;
}

std::vector<ReducedShadow> ReducedShadows::locals(std::span<const int> sites) const { return at_sites(locals_, sites); }

std::vector<ReducedShadow> ReducedShadows::parameters(std::span<const int> sites) const {
  return at_sites(parameters_, sites);
}

std::size_t total_count(std::span<const ReducedShadow> shadows) {
  std::size_t count = 0;
  for (const ReducedShadow& each : shadows) count += each.count;
  return count;
}

SG_IN_WIDE_VECTORS void add_totals(std::span<const ReducedShadow> shadows, const double* totals, double scale) {
  for (const ReducedShadow& each : scale == 0 ? std::span<const ReducedShadow>() : shadows) {
    if (each.of_floats) add_nonzero(as<float>(each.shadow), totals, each.count, scale);
    else add_nonzero(as<double>(each.shadow), totals, each.count, scale);
    totals += each.count;
  }
}

} // namespace shardgrad::detail
