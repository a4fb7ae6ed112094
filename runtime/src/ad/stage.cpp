#include "exec/session.h"

#include <shardgrad/ad/journal.h>
#include <shardgrad/ad/sparse_copy.h>
#include <shardgrad/ad/stage.h>
#include <shardgrad/ad/support.h>
#include <shardgrad/data/storage.h>
#include <shardgrad/exec/stage.h>

#include <algorithm>
#include <cmath>

namespace shardgrad::detail {

struct Stage {
  struct Saved {
    Tape::Handle tape;
    std::size_t end = 0;
    bool holds_tiles = false;
  };

  Schedule schedule = Schedule::chunks;
  Layout layout;
  TaskPlan plan;
  std::vector<Exposure> exposures;
  std::vector<Exposure> huge;       // those that the latest run kept out of its totals
  std::vector<SparseCopies> sparse; // its copies of them, by chunk
  std::vector<Saved> saved;         // by chunk or task, if it saves
  std::size_t sums = 0;             // how many totals are the body's own
  std::vector<double> totals;       // those, then the exposures'
};

namespace {

std::size_t total_count(std::span<const Exposure> exposures) {
  std::size_t count = 0;
  for (const Exposure& each : exposures) count += each.count;
  return count;
}

bool runs_alone() { return in_body() || ranks() == 1; }

/// Chooses the exposures that get sparse copies, alike on every rank, and returns the others. Reproducible sums need
/// a fixed tree, which a list has not.
std::vector<Exposure> set_huge_aside(Stage& stage, const StageOptions& options) {
  constexpr std::size_t shortest_huge = std::size_t{1} << 18, reals_per_element = 8;
  stage.huge.clear();
  if (!options.sparse || (!in_body() && reproducible())) return stage.exposures;
  const std::size_t workers = in_body() ? 1 : session().threads() * static_cast<std::size_t>(ranks());
  const std::size_t shortest = std::max(shortest_huge, stage.layout.size() / workers * reals_per_element);
  std::vector<Exposure> dense;
  for (const Exposure& each : stage.exposures) (each.count >= shortest ? stage.huge : dense).push_back(each);
  stage.sparse.resize(stage.huge.empty() ? 0 : chunk_count(stage.layout));
  return dense;
}

/// This rank's total of the k-th huge exposure.
std::vector<double> huge_total(const Stage& stage, std::size_t k) {
  std::vector<double> total(stage.huge[k].count);
  for (const SparseCopies& copies : stage.sparse) copies[k]->add_to_totals(total.data());
  return total;
}

/// Collective.
void add_huge(const Stage& stage, std::size_t k, double scale) {
  if (runs_alone()) {
    for (const SparseCopies& copies : scale == 0 ? std::span<const SparseCopies>() : stage.sparse)
      copies[k]->add_to_shadow(scale);
    return;
  }
  std::vector<double> total = huge_total(stage, k);
  all_reduce(total);
  add_totals({&stage.huge[k], 1}, total.data(), scale);
}

/// One run of a stage's body over all of this rank's chunks.
struct StageRun {
  Stage& stage;
  const StageOptions& options;
  std::span<const Exposure> exposures;
  Body body;
  const TileBody* tile_body;
  bool is_adjoint;
  bool outlives_arguments;
  Journal* journal = nullptr;

  void operator()(const Chunk& chunk, double* partial) const {
    // A tile that is mostly padding is slower than the plain body.
    const bool suits_tiles = is_adjoint && !stage.saved.empty() ? stage.saved[chunk.ordinal].holds_tiles
                                                                : 2 * (chunk.end - chunk.begin) >= options.tile;
    if (tile_body && suits_tiles) {
      if (run_tiles(chunk, partial)) return;
      std::fill_n(partial, stage.totals.size(), 0);
    }
    run(chunk, partial, false);
  }

  bool run_tiles(const Chunk& chunk, double* partial) const {
    try {
      if (!run(chunk, partial, true)) return false;
    } catch (...) {
      // The plain body finds the lowest element that throws. An adjoint may have added to shards, so it cannot restart.
      if (is_adjoint) throw;
      return false;
    }
    if (!options.fused) return true;
    // Fused tiles multiply without checking for zero cotangents. Where that matters, it shows as a NaN.
    return std::none_of(partial, partial + stage.totals.size(), [](double x) { return std::isnan(x); }) &&
           (stage.huge.empty() || std::ranges::none_of(stage.sparse[chunk.ordinal], &SparseCopy::holds_nan));
  }

  /// What saves has no padding: the plain body takes the elements that do not fill a tile.
  bool run_slice(Worker worker, bool in_tiles) const {
    if (!in_tiles) return body(worker), true;
    Worker rest = worker;
    rest.begin = worker.end -= stage.saved.empty() ? 0 : (worker.end - worker.begin) % options.tile;
    if (is_adjoint && rest.begin < rest.end) body(rest);
    if (worker.begin < worker.end && !(*tile_body)(worker)) return false;
    if (!is_adjoint && rest.begin < rest.end) body(rest);
    return true;
  }

  bool run(const Chunk& chunk, double* partial, bool in_tiles) const {
    Stage::Saved temporary;
    Stage::Saved& saved = stage.saved.empty() ? temporary : stage.saved[chunk.ordinal];
    if (!saved.tape) saved.tape = Tape::acquire();
    saved.tape->outlives_arguments = outlives_arguments && options.saves;
    if (journal) saved.tape->journal = &journal->of_chunk(chunk.ordinal);
    saved.tape->seek(saved.end);

    SparseCopies none, &sparse = stage.huge.empty() ? none : stage.sparse[chunk.ordinal];
    sparse.clear();
    for (const Exposure& each : stage.huge) sparse.push_back(std::make_unique<SparseCopy>(each));
    OwnCopies copies(exposures, partial + stage.sums, sparse);
    // Floats move into the totals after each slice. An adjoint must find the tiles where its forward run put them.
    constexpr std::size_t shortest_slice = 1024, saved_slice = 4096;
    const std::size_t length = chunk.end - chunk.begin;
    const std::size_t step = in_tiles && !stage.saved.empty() ? saved_slice
                             : copies.floats().empty()        ? length
                                                              : std::max(shortest_slice, copies.floats().size());
    const std::size_t slices = (length + step - 1) / step;
    for (std::size_t k = 0; k < slices; ++k) {
      const std::size_t begin = chunk.begin + (is_adjoint ? slices - 1 - k : k) * step;
      if (!run_slice({*saved.tape, begin, std::min(begin + step, chunk.end), partial, copies}, in_tiles)) return false;
      copies.flush_floats();
    }
    if (options.saves) {
      saved.end = saved.tape->position();
      saved.holds_tiles = in_tiles;
      count_saved_bytes(saved.tape->bytes_used());
    }
    return true;
  }
};

/// In a checkpointed step that runs again, each task goes to the rank that has its journal.
TaskPlan run_or_repeat_tasks(Tape& tape, std::size_t size, const StageRun& run) {
  const std::span<double> totals = run.stage.totals;
  TaskPlan plan;
  if (is_first_run(tape))
    plan = (run.options.schedule == Schedule::tasks ? run_tasks : run_branches)(size, totals, run);
  plan = *as<TaskPlan>(recall_object<TaskPlan>(tape, task_plan_stream, &plan));
  if (!is_first_run(tape)) rerun_tasks(plan, totals, totals.size(), run);
  return plan;
}

Stage& run_forward(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body,
                   const TileBody* tile_body) {
  Stage& stage = tape.make<Stage>();
  stage.schedule = options.schedule;
  if (options.schedule == Schedule::chunks) stage.layout = *as<Layout>(where);
  stage.exposures = tape.exposures.of(options.sites);
  if (options.saves) stage.saved.resize(options.schedule == Schedule::chunks ? chunk_count(stage.layout) : size);
  if (options.fused) stage.exposures = set_huge_aside(stage, options);
  const auto totals = options.adds_to_totals ? tape.exposures.of({&totals_site, 1}) : std::vector<Exposure>();
  for (const Exposure& each : totals) tape.exposures.remove(each.shadow);
  const std::span<const Exposure> exposures = options.fused ? stage.exposures : totals;
  stage.sums = options.sums;
  stage.totals.resize(options.sums + total_count(exposures));
  tape.count_on_all_ranks(sizeof stage);

  StageRun run{stage, options, exposures, body, tile_body, false, tape.outlives_arguments};
  if (journal_mode(tape) != Journal::Mode::idle)
    (run.journal = tape.journal)->open_chunks(options.schedule == Schedule::chunks ? chunk_count(stage.layout) : size);
  if (options.schedule == Schedule::chunks) run_chunks(stage.layout, stage.totals, run);
  else *as<TaskPlan>(where) = stage.plan = run_or_repeat_tasks(tape, size, run);
  add_totals(totals, stage.totals.data() + options.sums, 1);
  if (!options.fused) stage.totals = {stage.totals.data(), stage.totals.data() + options.sums};
  return stage;
}

void defer(Tape& tape, std::span<const Exposure> exposures, const double* totals) {
  // A stage lists the parameters' exposures in the order that they were added, as earlier ones did.
  std::size_t next = 0, offset = 0;
  for (const Exposure& each : exposures) {
    const auto is_same = [&](const Exposure& other) {
      return other.shadow == each.shadow && other.of_floats == each.of_floats;
    };
    if (next == tape.deferred.size() || !is_same(tape.deferred[next]))
      for (next = offset = 0; next < tape.deferred.size() && !is_same(tape.deferred[next]); ++next)
        offset += tape.deferred[next].count;
    if (next++ == tape.deferred.size()) {
      tape.deferred.push_back(each);
      tape.deferred_totals.resize(offset + each.count);
    }
    for (std::size_t i = 0; i < each.count; ++i) tape.deferred_totals[offset++] += *totals++;
  }
}

Stage& run_backward(Tape& tape, Stage& stage, const StageOptions& options, Body body, const TileBody* tile_body) {
  // Nothing reads a parameter's cotangent before the end, so all stages share one all-reduce for those.
  // Reproducible sums must be complete at once.
  const std::vector<Exposure> dense = set_huge_aside(stage, options);
  const std::span<const Exposure> all = dense;
  const bool defers = !reproducible() && !runs_alone();
  const auto now = all.first(defers ? std::ranges::count(all, false, &Exposure::is_parameter) : all.size());
  stage.sums = options.sums;
  stage.totals.assign(options.sums + total_count(all), 0);
  const std::size_t reduced = options.sums + total_count(now);

  const StageRun run{stage, options, all, body, tile_body, true, false};
  if (stage.schedule != Schedule::chunks) rerun_tasks(stage.plan, stage.totals, reduced, run);
  else if (defers) run_chunks_deferred(stage.layout, stage.totals, reduced, run);
  else run_chunks(stage.layout, stage.totals, run);
  add_totals(now, stage.totals.data() + options.sums, 1);
  defer(tape, all.subspan(now.size()), stage.totals.data() + reduced);
  for (std::size_t k = 0; k < stage.huge.size(); ++k) {
    if (defers && stage.huge[k].is_parameter) defer(tape, {&stage.huge[k], 1}, huge_total(stage, k).data());
    else add_huge(stage, k, 1);
  }
  stage.sparse.clear();
  stage.totals.resize(options.sums);
  stage.totals.shrink_to_fit();
  return stage;
}

} // namespace

Stage& run_stage(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body) {
  return run_forward(tape, where, size, options, body, nullptr);
}

Stage& run_stage(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body,
                 TileBody tile_body) {
  return run_forward(tape, where, size, options, body, &tile_body);
}

Stage& run_adjoint(Tape& tape, void* stage, std::size_t /*size*/, const StageOptions& options, Body body) {
  return run_backward(tape, *as<Stage>(stage), options, body, nullptr);
}

Stage& run_adjoint(Tape& tape, void* stage, std::size_t /*size*/, const StageOptions& options, Body body,
                   TileBody tile_body) {
  return run_backward(tape, *as<Stage>(stage), options, body, &tile_body);
}

double total_of(const Stage& stage, std::size_t sum) { return stage.totals[sum]; }

void apply_fused(void* stage, double cotangent) {
  const Stage& fused = *as<Stage>(stage);
  add_totals(fused.exposures, fused.totals.data() + fused.sums, cotangent);
  for (std::size_t k = 0; k < fused.huge.size(); ++k) add_huge(fused, k, cotangent);
}

void finish_deferred(Tape& tape) {
  if (tape.deferred.empty()) return;
  all_reduce(tape.deferred_totals);
  add_totals(tape.deferred, tape.deferred_totals.data(), 1);
  tape.deferred.clear();
  tape.deferred_totals.clear();
}

void plan_locally(void* plan, std::size_t tasks) {
  *as<TaskPlan>(plan) = run_branches(tasks, {}, [](const Chunk&, double*) {});
}

void* retain(Tape& tape, void* data, const void* storage, std::size_t count, std::size_t size) {
  if (const auto& owner = as<Storage>(storage)->owner) tape.make<std::shared_ptr<const void>>(owner);
  else if (tape.outlives_arguments && count > 0) return std::memcpy(tape.reserve(count, size), data, count * size);
  return data;
}

Layout layout_to_run_on(const Layout& layout) {
  require_usable(layout);
  const std::size_t size = layout.size();
  check_same("a differentiated operation", &size, sizeof size);
  return aligned_layout(layout);
}

Layout layout_on_this_rank(std::size_t size) {
  Partition partition;
  partition.size = size;
  return Layout(partition);
}

} // namespace shardgrad::detail
