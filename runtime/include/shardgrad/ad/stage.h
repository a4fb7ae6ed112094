// Runs the bodies of generated code, forward and backward.
#pragma once

#include <shardgrad/ad/private_copies.h>
#include <shardgrad/ad/tape.h>
#include <shardgrad/support/function_ref.h>

#include <initializer_list>

namespace shardgrad::detail {

/// A run of elements for one thread.
struct Worker {
  Tape& tape;
  std::size_t begin, end;
  double* sums;
  PrivateCopies& copies;
  double seed = 1;
  /// Where tiles list the elements that they leave to the plain body.
  std::vector<std::size_t>* deferred = nullptr;
};

/// Lists those of [begin, end) that are the worker's.
void defer_elements(const Worker& worker, std::size_t begin, std::size_t end);

/// The cotangent that a fused body gives an element's term. Tiles only ever run with 1.
inline double fused_seed(const Worker& worker, std::size_t /*element*/) { return worker.seed; }

/// Adds a body's array of sums, of reals or of tiles, to the worker's.
template <class T, std::size_t Count> [[gnu::noinline]] void add_sums(Worker& worker, const T (&sums)[Count]) {
  for (std::size_t k = 0; k < Count; ++k)
    if constexpr (std::is_floating_point_v<T>) worker.sums[k] += sums[k];
    else worker.sums[k] += lane_sum(sums[k]);
}

struct Kernel;

/// A kernel that can run in place of a body, and the values that it takes.
struct KernelCall {
  const Kernel& kernel;
  std::span<const std::uint64_t> inputs;
};

template <class T> std::uint64_t word(T value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

/// The last two have no layout, and involve no other rank. A `loop` is one chunk, which the calling thread runs.
enum class Schedule : unsigned char { chunks, tasks, branches, loop, team };

struct StageOptions {
  std::size_t sums = 0;
  Schedule schedule = Schedule::chunks;
  /// The body also runs its adjoint, for `apply_fused` to use later.
  bool fused = false;
  /// Each chunk's tape is kept for the adjoint.
  bool saves = false;
  /// The reduced shadows that its adjoint adds to.
  std::initializer_list<int> sites = {};
  /// The elements in a tile.
  std::size_t tile = 0;
  /// The body adds to the reduced memory at `totals_site`. The run ends that reduction.
  bool adds_to_totals = false;
  /// It adds to the tape's `open_sums`.
  bool adds_to_sums = false;
  /// The body can add to sparse copies.
  bool sparse = false;
  /// It is within a task, whose copies it adds to.
  bool is_nested = false;
  /// Its body throws nothing and asks for no memory, so no rank need hear that the others have finished.
  bool never_fails = false;
  /// It is the adjoint of the stage that fills the call's result, and adds to no other shards.
  bool gives_result = false;
  /// Unless this is zero, a fused body runs again with another seed if its totals overflow or are all below 2 to this.
  int lowest_exponent = 0;
  const KernelCall* on_device = nullptr;
};

using Body = FunctionRef<void(Worker&)>;
/// Returns false to have the chunk run again by the plain body, which then throws what it must.
using TileBody = FunctionRef<bool(Worker&)>;

/// The record of a run. It lives as long as the tape.
struct Stage;

/// `where` is the Layout for chunks, what `plan_team` gave for a team, and for tasks a TaskPlan to fill in.
Stage& run_stage(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body);
Stage& run_stage(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body, TileBody tile_body);
/// Runs each element's adjoint on the rank that ran it forward. The totals replace those of the forward run.
Stage& run_adjoint(Tape& tape, void* stage, std::size_t size, const StageOptions& options, Body body);
Stage& run_adjoint(Tape& tape, void* stage, std::size_t size, const StageOptions& options, Body body,
                   TileBody tile_body);

double total_of(const Stage& stage, std::size_t sum);
/// These count down from the last sum.
double spare_sum(const void* stage, std::size_t position);
double seed_of(const void* stage);
void apply_fused(void* stage, double cotangent);
/// Collective: sums the deferred cotangents over threads and ranks, and adds them to the parameters' shadows.
void finish_deferred(Tape& tape);

/// Fills in the TaskPlan of tasks that a body ran itself.
void plan_locally(void* plan, std::size_t tasks);
/// A container's elements, kept for the reverse sweep: shared if they are owned, and copied if they would dangle.
void* retain(Tape& tape, void* data, const void* storage, std::size_t count, std::size_t size);

} // namespace shardgrad::detail
