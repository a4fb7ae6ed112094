#include <shardgrad/ad/sparse_copy.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace shardgrad::detail {
namespace {

constexpr unsigned count_bits = 20;

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

} // namespace

SparseCopy::SparseCopy(const ReducedShadow& reduced) : reduced_(reduced) {}

std::byte* SparseCopy::whole() {
  if (!whole_) whole_ = as<std::byte>(memory_.allocate(reduced_.bytes(), Fill::zeros));
  return whole_;
}

SparseCopy::Run& SparseCopy::slot_for(std::uint64_t key) {
  std::size_t place = home_of(key);
  while (slots_[place].key != key && slots_[place].key != 0) place = (place + 1) & (slots_.size() - 1);
  return slots_[place];
}

// False once a whole copy is the cheaper.
bool SparseCopy::make_room(std::size_t runs, std::size_t count) {
  if (whole_ || count >> count_bits != 0) return false;
  const bool grows = 2 * (run_count_ + runs) > slots_.size();
  const std::size_t size = grows ? std::max<std::size_t>(4 * slots_.size(), 1024) : slots_.size();
  if (2 * (size * sizeof(Run) + run_bytes_) > reduced_.bytes()) return false;
  if (!grows) return true;
  shift_ = 64 - static_cast<unsigned>(std::countr_zero(size));
  for (const Run& run : std::exchange(slots_, std::vector<Run>(size)))
    if (run.key != 0) slot_for(run.key) = run;
  return true;
}

// Integer arithmetic, because a lane that is masked off may point anywhere.
void SparseCopy::locate(std::span<std::byte*> addresses, std::ptrdiff_t first, std::size_t count) {
  const std::size_t lead = static_cast<std::size_t>(first) * reduced_.real_size(), bytes = count * reduced_.real_size();
  const auto offset_of = [&](const std::byte* address) { return number_of(address) - number_of(reduced_.shadow); };
  if (count == 0) return;
  if (!make_room(addresses.size(), count)) {
    for (std::byte*& address : addresses)
      address = reinterpret_cast<std::byte*>(number_of(whole()) + offset_of(address));
    return;
  }
  const auto key_of = [&](const std::byte* address) { return (offset_of(address) + lead) << count_bits | count; };
  for (const std::byte* address : addresses) __builtin_prefetch(&slots_[home_of(key_of(address))]);
  for (std::byte*& address : addresses) {
    Run& run = slot_for(key_of(address));
    if (run.key == 0) {
      run.key = key_of(address);
      ++run_count_;
      if (count > 1) store(run.held, memory_.allocate(bytes, Fill::zeros)), run_bytes_ += bytes;
    }
    address = reinterpret_cast<std::byte*>(number_of(count > 1 ? load<void*>(run.held) : run.held) - lead);
  }
}

// Zeros are skipped: they may lie outside the shadow, or in a slot that holds something else.
template <class Visit> void SparseCopy::for_each_real(Visit visit) const {
  const auto visit_run = [&](const void* reals, std::ptrdiff_t offset, std::size_t count) {
    const auto visit_as = [&]<class Real>(Real /*kind*/) {
      for (std::size_t i = 0; i < count; ++i)
        if (const Real real = load<Real>(as<Real>(reals) + i); real != 0)
          visit((static_cast<std::size_t>(offset) + i * sizeof(Real)) / sizeof(Real), real);
    };
    reduced_.of_floats ? visit_as(float()) : visit_as(double());
  };
  for (const Run& run : slots_) {
    const std::size_t count = run.key % (1U << count_bits);
    visit_run(count > 1 ? load<void*>(run.held) : run.held, static_cast<std::int64_t>(run.key) >> count_bits, count);
  }
  if (whole_) visit_run(whole_, 0, reduced_.count);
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
