// Nothing reads a parameter's cotangent before the end of a call. So the stages of a reverse sweep can leave what they
// add with each thread, and all of it is summed once, over threads and ranks.
#pragma once

#include <shardgrad/ad/tape.h>

#include <set>

namespace shardgrad::detail {

/// One thread's copies of the parameters' shadows. Each is made when it is first asked for, so a stage pays only for
/// the parameters that it uses.
class PersistentCopies {
public:
  /// `ranges` are in address order, and none touches another.
  explicit PersistentCopies(std::span<const ReducedShadow> ranges) : ranges_(ranges) {}

  /// Where to add to this shadow: itself, if it is not a parameter's. The answer holds until `flush_floats`.
  void* find(void* shadow, bool of_floats);
  void flush_floats();

  double* totals_of(const ReducedShadow& parameter);
  /// Null if this thread added nothing.
  const double* totals_if_any(const ReducedShadow& parameter) const;

private:
  struct Copy {
    double* totals = nullptr;
    float* floats = nullptr;
    bool is_open = false;
  };

  const ReducedShadow* range_of(const void* shadow, bool of_floats) const;
  Copy& copy_of(const ReducedShadow& range);

  std::span<const ReducedShadow> ranges_;
  std::vector<Copy> copies_;               // by range
  std::vector<const ReducedShadow*> open_; // those whose floats may not be zero
  Tape::Handle memory_;
};

class Deferred {
public:
  /// The one of the tape's current reverse sweep. It will cover the parameters at these sites, alike on every rank.
  static Deferred& of(Tape& tape, std::span<const int> sites);

  explicit Deferred(const ReducedShadows& shadows);

  std::size_t float_count() const { return float_count_; }
  PersistentCopies& of_worker(std::size_t worker) { return workers_[worker]; }
  /// Takes this rank's totals, which follow one another.
  void add(std::span<const ReducedShadow> parameters, const double* totals);
  /// Collective: adds everything to the parameters' shadows.
  void finish(Tape& tape) const;

private:
  template <class Visit> void for_each_part(std::span<const ReducedShadow> parameters, Visit visit) const;

  std::vector<ReducedShadow> ranges_;
  std::vector<PersistentCopies> workers_;
  std::set<int> sites_;
  std::size_t float_count_ = 0;
};

} // namespace shardgrad::detail
