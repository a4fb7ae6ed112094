#include <shardgrad/ad/sparse_copy.h>

#include <shardgrad/support/prefetch.h>

#include <algorithm>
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

// False once a whole copy is the cheaper.
bool SparseCopy::make_room(std::size_t runs, std::size_t count) {
  constexpr std::size_t block_length = 4096;
  if (whole_ || count >> count_bits != 0 || 2 * memory_.mark().taken > reduced_.bytes()) return false;
  if (!blocks_.empty() && std::cmp_less_equal(runs, room_end_ - std::to_address(blocks_.back().end()))) return true;
  recent_.resize(std::size_t{1} << recent_bits);
  Run* const first = as<Run>(memory_.allocate(block_length * sizeof(Run), Fill::zeros));
  blocks_.emplace_back(first, 0);
  room_end_ = first + block_length;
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
  Run* next = std::to_address(blocks_.back().end());
  // Whether a run is recent is a toss-up, so that decides no branch.
  for (Recent* const recent = recent_.data(); std::byte * &address : addresses) {
    const std::uint64_t key = (offset_of(address) + lead) << count_bits | count;
    Recent& slot = recent[(key * 0x9E3779B97F4A7C15) >> (64 - recent_bits)];
    const bool is_new = slot.key != key;
    Run* const choices[] = {slot.run, next};
    Run* const run = choices[is_new ? 1 : 0];
    slot = {key, run};
    next->key = key;
    next += is_new ? 1 : 0;
    if (count > 1 && is_new) store(run->held, memory_.allocate(bytes, Fill::zeros));
    address = reinterpret_cast<std::byte*>(number_of(count > 1 ? load<void*>(run->held) : run->held) - lead);
  }
  blocks_.back() = {blocks_.back().data(), next};
}

// Zeros are skipped: they may lie outside the shadow, or in a slot that holds something else. `target` is what the
// visit adds to, if anything, with items of `size` bytes.
template <class Visit> void SparseCopy::for_each_real(const void* target, std::size_t size, Visit visit) const {
  constexpr std::size_t ahead = 64;
  const auto visit_all = [&]<class Real>(Real /*kind*/) {
    const auto index_of = [](const Run& run) {
      return (static_cast<std::int64_t>(run.key) >> count_bits) / std::ptrdiff_t{sizeof(Real)};
    };
    const auto visit_run = [&](const void* reals, std::ptrdiff_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i)
        if (const Real real = load<Real>(as<Real>(reals) + i); real != 0)
          visit(static_cast<std::size_t>(first) + i, real);
    };
    for (const std::span<Run> block : blocks_)
      for (std::size_t k = 0; k < block.size(); ++k) {
        if (target && k + ahead < block.size())
          prefetch(target, index_of(block[k + ahead]) * static_cast<std::ptrdiff_t>(size));
        const std::size_t count = block[k].key % (1U << count_bits);
        visit_run(count > 1 ? load<void*>(block[k].held) : block[k].held, index_of(block[k]), count);
      }
    if (whole_) visit_run(whole_, 0, reduced_.count);
  };
  reduced_.of_floats ? visit_all(float()) : visit_all(double());
}

bool SparseCopy::holds_nan() const {
  bool found = false;
  for_each_real(nullptr, 0, [&](std::size_t, auto real) { found |= std::isnan(real); });
  return found;
}

void SparseCopy::add_to_shadow(double scale) const {
  for_each_real(reduced_.shadow, reduced_.real_size(), [&]<class Real>(std::size_t index, Real real) {
    as<Real>(reduced_.shadow)[index] += static_cast<Real>(scale * real);
  });
}

void SparseCopy::add_to_totals(double* totals) const {
  for_each_real(totals, sizeof(double), [&](std::size_t index, auto real) { totals[index] += real; });
}

} // namespace shardgrad::detail
