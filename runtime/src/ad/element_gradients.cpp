// What an element adds to a parameter's shadow is part of its row as it is. What it adds to the stage's sums and to
// locals is indirect: the rest of the reverse sweep takes that to the parameters. That rest is linear, so it runs once
// for each such total, and serves all elements.
#include "ad/stage_tap.h"

#include <shardgrad/ad/element_gradients.h>

#include <map>

namespace shardgrad::detail {
namespace {

class ElementGradients final : StageTap {
public:
  ElementGradients(CallBase& call, std::size_t elements, std::size_t width, std::span<const Slopes> columns,
                   std::span<const Entries> jacobians)
      : call_(call), rows_(elements * width), width_(width), columns_(columns), jacobians_(jacobians) {
    call.tape().tap = this;
  }
  ElementGradients(const ElementGradients&) = delete;
  ElementGradients& operator=(const ElementGradients&) = delete;
  ~ElementGradients() { call_.tape().tap = nullptr; }

  bool fill() {
    for (component_ = 0; component_ < width_; ++component_) {
      std::vector<double> seeds(rows_);
      for (std::size_t row = component_; row < rows_; row += width_) seeds[row] = 1;
      call_.run_reverse_sweep(seeds);
      if (!is_suitable_) return false;
    }
    // The other totals may lie over pointers.
    std::vector<double> uses(indirect_count_);
    for (std::size_t k = 0; k < indirect_.size(); ++k) uses[k % indirect_count_] += indirect_[k] != 0 ? 1 : 0;
    add_over_ranks([&](RealVisitor visit) {
      for (double& each : uses) each = visit(each);
    });
    for (std::size_t total = 0; total < indirect_count_; ++total)
      if (uses[total] != 0) add_indirect(total);
    return true;
  }

private:
  static constexpr std::size_t none = -1, few_totals = 64;

  bool begin(std::size_t sums, std::span<const ReducedShadow> shadows, std::span<double> totals) override {
    if (followed_ != none) return totals[followed_] = 1, false;
    std::map<ReducedShadow::Key, std::pair<const ReducedShadow*, std::size_t>> parameters;
    indirect_count_ = sums;
    for (std::size_t first = sums; const ReducedShadow& each : shadows) {
      if (each.is_parameter()) parameters[each.key()] = {&each, first};
      else indirect_count_ += each.count;
      first += each.count;
    }
    sources_.assign(columns_.size(), none);
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      auto after = parameters.upper_bound(ReducedShadow::key_of(columns_[j].first, columns_[j].of_floats));
      if (after == parameters.begin()) continue;
      const auto [shadow, first] = (--after)->second;
      if (shadow->of_floats == columns_[j].of_floats && is_within(columns_[j].first, shadow->shadow, shadow->bytes()))
        sources_[j] =
            first + static_cast<std::size_t>(bytes_between(shadow->shadow, columns_[j].first)) / shadow->real_size();
    }
    is_suitable_ = indirect_count_ <= columns_.size() + few_totals;
    if (is_suitable_) indirect_.resize(rows_ * indirect_count_);
    return is_suitable_;
  }

  void take(std::size_t element, const double* totals) override {
    const std::size_t row = element * width_ + component_;
    std::copy_n(totals, indirect_count_, indirect_.data() + row * indirect_count_);
    const std::size_t* source = sources_.data();
    for (const auto [entries, count] : jacobians_)
      for (std::size_t j = 0; j < count; ++j, ++source)
        entries[row * count + j] = *source == none ? 0 : totals[*source];
  }

  void add_indirect(std::size_t total) {
    followed_ = total;
    call_.run_reverse_sweep({});
    const Slopes* cotangent = columns_.data();
    for (const auto [entries, count] : jacobians_)
      for (std::size_t j = 0; j < count; ++j) {
        const double slope = cotangent++->take();
        for (std::size_t row = 0; row < rows_ && slope != 0; ++row)
          if (const double own = indirect_[row * indirect_count_ + total]; own != 0)
            entries[row * count + j] += own * slope;
      }
  }

  CallBase& call_;
  std::size_t rows_, width_;
  std::span<const Slopes> columns_;
  std::span<const Entries> jacobians_;
  bool is_suitable_ = false;
  std::size_t component_ = 0, followed_ = none, indirect_count_ = 0;
  std::vector<std::size_t> sources_; // for each column, the total that is its entry
  std::vector<double> indirect_;     // for each row
};

} // namespace

bool fill_element_gradients(CallBase& call, std::size_t elements, std::size_t width, std::span<const Slopes> columns,
                            std::span<const Entries> jacobians) {
  return !call.tape().own_cotangents && !call.tape().known &&
         ElementGradients(call, elements, width, columns, jacobians).fill();
}

} // namespace shardgrad::detail
