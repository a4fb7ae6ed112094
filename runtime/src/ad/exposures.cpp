#include <shardgrad/ad/exposures.h>
#include <shardgrad/ad/memory.h>
#include <shardgrad/ad/sparse_copy.h>

#include <algorithm>
#include <utility>

namespace shardgrad::detail {
namespace {

// A zero total leaves its slot alone, which may hold a pointer or half of another kind of real.
template <class Real> void add_nonzero(Real* shadow, const double* totals, std::size_t count, double scale) {
  for (std::size_t i = 0; i < count; ++i)
    if (totals[i] != 0) shadow[i] += static_cast<Real>(scale * totals[i]);
}

std::pair<bool, std::uintptr_t> search_key(bool of_floats, const void* shadow) {
  return {of_floats, reinterpret_cast<std::uintptr_t>(shadow)};
}

} // namespace

void Exposures::add(int site, void* shadow, std::size_t bytes, unsigned reals, bool is_parameter) {
  for (const auto& [kind, size] : {std::pair(doubles, sizeof(double)), {floats, sizeof(float)}}) {
    if ((reals & kind) == 0 || bytes < size) continue;
    if (!is_parameter) removable_.emplace(shadow, all_.size());
    all_.push_back({as<std::byte>(shadow), bytes / size, kind == floats, is_parameter, site});
  }
}

void Exposures::remove(const void* shadow) {
  const auto [first, last] = removable_.equal_range(shadow);
  for (auto each = first; each != last; ++each, ++removed_) all_[each->second].count = 0;
  removable_.erase(first, last);
  if (2 * removed_ <= all_.size()) return;
  std::erase_if(all_, [](const Exposure& each) { return each.count == 0; });
  removed_ = 0;
  removable_.clear();
  for (std::size_t k = 0; k < all_.size(); ++k)
    if (!all_[k].is_parameter) removable_.emplace(all_[k].shadow, k);
}

void Exposures::clear() {
  all_.clear();
  removable_.clear();
  removed_ = 0;
}

std::vector<Exposure> Exposures::of(std::span<const int> sites) {
  std::vector<Exposure> found;
  for (const bool parameters : {false, true})
    for (const Exposure& each : sites.empty() ? std::span<Exposure>() : all_)
      if (each.count > 0 && each.is_parameter == parameters && std::ranges::count(sites, each.site) > 0)
        found.push_back(each);
  return found;
}

void add_totals(std::span<const Exposure> exposures, const double* totals, double scale) {
  for (const Exposure& each : scale == 0 ? std::span<const Exposure>() : exposures) {
    if (each.of_floats) add_nonzero(as<float>(each.shadow), totals, each.count, scale);
    else add_nonzero(as<double>(each.shadow), totals, each.count, scale);
    totals += each.count;
  }
}

OwnCopies::OwnCopies(std::span<const Exposure> dense, double* totals, const SparseCopies& sparse)
    : has_sparse_(!sparse.empty()), outer_(running_) {
  std::size_t float_count = 0;
  for (const Exposure& each : dense) float_count += each.of_floats ? each.count : 0;
  floats_.resize(float_count);
  copies_.reserve(dense.size() + sparse.size());
  for (const auto& copy : sparse) copies_.push_back({&copy->exposure(), nullptr, nullptr, copy.get()});
  double* const first = totals;
  float* next_float = floats_.data();
  for (const Exposure& each : dense) {
    copies_.push_back(
        {&each,
         each.of_floats ? as<std::byte>(std::exchange(next_float, next_float + each.count)) : as<std::byte>(totals),
         totals, nullptr});
    totals += each.count;
  }
  std::ranges::sort(copies_, {},
                    [](const Copy& copy) { return search_key(copy.exposure->of_floats, copy.exposure->shadow); });
  totals_ = {first, totals};
  running_ = this;
}

OwnCopies::~OwnCopies() { running_ = outer_; }

void OwnCopies::flush_floats() {
  for (const Copy& copy : copies_)
    for (std::size_t i = 0; !copy.sparse && copy.exposure->of_floats && i < copy.exposure->count; ++i)
      copy.totals[i] += std::exchange(as<float>(copy.memory)[i], 0.F);
}

const OwnCopies::Copy* OwnCopies::copy_of(const void* shadow, bool of_floats) const {
  const auto after = std::ranges::upper_bound(copies_, search_key(of_floats, shadow), {}, [](const Copy& copy) {
    return search_key(copy.exposure->of_floats, copy.exposure->shadow);
  });
  if (after == copies_.begin() || after[-1].exposure->of_floats != of_floats) return nullptr;
  const Exposure& exposure = *after[-1].exposure;
  // A pointer just past the end counts, since code may step back from it.
  const std::size_t offset = search_key(false, shadow).second - search_key(false, exposure.shadow).second;
  return offset <= exposure.count * (of_floats ? sizeof(float) : sizeof(double)) ? &after[-1] : nullptr;
}

void* OwnCopies::search(void* shadow, bool of_floats) const {
  const Copy* const copy = copy_of(shadow, of_floats);
  if (!copy) return shadow;
  return (copy->sparse ? copy->sparse->whole() : copy->memory) + (as<std::byte>(shadow) - copy->exposure->shadow);
}

} // namespace shardgrad::detail
