// Replicated shadows that the bodies of a stage may add to. Each thread adds to a copy, and the copies of all threads
// and ranks are summed. Replicated code lists them, so the list is the same on every rank.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace shardgrad::detail {

/// Bits that say which kinds of real a shadow holds.
enum Reals : unsigned { doubles = 1, floats = 2 };

/// A shadow, seen as reals of one kind. Whatever else it holds is never added to.
struct Exposure {
  std::byte* shadow;
  std::size_t count;
  bool of_floats;
  bool is_parameter;
  int site;
};

/// Where `accumulate` exposes its total, which is summed in the same way.
inline constexpr int totals_site = -1;

class Exposures {
public:
  void add(int site, void* shadow, std::size_t bytes, unsigned reals, bool is_parameter = false);
  void remove(const void* shadow);
  void clear();
  /// Those of the given sites, with the parameters' last.
  std::vector<Exposure> of(std::span<const int> sites);

private:
  std::vector<Exposure> all_;
  std::unordered_multimap<const void*, std::size_t> removable_;
  std::size_t removed_ = 0;
};

/// Adds `scale` times the totals, which follow one another, to the shadows.
void add_totals(std::span<const Exposure> exposures, const double* totals, double scale);

class SparseCopy;
using SparseCopies = std::vector<std::unique_ptr<SparseCopy>>;

/// The copies that one thread adds to while it runs a chunk.
class OwnCopies {
public:
  /// The dense copies are in `totals`, one after another.
  OwnCopies(std::span<const Exposure> dense, double* totals, const SparseCopies& sparse);
  OwnCopies(const OwnCopies&) = delete;
  OwnCopies& operator=(const OwnCopies&) = delete;
  ~OwnCopies();

  std::span<double> doubles() const { return totals_; }
  /// Floats are added as floats, and must move into the totals before they lose precision.
  std::span<float> floats() { return floats_; }
  void flush_floats();

  /// Where the running body adds to this shadow: itself, if it is not exposed.
  static void* find(void* shadow, bool of_floats) {
    if (!running_) return shadow;
    // A body that reads nested vectors asks for the same few rows over and over.
    const std::uintptr_t key = reinterpret_cast<std::uintptr_t>(shadow) + (of_floats ? 1 : 0);
    Answer& answer = running_->recent_[(key * 0x9E3779B97F4A7C15) >> 57];
    if (answer.key != key) answer = {key, running_->search(shadow, of_floats)};
    return answer.copy;
  }
  /// Null unless the running body has a sparse copy of this shadow.
  static SparseCopy* find_sparse(const void* shadow, bool of_floats) {
    const Copy* const copy = running_ && running_->has_sparse_ ? running_->copy_of(shadow, of_floats) : nullptr;
    return copy ? copy->sparse : nullptr;
  }

private:
  struct Copy {
    const Exposure* exposure;
    std::byte* memory;
    double* totals;
    SparseCopy* sparse; // in place of those two
  };

  struct Answer {
    std::uintptr_t key;
    void* copy;
  };

  const Copy* copy_of(const void* shadow, bool of_floats) const;
  void* search(void* shadow, bool of_floats) const;

  static inline constinit thread_local OwnCopies* running_ = nullptr;
  std::array<Answer, 128> recent_{};
  std::span<double> totals_;
  std::vector<Copy> copies_; // by kind, then address
  std::vector<float> floats_;
  bool has_sparse_;
  OwnCopies* outer_;
};

template <class Real> void* own_copy(void* shadow) { return OwnCopies::find(shadow, sizeof(Real) == sizeof(float)); }

// For code that passes each address through `locate`. Where the copy is sparse, that takes the shadow's own addresses.
template <class Real> void* sparse_copy(void* shadow) {
  return OwnCopies::find_sparse(shadow, sizeof(Real) == sizeof(float));
}
template <class Real> void* dense_copy(void* shadow) {
  return sparse_copy<Real>(shadow) ? shadow : own_copy<Real>(shadow);
}

} // namespace shardgrad::detail
