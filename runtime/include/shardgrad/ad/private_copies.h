#pragma once

#include <shardgrad/ad/sparse_copy.h>

#include <array>

namespace shardgrad::detail {

class PersistentCopies;

/// The copies of reduced shadows that one thread adds to while it runs a chunk.
class PrivateCopies {
public:
  /// The dense copies are in `totals`, one after another. `persistent`, if not null, has those of all other parameters.
  PrivateCopies(std::span<const ReducedShadow> dense, double* totals, const SparseCopies& sparse,
                PersistentCopies* persistent);
  PrivateCopies(const PrivateCopies&) = delete;
  PrivateCopies& operator=(const PrivateCopies&) = delete;
  ~PrivateCopies();

  std::span<double> doubles() const { return doubles_; }
  std::span<float> floats() { return {floats_.data(), floats_.size()}; }
  /// Completes the totals. Floats are added as floats, so this must come before they lose precision.
  void flush();

  /// Those of the body that this thread is in.
  static PrivateCopies& running() { return *running_; }
  /// Where the running body adds to this shadow: itself, if it is not reduced.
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
    return copy && !copy->memory ? copy->sparse : nullptr;
  }

private:
  struct Copy {
    const ReducedShadow* reduced;
    std::byte* memory; // null if the body adds straight to `sparse`
    double* totals;
    SparseCopy* sparse; // in place of the totals
  };

  struct Answer {
    std::uintptr_t key;
    void* copy;
  };

  void lay_out_as_shadows_lie();
  const Copy* copy_of(const void* shadow, bool of_floats) const;
  void* search(void* shadow, bool of_floats) const;

  static inline constinit thread_local PrivateCopies* running_ = nullptr;
  std::array<Answer, 128> recent_{};
  std::vector<Copy> copies_;  // by kind, then address
  std::span<double> doubles_; // the totals, or else `moved_doubles_`
  std::vector<double> moved_doubles_;
  std::vector<float> floats_;
  bool has_sparse_;
  PersistentCopies* persistent_;
  PrivateCopies* outer_;
};

template <class Real> void* private_copy(void* shadow) {
  return PrivateCopies::find(shadow, sizeof(Real) == sizeof(float));
}

// For code that passes each address through `locate`. Where the copy is sparse, that takes the shadow's own addresses.
template <class Real> void* sparse_copy(void* shadow) {
  return PrivateCopies::find_sparse(shadow, sizeof(Real) == sizeof(float));
}
template <class Real> void* dense_copy(void* shadow) {
  return sparse_copy<Real>(shadow) ? shadow : private_copy<Real>(shadow);
}

} // namespace shardgrad::detail
