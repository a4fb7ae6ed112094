#include "ad/device_stage.h"

#include "device/launch.h"
#include "exec/session.h"

#include <shardgrad/exec/collectives.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

/// A rank-local sum is the same on any number of ranks, so its leaves need only be few enough.
std::size_t leaf_length_for(const Layout& layout) {
  const Partition& partition = partition_of(layout);
  if (!reproducible()) return 0;
  return partition.rank_local ? std::size_t{block_threads} << std::bit_width(partition.size >> 20) : partition.block;
}

/// A task has listed none of its own memory as reduced, so this finds all that several elements may add to.
std::vector<ReducedShadow> added_within_task(const KernelCall& call, const KnownMemory& known) {
  const std::lock_guard lock(Gpu::opened()->mutex);
  const auto target_of = [&](const Kernel::Use& use) {
    return mirror_at(call.inputs[use.input]) ? nullptr : known.find(call.inputs[use.input]);
  };
  std::vector<ReducedShadow> added;
  for (const Kernel::Use& use : call.kernel.uses) {
    const Extent* const extent = use.kind == Kernel::Use::add ? target_of(use) : nullptr;
    const bool of_floats = use.scalar_size == sizeof(float);
    // What a body assigns to belongs to one element.
    const auto assigns = [&](const Kernel::Use& other) {
      return other.kind == Kernel::Use::write && target_of(other) == extent;
    };
    const auto is_it = [&](const ReducedShadow& each) {
      return each.key() == ReducedShadow::key_of(extent->data(), of_floats);
    };
    if (extent && std::ranges::none_of(call.kernel.uses, assigns) && std::ranges::none_of(added, is_it))
      added.push_back({extent->data(), extent->bytes / use.scalar_size, of_floats, Owner::local, 0});
  }
  return added;
}

bool uses_tape(const DeviceStage& stage) { return stage.has_tapes && stage.options.on_device->kernel.has_stack; }

/// `keep` or `abandon` must follow.
std::optional<DeviceResult> try_here(const DeviceStage& stage, std::size_t total_count) {
  const KernelCall& call = *stage.options.on_device;
  if (uses_tape(stage) && stage.is_adjoint && !stage.saved) return std::nullopt;
  std::vector<SummedMemory> summed;
  for (const ReducedShadow& each : stage.shadows)
    summed.push_back({extent_of(each.shadow, each.bytes(), false), each.of_floats});
  DeviceJob job{call.kernel,        call.inputs, stage.known, stage.layout.local_size(),
                stage.options.sums, summed,      total_count, stage.seed};
  job.leaf_length = leaf_length_for(stage.layout);
  job.first_leaf = job.leaf_length == 0 ? 0 : stage.layout.offset() / job.leaf_length;
  job.saves = uses_tape(stage) && !stage.is_adjoint;
  job.resumes = uses_tape(stage) && stage.is_adjoint ? &*stage.saved : nullptr;
  return run_on_device(job);
}

void keep(const DeviceStage& stage, DeviceResult& result) {
  std::exchange(result.windows, nullptr)->commit();
  if (uses_tape(stage) && !stage.is_adjoint) stage.saved = std::move(result.saved);
  ++Gpu::opened()->traffic.stages;
}

/// Readies the memory for the host to run the stage.
void abandon(const DeviceStage& stage, std::optional<DeviceResult>& result) {
  if (result) std::exchange(result, std::nullopt)->windows->undo();
  ++Gpu::opened()->traffic.stages_left_to_host;
  if (stage.is_adjoint && stage.saved)
    throw std::runtime_error(std::string("shardgrad: ") + stage.options.on_device->kernel.place +
                             ": this body ran on the GPU, but its adjoint cannot; set SG_DEVICE=cpu");
}

/// A GPU and the host round differently, so in reproducible mode one rank that needs the host takes all with it.
bool is_left_to_host(const DeviceStage& stage, bool by_this_rank) {
  if (!reproducible() || stage.options.is_nested || partition_of(stage.layout).parts == 1) return by_this_rank;
  const CollectiveCall call("a stage on the GPU");
  return std::ranges::count(all_gather(std::vector<int>{by_this_rank}), 1) > 0;
}

/// Null if this rank has no elements, or if the host is to run them. An exception that not all ranks share goes to
/// `failure`.
std::optional<DeviceResult> run_here(const DeviceStage& stage, std::size_t total_count, std::exception_ptr& failure) {
  const Gpu::Lock lock(*Gpu::opened());
  std::optional<DeviceResult> result;
  const auto attempt = [&](auto step) {
    try {
      if (!failure && stage.layout.local_size() > 0) step();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  bool needs_host = false;
  attempt([&] { needs_host = !(result = try_here(stage, total_count)); });
  needs_host = is_left_to_host(stage, needs_host);
  attempt([&] { needs_host ? abandon(stage, result) : keep(stage, *result); });
  return result;
}

void download(const Buffer& from, std::span<double> to) {
  const Gpu::Lock lock(*Gpu::opened());
  Gpu::opened()->download(to.data(), from.data(), to.size_bytes());
}

/// The device has merged each subtree, so the leaves after its first add zeros.
void hand_over(const DeviceResult& result, const Layout& layout, const Chunk& chunk, std::span<double> partial) {
  if (!reproducible()) return download(result.totals, partial);
  for (const auto& [ordinal, totals] : partition_of(layout).rank_local
                                           ? std::ranges::subrange(result.subtrees)
                                           : std::ranges::subrange(result.subtrees.lower_bound(chunk.ordinal),
                                                                   result.subtrees.upper_bound(chunk.ordinal)))
    std::ranges::transform(partial, totals, partial.begin(), std::plus());
}

void run_within_task(DeviceStage stage, std::span<double> sums, ChunkBody on_host) {
  std::vector<ReducedShadow> added = added_within_task(*stage.options.on_device, stage.known);
  std::vector<double> totals(sums.size() + total_count(added));
  stage.shadows = added;
  std::exception_ptr failure;
  const std::optional<DeviceResult> result = run_here(stage, totals.size(), failure);
  if (failure) std::rethrow_exception(failure);
  if (result) {
    hand_over(*result, stage.layout, {}, totals);
    std::copy_n(totals.begin(), sums.size(), sums.begin());
    for (ReducedShadow& each : added) each.shadow = as<std::byte>(PrivateCopies::find(each.shadow, each.of_floats));
    return add_totals(added, totals.data() + sums.size(), 1);
  }
  fetch_all();
  run_chunks(stage.layout, sums, on_host);
}

} // namespace

bool DeviceStage::sums_between_devices(const Layout& layout, std::size_t total_count) {
  constexpr std::size_t fewest = 4096; // Fewer travel with the error flag at no cost.
  if (total_count < fewest || partition_of(layout).parts == 1 || reproducible()) return false;
  return session().devices().nccl(session().comm()) != nullptr;
}

void DeviceStage::run(std::span<double> totals, std::size_t reduced, ChunkBody on_host) const {
  if (options.is_nested) return run_within_task(*this, totals, on_host);
  std::exception_ptr failure;
  std::optional<DeviceResult> result = run_here(*this, totals.size(), failure);
  try {
    if (layout.local_size() > 0 && !result && !failure) fetch_all();
  } catch (...) {
    failure = std::current_exception();
  }

  // The host's round comes first in any case. It tells all ranks of an exception, or of a rank that is elsewhere.
  const bool uses_nccl = !is_unsummed && sums_between_devices(layout, totals.size());
  const auto from_device = [&](const Chunk& chunk, double* partial) {
    if (failure) std::rethrow_exception(failure);
    if (!uses_nccl) hand_over(*result, layout, chunk, {partial, totals.size()});
  };
  if (!result && !failure) run_chunks_deferred(layout, totals, uses_nccl ? 0 : reduced, on_host);
  else if (reproducible()) run_chunks_deferred(layout, totals, reduced, from_device);
  else run_first_chunk(layout, uses_nccl ? std::span<double>() : totals, uses_nccl ? 0 : reduced, from_device);
  if (!uses_nccl) return;

  const Gpu::Lock lock(*Gpu::opened());
  const Buffer sum = result ? std::move(result->totals) : Buffer(totals.data(), totals.size_bytes());
  session().devices().nccl(session().comm())->all_sum(sum.data<double>(), totals.size());
  download(sum, totals);
}

} // namespace shardgrad::detail
