// Runs a stage's elements on the GPU, and sums over ranks what they add.
#pragma once

#include "device/saved.h"

#include <shardgrad/ad/stage.h>
#include <shardgrad/exec/stage.h>

#include <optional>

namespace shardgrad::detail {

struct DeviceStage {
  const KnownMemory& known;
  const StageOptions& options;
  const Layout& layout;
  std::span<const ReducedShadow> shadows;
  double seed;
  bool is_adjoint, has_tapes;
  /// What the forward run left on the device, if it saves and ran there.
  std::optional<SavedRun>& saved;
  /// Whether each rank keeps its own totals.
  bool is_unsummed;

  /// The same on every rank.
  static bool is_possible(const Tape& tape, const StageOptions& options) { return tape.known && options.on_device; }
  /// Collective: whether the GPUs sum so many totals among themselves, and so leave none of them for later.
  static bool sums_between_devices(const Layout& layout, std::size_t total_count);

  /// As `run_chunks_deferred`. A rank whose kernel cannot finish runs `on_host` instead.
  void run(std::span<double> totals, std::size_t reduced, ChunkBody on_host) const;
};

} // namespace shardgrad::detail
