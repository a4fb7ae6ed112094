#include <shardgrad/io/checkpoint_file.h>

#include "checkpoint_format.h"
#include "shared_file.h"

#include <algorithm>
#include <numeric>

namespace shardgrad::detail {
namespace {

using EncodeElements = FunctionRef<void(std::size_t first, std::size_t count, Bytes&)>;

// Collects bytes for consecutive places in a file.
struct BlockWriter {
  const File& file;
  std::uint64_t offset;
  Bytes pending{};

  std::uint64_t end() const { return offset + pending.size(); }
  void flush(std::size_t at_least = 0) {
    if (pending.size() < at_least) return;
    file.write(offset, pending.data(), pending.size());
    offset = end();
    pending.clear();
  }
};

// These two write a section at `start`, and return where it ends.
std::uint64_t write_fixed_section(SharedOutput& output, std::uint64_t start, const Layout& layout,
                                  std::size_t element_size, EncodeElements encode) {
  const std::size_t batch = file_block_bytes / std::max<std::size_t>(element_size, 1) + 1;
  output.write([&](const File& file, Share) {
    BlockWriter elements{file, start + layout.offset() * element_size};
    for (std::size_t first = 0; first < layout.local_size(); first += batch) {
      encode(first, std::min(batch, layout.local_size() - first), elements.pending);
      elements.flush();
    }
  });
  return start + layout.size() * element_size;
}

std::uint64_t write_indexed_section(SharedOutput& output, std::uint64_t start, const Layout& layout,
                                    EncodeElements encode) {
  // Encoding twice, first only to measure, spares a second copy of this rank's elements.
  const auto sizes = from_each_rank([&](Share) {
    std::uint64_t size = 0;
    Bytes element;
    for (std::size_t i = 0; i < layout.local_size(); ++i) {
      element.clear();
      encode(i, 1, element);
      size += element.size();
    }
    return size;
  });
  const std::uint64_t elements_start = start + (layout.size() + 1) * sizeof(std::uint64_t);
  output.write([&](const File& file, Share share) {
    if (share.index == 0) file.write(start, &elements_start, sizeof elements_start);
    BlockWriter ends{file, start + (layout.offset() + 1) * sizeof(std::uint64_t)};
    BlockWriter elements{file, std::accumulate(sizes.data(), sizes.data() + share.index, elements_start)};
    for (std::size_t i = 0; i < layout.local_size(); ++i) {
      encode(i, 1, elements.pending);
      put_count(ends.pending, elements.end());
      elements.flush(file_block_bytes);
      ends.flush(file_block_bytes);
    }
    elements.flush();
    ends.flush();
  });
  return std::accumulate(sizes.begin(), sizes.end(), elements_start);
}

} // namespace

void put_count(Bytes& out, std::uint64_t count) { out.append(&count, sizeof count); }

void throw_nested_sharded() {
  throw std::invalid_argument("a checkpoint cannot hold a sharded value inside the elements of another");
}

CheckpointWriter::CheckpointWriter(const Path& path, const std::vector<std::string>& types)
    : output_(std::make_unique<SharedOutput>(path.text())), end_(sizeof(CheckpointHeader)) {
  put_count(catalogue_, types.size());
  for (const std::string& type : types) {
    put_count(catalogue_, type.size());
    catalogue_.append(type.data(), type.size());
  }
}

CheckpointWriter::~CheckpointWriter() = default;

void CheckpointWriter::put_section(const Layout& layout, FixedSize element_size, EncodeElements encode) {
  require_usable(layout);
  put_count(catalogue_, layout.size());
  put_count(catalogue_, end_);
  end_ = element_size ? write_fixed_section(*output_, end_, layout, *element_size, encode)
                      : write_indexed_section(*output_, end_, layout, encode);
}

void CheckpointWriter::commit() {
  CollectiveCall call("save");
  call.compare("a replicated value", catalogue_.view());
  CheckpointHeader header{.file_size = end_ + catalogue_.size(), .catalogue_offset = end_};
  output_->write([&](const File& file, Share share) {
    if (share.index != 0) return;
    file.write(0, &header, sizeof header);
    file.write(end_, catalogue_.data(), catalogue_.size());
  });
  header.checksum = checkpoint_checksum(*output_->read());
  output_->write([&](const File& file, Share share) {
    if (share.index == 0) file.write(0, &header, sizeof header);
  });
  output_->commit();
}

} // namespace shardgrad::detail
