// A message of mostly zeros, such as the gradient of a table of which few entries were read, travels without them.
#pragma once

#include <shardgrad/support/bytes.h>

namespace shardgrad::detail {

/// Whether a few of its words, from all over it, are nearly all not zero.
bool seems_dense(std::span<const std::byte> message);
/// Whether packing would at least halve it. Little of a dense message is read to learn that.
bool is_mostly_zeros(std::span<const std::byte> message);
void pack_zero_runs(std::span<const std::byte> message, Bytes& packed);
std::size_t unpacked_size(const Bytes& packed);
void unpack_zero_runs(const Bytes& packed, std::span<std::byte> message);

} // namespace shardgrad::detail
