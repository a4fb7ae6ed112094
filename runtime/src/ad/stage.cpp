#include "ad/deferred.h"
#include "ad/device_stage.h"
#include "ad/fused_seed.h"
#include "ad/noted.h"
#include "ad/seams.h"
#include "ad/sparse_reduction.h"
#include "ad/stage_tap.h"
#include "ad/team_plan.h"
#include "exec/session.h"

#include <shardgrad/ad/headroom.h>
#include <shardgrad/ad/journal.h>
#include <shardgrad/ad/stage.h>
#include <shardgrad/ad/support.h>
#include <shardgrad/data/roll.h>
#include <shardgrad/exec/collectives.h>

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
  TeamPlan* team = nullptr;
  std::vector<int> sites;
  std::vector<ReducedShadow> shadows; // the locals at those sites, or if it is fused, all that are dense
  SparseReduction huge;
  bool saves = false;
  std::vector<Saved> saved; // then by chunk or task, of which this rank may have none
  std::optional<SavedRun> saved_on_device;
  std::size_t cut = 0;        // see way_of_cutting
  std::size_t head = 0;       // of each chunk, if they have seams
  std::size_t sums = 0;       // how many totals are the body's own
  std::vector<double> totals; // those, then the shadows'
  double seed = 1;            // of a fused stage
};

namespace {

bool stays_on_rank(Schedule schedule) { return schedule == Schedule::loop || schedule == Schedule::team; }

/// Whether its sums must be dense, and complete when it ends. Reproducible ones need a fixed tree, and those over a
/// container that came out of a body must not join the sums over all ranks.
bool sums_at_once(const Stage& stage) {
  if (stays_on_rank(stage.schedule)) return true;
  return !in_body() &&
         (reproducible() || (stage.schedule == Schedule::chunks && partition_of(stage.layout).rank_local));
}

/// Differs between contexts that would cut the stage's elements into other chunks.
std::size_t way_of_cutting(const Stage& stage) {
  if (stage.schedule != Schedule::chunks || in_body()) return 0;
  return reproducible() ? 0 : session().threads();
}

std::vector<ReducedShadow> with_parameters(const Tape& tape, const Stage& stage) {
  std::vector<ReducedShadow> all = tape.reduced.parameters(stage.sites);
  all.insert(all.begin(), stage.shadows.begin(), stage.shadows.end());
  return all;
}

/// A kernel adds only to dense copies that are made afresh for the stage, or for the task that it is in.
bool may_launch(const Tape& tape, const Stage& stage, const StageOptions& options) {
  return tape.known && (options.on_device || stage.schedule != Schedule::chunks);
}

SparseReduction set_huge_aside(const Tape& tape, std::vector<ReducedShadow>& shadows, const Stage& stage,
                               const StageOptions& options) {
  const bool may_be_sparse =
      options.sparse && !tape.own_cotangents && !sums_at_once(stage) && !may_launch(tape, stage, options);
  return may_be_sparse ? SparseReduction(shadows, stage.layout) : SparseReduction();
}

/// One run of a stage's body over all of this rank's chunks.
struct StageRun {
  Stage& stage;
  const StageOptions& options;
  std::span<const ReducedShadow> shadows;
  Body body;
  const TileBody* tile_body;
  bool is_adjoint;
  Tape& tape;
  Deferred* persistent = nullptr;
  Journal* journal = nullptr;
  Seams* seams = nullptr;
  std::vector<OpenSums> open_sums = {};

  void operator()(const Chunk& chunk, double* partial) const {
    // A tile that is mostly padding is slower than the plain body.
    const bool suits_tiles = is_adjoint && !stage.saved.empty() ? stage.saved[chunk.ordinal].holds_tiles
                                                                : 2 * (chunk.end - chunk.begin) >= options.tile;
    if (tile_body && suits_tiles) {
      if (run_tiles(chunk, partial)) return;
      std::fill_n(partial, stage.totals.size(), 0);
      for (const OpenSums& each : open_sums) each.clear(chunk.begin, chunk.end);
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
    // Fused tiles multiply without checking for zeros. Where that matters, a total is not finite.
    return std::all_of(partial, partial + stage.totals.size(), [](double x) { return std::isfinite(x); }) &&
           !stage.huge.holds_nan(chunk.ordinal);
  }

  /// What saves has no padding: the plain body takes the elements that do not fill a tile.
  bool run_slice(Worker worker, bool in_tiles) const {
    if (!in_tiles) return body(worker), true;
    Worker rest = worker;
    rest.begin = worker.end -= stage.saved.empty() ? 0 : (worker.end - worker.begin) % options.tile;
    if (is_adjoint && rest.begin < rest.end) body(rest);
    std::vector<std::size_t> deferred;
    worker.deferred = &deferred;
    if (worker.begin < worker.end && !(*tile_body)(worker)) return false;
    for (const std::size_t element : deferred) {
      worker.end = (worker.begin = element) + 1;
      body(worker);
    }
    if (!is_adjoint && rest.begin < rest.end) body(rest);
    return true;
  }

  /// Cuts the slice where the chunk's head ends. So does a run that saves, since the adjoint must find the same tiles.
  bool run_around_head(const Chunk& chunk, const Worker& slice, bool in_tiles) const {
    Worker head = slice, rest = slice;
    head.end = rest.begin = std::min(chunk.begin + stage.head, chunk.end);
    const bool has_seams = is_adjoint ? seams != nullptr : stage.saved.size() > 1;
    if (!has_seams || head.end <= slice.begin || head.end > slice.end) return run_slice(slice, in_tiles);
    if (!is_adjoint) return run_slice(head, in_tiles) && run_slice(rest, in_tiles);
    if (!run_slice(rest, in_tiles)) return false;
    seams->wait_before_head(chunk.ordinal);
    return run_slice(head, in_tiles);
  }

  bool run(const Chunk& chunk, double* partial, bool in_tiles) const {
    Stage::Saved temporary;
    Stage::Saved& saved = stage.saved.empty() ? temporary : stage.saved[chunk.ordinal];
    if (!saved.tape) saved.tape = Tape::acquire();
    saved.tape->outlives_arguments = !is_adjoint && tape.outlives_arguments && options.saves;
    if (stage.schedule != Schedule::chunks) saved.tape->known = tape.known;
    if (journal) saved.tape->journal = &journal->of_chunk(chunk.ordinal);
    saved.tape->seek(saved.end);
    saved.tape->tracked.release_all(); // What an abandoned tile had made.

    std::optional<PrivateCopies> own;
    if (!options.is_nested)
      own.emplace(shadows, partial + stage.sums, stage.huge.start(chunk.ordinal),
                  persistent ? &persistent->of_worker(chunk.worker) : nullptr);
    PrivateCopies& copies = own ? *own : PrivateCopies::running();
    const Noted noted_doubles(*saved.tape, copies.doubles().data(), own ? copies.doubles().size_bytes() : 0, false);
    const Noted noted_floats(*saved.tape, copies.floats().data(), own ? copies.floats().size_bytes() : 0, false);
    // Floats move into the totals after each slice. An adjoint must find the tiles where its forward run put them.
    constexpr std::size_t shortest_slice = 1024, saved_slice = 4096;
    const std::size_t length = chunk.end - chunk.begin;
    const std::size_t floats = copies.floats().size() + (persistent ? persistent->float_count() : 0);
    const std::size_t step = in_tiles && !stage.saved.empty() ? saved_slice
                             : floats == 0                    ? length
                                                              : std::max(shortest_slice, floats);
    const std::size_t slices = (length + step - 1) / step;
    for (std::size_t k = 0; k < slices; ++k) {
      const std::size_t begin = chunk.begin + (is_adjoint ? slices - 1 - k : k) * step;
      const Worker slice{*saved.tape, begin, std::min(begin + step, chunk.end), partial, copies, stage.seed};
      if (!run_around_head(chunk, slice, in_tiles)) return false;
      copies.flush();
    }
    if (options.saves) {
      saved.end = saved.tape->position();
      saved.holds_tiles = in_tiles;
      count_saved_bytes(saved.tape->bytes_used());
    }
    return true;
  }
};

/// How many elements at each end of this rank's part the stage leaves until the edges of rolled containers have come.
/// Zero if it must wait for them first. A cut changes which elements share a vector, and so how they round.
std::size_t depth_to_overlap(const StageRun& run) {
  if (reproducible() || session().comm().is_settled() || !run.stage.totals.empty() || !run.stage.saved.empty() ||
      !run.open_sums.empty())
    return 0;
  const auto& [layout, depth] = session().late_edges();
  const bool are_thin = 8 * depth * session().threads() <= layout.local_size(); // One thread runs them.
  return are_thin && layout == run.stage.layout ? depth : 0;
}

void run_interior_first(const StageRun& run, std::size_t depth) {
  const std::size_t size = run.stage.layout.local_size();
  run_chunks_alone(run.stage.layout, {}, [&](Chunk chunk, double* partial) {
    chunk.begin = std::max(chunk.begin, depth);
    chunk.end = std::min(chunk.end, size - depth);
    if (chunk.begin < chunk.end) run(chunk, partial);
  });
  await_edges();
  const BodyScope scope;
  for (const std::size_t begin : {size - depth, std::size_t{0}}) run({begin, begin + depth, 0}, nullptr);
}

/// Only the first `reduced` totals cross ranks.
void run_elements(StageRun run, std::size_t reduced) {
  const Tape& tape = run.tape;
  Stage& stage = run.stage;
  if (DeviceStage::is_possible(tape, run.options)) {
    await_edges();
    return DeviceStage{*tape.known,
                       run.options,
                       stage.layout,
                       run.shadows,
                       stage.seed,
                       run.is_adjoint,
                       !stage.saved.empty(),
                       stage.saved_on_device,
                       run.is_adjoint && tape.own_cotangents}
        .run(stage.totals, reduced, run);
  }
  fetch_all();
  const bool is_alone = run.options.never_fails && reduced == 0 && ranks_are_in_step();
  if (const std::size_t depth = is_alone ? depth_to_overlap(run) : 0) return run_interior_first(run, depth);
  await_edges();

  std::optional<Seams> seams;
  if (const std::size_t chunks = run.is_adjoint && stage.head > 0 ? chunk_count(stage.layout) : 0; chunks > 1)
    run.seams = &seams.emplace(chunks, stage.layout.local_size() / chunks, stage.head);
  const auto run_chunk = [&](const Chunk& chunk, double* partial) {
    const auto finish = [&](Seams* each) { each->finish(chunk.ordinal); };
    const std::unique_ptr<Seams, decltype(finish)> finishing(run.seams, finish);
    run(chunk, partial);
  };
  if (is_alone) run_chunks_alone(stage.layout, stage.totals, run_chunk);
  else run_chunks_deferred(stage.layout, stage.totals, reduced, run_chunk);
}

void run_loop(const StageRun& run) {
  Stage& stage = run.stage;
  const std::size_t size = stage.layout.size();
  if (stage.team && run.is_adjoint) stage.team->run_backward(run.tape, size, stage.totals, run);
  else if (stage.team) stage.team->run_forward(run.tape, size, stage.totals, run);
  else if (size > 0) run({0, size, 0}, stage.totals.data());
}

void rerun_elements_or_tasks(const StageRun& run, std::size_t reduced) {
  if (stays_on_rank(run.stage.schedule)) return run_loop(run);
  if (run.stage.schedule == Schedule::chunks) return run_elements(run, reduced);
  fetch_all();
  rerun_tasks(run.stage.plan, run.stage.totals, reduced, run);
}

/// In a checkpointed step that runs again, each task goes to the rank that has its journal.
TaskPlan run_or_repeat_tasks(Tape& tape, std::size_t size, const StageRun& run) {
  const std::span<double> totals = run.stage.totals;
  TaskPlan plan;
  fetch_all();
  if (is_first_run(tape))
    plan = (run.options.schedule == Schedule::tasks ? run_tasks : run_branches)(size, totals, run);
  plan = *as<TaskPlan>(recall_object(tape, task_plan_stream, &plan));
  if (!is_first_run(tape)) rerun_tasks(plan, totals, totals.size(), run);
  return plan;
}

/// All ranks have the same totals, so they decide alike.
void rerun_if_out_of_range(StageRun run) {
  Stage& stage = run.stage;
  if (stage.sums == 0) return;
  stage.seed = better_seed(stage.totals, run.options.lowest_exponent, !stage.huge.empty());
  if (stage.seed == 1) return;
  run.tile_body = nullptr;
  std::ranges::fill(stage.totals, 0);
  rerun_elements_or_tasks(run, stage.totals.size());
}

Stage& run_forward(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body,
                   const TileBody* tile_body) {
  Stage& stage = tape.make<Stage>();
  stage.schedule = options.schedule;
  if (options.schedule == Schedule::chunks) stage.layout = *as<Layout>(where);
  if (stays_on_rank(options.schedule)) stage.layout = layout_on_this_rank(size);
  if (options.schedule == Schedule::team) stage.team = as<TeamPlan>(where);
  const std::size_t chunks = stage.team                             ? stage.team->chunks()
                             : options.schedule == Schedule::loop   ? 1
                             : options.schedule == Schedule::chunks ? chunk_count(stage.layout)
                                                                    : size;
  stage.sites = options.sites;
  stage.shadows = tape.reduced.locals(options.sites);
  stage.saves = options.saves;
  if (stage.saves) stage.saved.resize(chunks);
  stage.cut = way_of_cutting(stage);
  if (options.schedule == Schedule::chunks) stage.head = 2 * tape.shadow_reach;
  if (options.fused) {
    stage.shadows = with_parameters(tape, stage);
    stage.huge = set_huge_aside(tape, stage.shadows, stage, options);
  }
  const auto totals = options.adds_to_totals ? tape.reduced.locals({&totals_site, 1}) : std::vector<ReducedShadow>();
  for (const ReducedShadow& each : totals) tape.reduced.remove(each.shadow);
  const std::span<const ReducedShadow> shadows = options.fused ? stage.shadows : totals;
  stage.sums = options.sums;
  stage.totals.resize(options.sums + total_count(shadows));
  if (!stays_on_rank(options.schedule)) tape.count_on_all_ranks(sizeof stage);

  StageRun run{stage, options, shadows, body, tile_body, false, tape};
  if (options.adds_to_sums) run.open_sums.swap(tape.open_sums);
  if (journal_mode(tape) != Journal::Mode::idle) (run.journal = tape.journal)->open_chunks(chunks);
  if (stays_on_rank(options.schedule)) run_loop(run);
  else if (options.schedule == Schedule::chunks) run_elements(run, stage.totals.size());
  else *as<TaskPlan>(where) = stage.plan = run_or_repeat_tasks(tape, size, run);
  if (options.lowest_exponent != 0) rerun_if_out_of_range(run);
  for (const Stage::Saved& each : stage.saved)
    if (stage.team && each.tape) tape.count_elsewhere(each.tape->bytes_used());
  add_totals(totals, stage.totals.data() + options.sums, 1);
  if (!options.fused) stage.totals = {stage.totals.data(), stage.totals.data() + options.sums};
  return stage;
}

/// Whether to add to each thread's persistent copies, which spares the stage from clearing and adding all parameters.
/// Tiles add more slowly to those.
bool suits_persistent_copies(const Stage& stage, std::span<const ReducedShadow> parameters) {
  if (sums_at_once(stage) || !stage.huge.empty()) return false;
  const std::size_t count = total_count(parameters);
  return count >= std::size_t{1} << 14 &&
         (stage.schedule != Schedule::chunks || count >= reals_that_outweigh(stage.layout));
}

Stage& run_tapped(Tape& tape, Stage& stage, const StageOptions& options, Body body) {
  const std::vector<ReducedShadow> shadows = with_parameters(tape, stage);
  stage.sums = options.sums;
  stage.totals.assign(options.sums + total_count(shadows), 0);
  const auto run_each_alone = [&](Worker& worker) {
    for (Worker alone = worker; alone.end > worker.begin; --alone.end) {
      alone.begin = alone.end - 1;
      body(alone);
      worker.copies.flush();
      tape.tap->take(alone.begin, worker.sums);
      std::fill_n(worker.sums, stage.totals.size(), 0);
    }
  };
  if (tape.tap->begin(options.sums, shadows, stage.totals))
    run_elements({stage, options, shadows, run_each_alone, nullptr, true, tape}, 0);
  add_totals(shadows, stage.totals.data() + options.sums, 1);
  return stage;
}

Stage& run_backward(Tape& tape, Stage& stage, const StageOptions& options, Body body, const TileBody* tile_body) {
  if (!in_body() && (!stage.saved.empty() || tape.depends_on_chunks) && stage.cut != way_of_cutting(stage))
    throw std::logic_error(
        "shardgrad: a pullback needs a Context with the same threads and reproducible setting as its vjp had");
  // What tiles have saved cannot be read an element at a time.
  if (tape.tap && options.gives_result && (!stage.saves || !tile_body)) return run_tapped(tape, stage, options, body);
  std::vector<ReducedShadow> dense = with_parameters(tape, stage);
  stage.huge = set_huge_aside(tape, dense, stage, options);
  const auto locals = static_cast<std::size_t>(std::ranges::count(dense, Owner::local, &ReducedShadow::owner));
  const bool on_device = DeviceStage::is_possible(tape, options);
  const bool persists = !tape.own_cotangents && !may_launch(tape, stage, options) &&
                        suits_persistent_copies(stage, std::span(dense).subspan(locals));
  if (persists) dense.resize(locals);
  const bool has_parameters = dense.size() > locals || stage.huge.has_parameters();
  const bool is_complete =
      tape.own_cotangents || sums_at_once(stage) ||
      (on_device && DeviceStage::sums_between_devices(stage.layout, options.sums + total_count(dense)));
  const bool defers = persists || (has_parameters && peer_count() > 1 && !is_complete);
  Deferred* const deferred = defers ? &Deferred::of(tape, stage.sites) : nullptr;

  const auto now = std::span(dense).first(defers ? locals : dense.size());
  stage.sums = options.sums;
  stage.totals.assign(options.sums + total_count(dense), 0);
  const std::size_t reduced = tape.own_cotangents ? 0 : options.sums + total_count(now);
  const StageRun run{stage, options, dense, body, tile_body, true, tape, persists ? deferred : nullptr};
  rerun_elements_or_tasks(run, reduced);

  add_totals(now, stage.totals.data() + options.sums, 1);
  if (defers) {
    deferred->add(std::span(dense).subspan(locals), stage.totals.data() + reduced);
    stage.huge.defer_parameters(*deferred);
  }
  std::exchange(stage.huge, {}).add_to_shadows(1);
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

void defer_elements(const Worker& worker, std::size_t begin, std::size_t end) {
  for (; begin < std::min(end, worker.end); ++begin) worker.deferred->push_back(begin);
}

double total_of(const Stage& stage, std::size_t sum) { return stage.totals[sum]; }

double spare_sum(const void* stage, std::size_t position) {
  return as<Stage>(stage)->totals[as<Stage>(stage)->sums - 1 - position];
}

double seed_of(const void* stage) { return as<Stage>(stage)->seed; }

void apply_fused(void* stage, double cotangent) {
  const Stage& fused = *as<Stage>(stage);
  add_totals(fused.shadows, fused.totals.data() + fused.sums, cotangent);
  fused.huge.add_to_shadows(cotangent);
}

void plan_locally(void* plan, std::size_t tasks) {
  *as<TaskPlan>(plan) = run_branches(tasks, {}, [](const Chunk&, double*) {});
}

void* retain(Tape& tape, void* data, const void* storage, std::size_t count, std::size_t size) {
  // A tape that has spare memory asks for none, however many containers it keeps. Several ranks check together.
  constexpr std::size_t most_counted = std::size_t{1} << 20;
  if (!in_body() && peer_count() == 1 && !has_room_for(std::min(count * size, most_counted))) throw_out_of_memory();
  if (const auto& owner = as<Storage>(storage)->owner) tape.make<std::shared_ptr<const void>>(owner);
  else if (tape.outlives_arguments && count > 0) return std::memcpy(tape.reserve(count, size), data, count * size);
  return data;
}

Layout layout_to_run_on(const Layout& layout) { return layout_to_sum_on(layout, 0); }

Layout layout_to_sum_on(const Layout& layout, std::size_t shortest_block) {
  require_usable(layout);
  return aligned_layout(layout, shortest_block);
}

} // namespace shardgrad::detail
