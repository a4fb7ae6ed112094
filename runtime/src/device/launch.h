// Runs a kernel over this rank's elements.
#pragma once

#include "device/saved.h"
#include "device/windows.h"

#include <optional>

namespace shardgrad::detail {

struct DeviceJob {
  const Kernel& kernel;
  std::span<const Word> inputs;
  const KnownMemory& known;
  std::size_t elements;
  std::size_t sums; // the first of the totals; those of `summed` follow
  std::span<const SummedMemory> summed;
  std::size_t total_count;
  double seed = 1;
  /// In reproducible mode, how many elements make a leaf of the fixed tree, and the number of this rank's first.
  std::size_t leaf_length = 0, first_leaf = 0;
  bool saves = false;
  const SavedRun* resumes = nullptr;
};

struct DeviceResult {
  Buffer totals;
  /// In reproducible mode there are these instead: the totals of whole subtrees, by this rank's ordinal of the first
  /// leaf.
  std::map<std::size_t, std::vector<double>> subtrees;
  SavedRun saved;
  /// What the kernel wrote must be either committed or undone.
  std::unique_ptr<Windows> windows;
};

/// Under the GPU's lock. Null, with nothing changed, if the host has to run the elements.
std::optional<DeviceResult> run_on_device(const DeviceJob& job);

} // namespace shardgrad::detail
