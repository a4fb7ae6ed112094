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
  };

  Schedule schedule = Schedule::chunks;
  Layout layout;
  TaskPlan plan;
  std::vector<Exposure> exposures;
  std::vector<Saved> saved;   // by chunk or task, if it saves
  std::size_t sums = 0;       // how many totals are the body's own
  std::vector<double> totals; // those, then the exposures'
};

namespace {

std::size_t total_count(std::span<const Exposure> exposures) {
  std::size_t count = 0;
  for (const Exposure& each : exposures) count += each.count;
  return count;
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

  void operator()(const Chunk& chunk, double* partial) const {
    // A tile that is mostly padding is slower than the plain body.
    if (tile_body && 2 * (chunk.end - chunk.begin) >= options.tile) {
      const std::span<double> totals(partial, stage.totals.size());
      // Fused tiles multiply without checking for zero cotangents. Where that matters, it shows as a NaN.
      if (run(chunk, partial, *tile_body) &&
          !(options.fused && std::ranges::any_of(totals, [](double x) { return std::isnan(x); })))
        return;
      std::ranges::fill(totals, 0);
    }
    run(chunk, partial, [&](Worker& worker) { return body(worker), true; });
  }

  bool run(const Chunk& chunk, double* partial, TileBody work) const {
    Stage::Saved temporary;
    Stage::Saved& saved = stage.saved.empty() ? temporary : stage.saved[chunk.ordinal];
    if (!saved.tape) saved.tape = Tape::acquire();
    saved.tape->outlives_arguments = outlives_arguments && options.saves;
    saved.tape->seek(saved.end);

    OwnCopies copies(exposures, partial + stage.sums);
    const std::size_t length = chunk.end - chunk.begin;
    const std::size_t step = copies.floats().empty() ? length : std::max<std::size_t>(1024, copies.floats().size());
    for (std::size_t done = 0; done < length; done += step) {
      const std::size_t count = std::min(step, length - done),
                        begin = is_adjoint ? chunk.end - done - count : chunk.begin + done;
      Worker worker{*saved.tape, begin, begin + count, partial, copies};
      if (!work(worker)) return false;
      copies.flush_floats();
    }
    if (options.saves) {
      saved.end = saved.tape->position();
      count_saved_bytes(saved.tape->bytes_used());
    }
    return true;
  }
};

Stage& run_forward(Tape& tape, void* where, std::size_t size, const StageOptions& options, Body body,
                   const TileBody* tile_body) {
  Stage& stage = tape.make<Stage>();
  stage.schedule = options.schedule;
  if (options.schedule == Schedule::chunks) stage.layout = *as<Layout>(where);
  stage.exposures = tape.exposures.of(options.sites);
  if (options.saves) stage.saved.resize(options.schedule == Schedule::chunks ? chunk_count(stage.layout) : size);
  const auto exposures = options.fused ? stage.exposures : std::span<const Exposure>();
  stage.sums = options.sums;
  stage.totals.resize(options.sums + total_count(exposures));

  const StageRun run{stage, options, exposures, body, tile_body, false, tape.outlives_arguments};
  if (options.schedule == Schedule::chunks) run_chunks(stage.layout, stage.totals, run);
  else
    *as<TaskPlan>(where) = stage.plan =
        (options.schedule == Schedule::tasks ? run_tasks : run_branches)(size, stage.totals, run);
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
  const std::span<const Exposure> all = stage.exposures;
  const bool defers = !reproducible() && !in_body() && ranks() > 1;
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
