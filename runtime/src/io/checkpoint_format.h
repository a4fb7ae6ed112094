// What the writer and the reader of checkpoints agree on. docs/data.md gives the format.
#pragma once

#include "file.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace shardgrad::detail {

struct CheckpointHeader {
  /// The line end shows a transfer in text mode.
  std::array<char, 8> magic{'S', 'G', 'C', 'K', 'P', 'T', '\r', '\n'};
  std::uint32_t version = 1;
  /// Of everything after this field.
  std::uint32_t checksum = 0;
  std::uint64_t file_size = 0;
  std::uint64_t catalogue_offset = 0;
};
static_assert(sizeof(CheckpointHeader) == 32);

/// Collective: what the header's checksum should be. Each rank reads an equal share.
std::uint32_t checkpoint_checksum(const File& file);

} // namespace shardgrad::detail
