#include "checkpoint_format.h"

#include "each_rank.h"

#include <shardgrad/io/checkpoint_file.h>

#include <algorithm>
#include <zlib.h>

namespace shardgrad::detail {

std::string type_name(const std::string& kind, const std::vector<std::string>& parts) {
  std::string name = kind + (kind.empty() ? '{' : '<');
  for (std::size_t i = 0; i < parts.size(); ++i) name.append(i == 0 ? "" : ",").append(parts[i]);
  return name + (kind.empty() ? '}' : '>');
}

std::uint32_t checkpoint_checksum(const File& file) {
  constexpr std::uint64_t first = offsetof(CheckpointHeader, file_size);
  const Share share = my_share();
  const auto cut = [&](std::size_t part) { return first + share.start(file.size() - first, part); };
  const auto parts = from_each_rank([&](Share) {
    uLong crc = 0;
    const std::uint64_t end = cut(share.index + 1);
    for (std::uint64_t offset = cut(share.index); offset < end; offset += file_block_bytes) {
      const std::string block = file.read(offset, std::min<std::uint64_t>(file_block_bytes, end - offset));
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(block.data()), block.size());
    }
    return crc;
  });
  uLong crc = 0;
  for (std::size_t part = 0; part < parts.size(); ++part)
    crc = crc32_combine(crc, parts[part], static_cast<z_off_t>(cut(part + 1) - cut(part)));
  return static_cast<std::uint32_t>(crc);
}

} // namespace shardgrad::detail
