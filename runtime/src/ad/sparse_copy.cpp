#include <shardgrad/ad/sparse_copy.h>

#include <algorithm>
#include <cmath>

namespace shardgrad::detail {
namespace {

/// Runs that are asked for again and again are found here, and so are listed once.
constexpr unsigned recent_bits = 12;

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

} // namespace

SparseCopy::SparseCopy(const ReducedShadow& reduced) : reduced_(reduced), recent_(std::size_t{1} << recent_bits) {}

std::byte* SparseCopy::whole() {
  if (!whole_) whole_ = as<std::byte>(memory_.allocate(reduced_.bytes(), Fill::zeros));
  return whole_;
}

// Null once a whole copy is the cheaper.
std::byte* SparseCopy::run_at(std::size_t offset, std::size_t count) {
  Run& run = recent_[(offset * 0x9E3779B97F4A7C15) >> (64 - recent_bits)];
  if (run.offset == offset && run.count == count) return run.reals;
  bytes_ += sizeof(Run) + (std::min(count, reduced_.count) + 1) * reduced_.real_size();
  if (2 * bytes_ > reduced_.bytes()) return nullptr;
  run = runs_.emplace_back(
      Run{offset, count, as<std::byte>(memory_.allocate(count * reduced_.real_size(), Fill::zeros))});
  return run.reals;
}

// Integer arithmetic, because a lane that is masked off may point anywhere.
void SparseCopy::locate(std::span<std::byte*> addresses, std::ptrdiff_t first, std::size_t count) {
  const std::size_t lead = static_cast<std::size_t>(first) * reduced_.real_size();
  for (std::byte*& address : addresses) {
    const std::size_t offset = number_of(address) - number_of(reduced_.shadow);
    const std::byte* const run = whole_ ? nullptr : run_at(offset + lead, count);
    address = reinterpret_cast<std::byte*>(run ? number_of(run) - lead : number_of(whole()) + offset);
  }
}

// Zeros are skipped: they may lie outside the shadow, or in a slot that holds something else.
template <class Visit> void SparseCopy::for_each_real(Visit visit) const {
  const auto visit_run = [&]<class Real>(const Real* reals, std::size_t offset, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      if (reals[i] != 0) visit((offset + i * sizeof(Real)) / sizeof(Real), reals[i]);
  };
  const auto visit_either = [&](const Run& run) {
    if (reduced_.of_floats) visit_run(as<float>(run.reals), run.offset, run.count);
    else visit_run(as<double>(run.reals), run.offset, run.count);
  };
  for (const Run& run : runs_) visit_either(run);
  if (whole_) visit_either({0, reduced_.count, whole_});
}

bool SparseCopy::holds_nan() const {
  bool found = false;
  for_each_real([&](std::size_t, auto real) { found |= std::isnan(real); });
  return found;
}

void SparseCopy::add_to_shadow(double scale) const {
  for_each_real([&]<class Real>(std::size_t index, Real real) {
    as<Real>(reduced_.shadow)[index] += static_cast<Real>(scale * real);
  });
}

void SparseCopy::add_to_totals(double* totals) const {
  for_each_real([&](std::size_t index, auto real) { totals[index] += real; });
}

} // namespace shardgrad::detail
