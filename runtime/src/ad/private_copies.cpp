#include "ad/deferred.h"
#include "support/wide_vectors.h"

#include <shardgrad/ad/private_copies.h>

#include <algorithm>

namespace shardgrad::detail {

PrivateCopies::PrivateCopies(std::span<const ReducedShadow> dense, double* totals, const SparseCopies& sparse,
                             PersistentCopies* persistent)
    : doubles_(totals, total_count(dense)), has_sparse_(!sparse.empty()), persistent_(persistent), outer_(running_) {
  std::size_t float_count = 0;
  for (const ReducedShadow& each : dense) float_count += each.of_floats ? each.count : 0;
  floats_.resize(float_count);
  copies_.reserve(dense.size() + sparse.size());
  for (const auto& copy : sparse) copies_.push_back({&copy->reduced(), nullptr, nullptr, copy.get()});
  float* next_float = floats_.data();
  for (const ReducedShadow& each : dense) {
    void* const memory = each.of_floats ? address(std::exchange(next_float, next_float + each.count)) : totals;
    copies_.push_back({&each, as<std::byte>(memory), totals, nullptr});
    totals += each.count;
  }
  std::ranges::sort(copies_, {}, [](const Copy& copy) { return copy.reduced->key(); });

  // A pointer to where two shadows meet may lead into either, so their copies must meet too.
  const auto are_torn_apart = [](const Copy& left, const Copy& right) {
    return left.reduced->ends_at(*right.reduced) &&
           (!left.memory || left.memory + left.reduced->bytes() != right.memory);
  };
  if (std::ranges::adjacent_find(copies_, are_torn_apart) != copies_.end()) lay_out_as_shadows_lie();
  running_ = this;
}

PrivateCopies::~PrivateCopies() { running_ = outer_; }

void PrivateCopies::lay_out_as_shadows_lie() {
  const auto meets_next = [&](std::size_t k) {
    return k + 1 < copies_.size() && copies_[k].reduced->ends_at(*copies_[k + 1].reduced);
  };
  std::vector<std::pair<Copy*, std::size_t>> positions;
  std::size_t double_count = 0, float_count = 0;
  for (std::size_t k = 0; k < copies_.size(); ++k) {
    Copy& copy = copies_[k];
    if (copy.sparse && !meets_next(k) && (k == 0 || !meets_next(k - 1))) continue;
    std::size_t& count = copy.reduced->of_floats ? float_count : double_count;
    positions.emplace_back(&copy, std::exchange(count, count + copy.reduced->count));
  }
  floats_.resize(float_count);
  moved_doubles_.resize(double_count);
  doubles_ = moved_doubles_;
  for (const auto& [copy, position] : positions)
    copy->memory = copy->reduced->of_floats ? as<std::byte>(&floats_[position]) : as<std::byte>(&doubles_[position]);
}

SG_IN_WIDE_VECTORS void PrivateCopies::flush() {
  for (const Copy& copy : copies_) {
    if (!copy.memory || copy.memory == as<std::byte>(copy.totals)) continue;
    const auto move_from = [&]<class Real>(Real* reals) {
      if (copy.sparse) move_into(as<Real>(copy.sparse->whole()), reals, copy.reduced->count);
      else move_into(copy.totals, reals, copy.reduced->count);
    };
    if (copy.reduced->of_floats) move_from(as<float>(copy.memory));
    else move_from(as<double>(copy.memory));
  }
  if (!persistent_) return;
  persistent_->flush_floats();
  recent_ = {};
}

const PrivateCopies::Copy* PrivateCopies::copy_of(const void* shadow, bool of_floats) const {
  const auto after = std::ranges::upper_bound(copies_, ReducedShadow::key_of(shadow, of_floats), {},
                                              [](const Copy& copy) { return copy.reduced->key(); });
  return after != copies_.begin() && after[-1].reduced->holds(shadow, of_floats) ? &after[-1] : nullptr;
}

void* PrivateCopies::search(void* shadow, bool of_floats) const {
  const Copy* const copy = copy_of(shadow, of_floats);
  if (!copy) return persistent_ ? persistent_->find(shadow, of_floats) : shadow;
  return (copy->memory ? copy->memory : copy->sparse->whole()) + (as<std::byte>(shadow) - copy->reduced->shadow);
}

} // namespace shardgrad::detail
