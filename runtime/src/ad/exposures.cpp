#include <shardgrad/ad/exposures.h>
#include <shardgrad/ad/memory.h>

#include <algorithm>
#include <unordered_map>

namespace shardgrad::detail {
namespace {

// A zero total leaves its slot alone, which may hold a pointer or half of another kind of real.
template <class Real> void add_nonzero(Real* shadow, const double* totals, std::size_t count, double scale) {
  for (std::size_t i = 0; i < count; ++i)
    if (totals[i] != 0) shadow[i] += static_cast<Real>(scale * totals[i]);
}

std::vector<Exposure> at_sites(std::span<const Exposure> all, std::span<const int> sites) {
  std::vector<Exposure> found;
  for (const Exposure& each : sites.empty() ? std::span<const Exposure>() : all)
    if (each.count > 0 && std::ranges::count(sites, each.site) > 0) found.push_back(each);
  return found;
}

} // namespace

struct Exposures::Positions : std::unordered_multimap<const void*, std::size_t> {};

Exposures::Exposures() : positions_(std::make_unique<Positions>()) {}
Exposures::Exposures(Exposures&&) noexcept = default;
Exposures& Exposures::operator=(Exposures&&) noexcept = default;
Exposures::~Exposures() = default;

Exposures& Exposures::operator=(const Exposures& other) {
  locals_ = other.locals_;
  parameters_ = other.parameters_;
  positions_ = std::make_unique<Positions>(*other.positions_);
  removed_ = other.removed_;
  return *this;
}

void Exposures::add(int site, void* shadow, std::size_t bytes, unsigned reals, Owner owner) {
  for (const Reals kind : {doubles, floats}) {
    Exposure exposure{as<std::byte>(shadow), 0, kind == floats, owner, site};
    exposure.count = bytes / exposure.real_size();
    if ((reals & kind) == 0 || exposure.count == 0) continue;
    if (owner == Owner::local) {
      positions_->emplace(shadow, locals_.size());
      locals_.push_back(exposure);
    } else {
      const auto group = [](const Exposure& each) {
        return each.owner == Owner::parameter ? static_cast<int>(each.of_floats) : 2;
      };
      parameters_.insert(std::ranges::upper_bound(parameters_, group(exposure), {}, group), exposure);
    }
  }
}

void Exposures::remove(const void* shadow) {
  const auto [first, last] = positions_->equal_range(shadow);
  for (auto each = first; each != last; ++each, ++removed_) locals_[each->second].count = 0;
  positions_->erase(first, last);
  if (2 * removed_ <= locals_.size()) return;
  std::erase_if(locals_, [](const Exposure& each) { return each.count == 0; });
  removed_ = 0;
  positions_->clear();
  for (std::size_t k = 0; k < locals_.size(); ++k) positions_->emplace(locals_[k].shadow, k);
}

void Exposures::clear() {
  locals_.clear();
  parameters_.clear();
  positions_->clear();
  removed_ = 0;
}

std::vector<Exposure> Exposures::locals(std::span<const int> sites) const { return at_sites(locals_, sites); }

std::vector<Exposure> Exposures::parameters(std::span<const int> sites) const { return at_sites(parameters_, sites); }

std::size_t total_count(std::span<const Exposure> exposures) {
  std::size_t count = 0;
  for (const Exposure& each : exposures) count += each.count;
  return count;
}

void add_totals(std::span<const Exposure> exposures, const double* totals, double scale) {
  for (const Exposure& each : scale == 0 ? std::span<const Exposure>() : exposures) {
    if (each.of_floats) add_nonzero(as<float>(each.shadow), totals, each.count, scale);
    else add_nonzero(as<double>(each.shadow), totals, each.count, scale);
    totals += each.count;
  }
}

} // namespace shardgrad::detail
