#include "ad/deferred.h"

#include <shardgrad/ad/own_copies.h>

#include <algorithm>

namespace shardgrad::detail {

OwnCopies::OwnCopies(std::span<const Exposure> dense, double* totals, const SparseCopies& sparse,
                     LastingCopies* lasting)
    : doubles_(totals, total_count(dense)), has_sparse_(!sparse.empty()), lasting_(lasting), outer_(running_) {
  std::size_t float_count = 0;
  for (const Exposure& each : dense) float_count += each.of_floats ? each.count : 0;
  floats_.resize(float_count);
  copies_.reserve(dense.size() + sparse.size());
  for (const auto& copy : sparse) copies_.push_back({&copy->exposure(), nullptr, nullptr, copy.get()});
  float* next_float = floats_.data();
  for (const Exposure& each : dense) {
    void* const memory = each.of_floats ? address(std::exchange(next_float, next_float + each.count)) : totals;
    copies_.push_back({&each, as<std::byte>(memory), totals, nullptr});
    totals += each.count;
  }
  std::ranges::sort(copies_, {}, [](const Copy& copy) { return copy.exposure->key(); });

  // A pointer to where two shadows meet may lead into either, so their copies must meet too.
  const auto are_torn_apart = [](const Copy& left, const Copy& right) {
    return left.exposure->ends_at(*right.exposure) &&
           (!left.memory || left.memory + left.exposure->bytes() != right.memory);
  };
  if (std::ranges::adjacent_find(copies_, are_torn_apart) != copies_.end()) lay_out_as_shadows_lie();
  running_ = this;
}

OwnCopies::~OwnCopies() { running_ = outer_; }

void OwnCopies::lay_out_as_shadows_lie() {
  const auto meets_next = [&](std::size_t k) {
    return k + 1 < copies_.size() && copies_[k].exposure->ends_at(*copies_[k + 1].exposure);
  };
  std::vector<std::pair<Copy*, std::size_t>> positions;
  std::size_t double_count = 0, float_count = 0;
  for (std::size_t k = 0; k < copies_.size(); ++k) {
    Copy& copy = copies_[k];
    if (copy.sparse && !meets_next(k) && (k == 0 || !meets_next(k - 1))) continue;
    std::size_t& count = copy.exposure->of_floats ? float_count : double_count;
    positions.emplace_back(&copy, std::exchange(count, count + copy.exposure->count));
  }
  floats_.resize(float_count);
  moved_doubles_.resize(double_count);
  doubles_ = moved_doubles_;
  for (const auto& [copy, position] : positions)
    copy->memory = copy->exposure->of_floats ? as<std::byte>(&floats_[position]) : as<std::byte>(&doubles_[position]);
}

void OwnCopies::flush() {
  for (const Copy& copy : copies_) {
    if (!copy.memory || copy.memory == as<std::byte>(copy.totals)) continue;
    const auto move_from = [&]<class Real>(Real* reals) {
      if (copy.sparse) move_into(as<Real>(copy.sparse->whole()), reals, copy.exposure->count);
      else move_into(copy.totals, reals, copy.exposure->count);
    };
    if (copy.exposure->of_floats) move_from(as<float>(copy.memory));
    else move_from(as<double>(copy.memory));
  }
  if (!lasting_) return;
  lasting_->flush_floats();
  recent_ = {};
}

const OwnCopies::Copy* OwnCopies::copy_of(const void* shadow, bool of_floats) const {
  const auto after = std::ranges::upper_bound(copies_, Exposure::key_of(shadow, of_floats), {},
                                              [](const Copy& copy) { return copy.exposure->key(); });
  return after != copies_.begin() && after[-1].exposure->holds(shadow, of_floats) ? &after[-1] : nullptr;
}

void* OwnCopies::search(void* shadow, bool of_floats) const {
  const Copy* const copy = copy_of(shadow, of_floats);
  if (!copy) return lasting_ ? lasting_->find(shadow, of_floats) : shadow;
  return (copy->memory ? copy->memory : copy->sparse->whole()) + (as<std::byte>(shadow) - copy->exposure->shadow);
}

} // namespace shardgrad::detail
