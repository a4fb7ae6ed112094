#include <shardgrad/io/checkpoint_file.h>
#include <shardgrad/io/stored_matrices.h>

#include "shared_file.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <zlib.h>

namespace shardgrad::detail {
namespace {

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

void put_count(Bytes& out, std::uint64_t count) { out.append(&count, sizeof count); }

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

// Past the checksum, only a file that `save` did not write can fail these checks.
void require_consistent(bool holds) {
  if (!holds) throw std::runtime_error("its contents contradict each other");
}

CheckpointHeader read_checkpoint_header(const File& file) {
  const CheckpointHeader current;
  CheckpointHeader header;
  file.read(0, &header, std::min<std::uint64_t>(file.size(), sizeof header));
  if (header.magic != current.magic) throw file_error(file.path(), "is not a shardgrad checkpoint");
  if (file.size() < sizeof header) throw file_error(file.path(), "is truncated");
  if (header.version != current.version)
    throw file_error(file.path(), "has checkpoint format version " + std::to_string(header.version) +
                                      ", but this shardgrad reads version " + std::to_string(current.version));
  if (header.file_size != file.size())
    throw file_error(file.path(), "is truncated or damaged: it has " + std::to_string(file.size()) +
                                      " bytes, but was saved with " + std::to_string(header.file_size));
  return header;
}

void read_bytes(const File& file, std::uint64_t begin, std::uint64_t end, Bytes& bytes) {
  require_consistent(begin <= end && end <= file.size());
  bytes.resize(end - begin);
  file.read(begin, bytes.data(), bytes.size());
}

// Errors from decoding do not know the file's name.
void naming_file(const File& file, FunctionRef<void()> work) {
  try {
    work();
  } catch (const std::invalid_argument& error) {
    throw file_error(file.path(), error.what());
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).starts_with(file.path() + ": ")) throw;
    throw file_error(file.path(), std::string("is damaged: ") + error.what());
  }
}

void check_types(const File& file, Reader& catalogue, const std::vector<std::string>& asked) {
  const std::uint64_t count = take_count(catalogue);
  if (count != asked.size())
    throw file_error(file.path(), "holds " + std::to_string(count) + (count == 1 ? " value" : " values") +
                                      ", but load was given " + std::to_string(asked.size()));
  for (std::size_t i = 0; i < count; ++i) {
    std::string saved(take_length(catalogue, 1), '\0');
    catalogue.read(saved.data(), saved.size());
    if (saved != asked[i])
      throw file_error(file.path(),
                       "value " + std::to_string(i + 1) + " is " + saved + ", but load was given " + asked[i]);
  }
}

void decode_all(const Bytes& bytes, std::size_t first, std::size_t count, DecodeElements decode) {
  Reader in(bytes.view());
  decode(first, count, in);
  require_consistent(in.done());
}

void read_fixed_section(const File& file, std::uint64_t start, const Layout& layout, std::size_t element_size,
                        DecodeElements decode) {
  if (element_size == 0) return;
  const std::size_t batch = file_block_bytes / element_size + 1;
  Bytes block;
  for (std::size_t first = 0; first < layout.local_size(); first += batch) {
    const std::size_t count = std::min(batch, layout.local_size() - first);
    const std::uint64_t offset = start + (layout.offset() + first) * element_size;
    read_bytes(file, offset, offset + count * element_size, block);
    decode_all(block, first, count, decode);
  }
}

void read_indexed_section(const File& file, std::uint64_t start, const Layout& layout, DecodeElements decode) {
  std::vector<std::uint64_t> offsets(layout.local_size() + 1);
  file.read(start + layout.offset() * sizeof(std::uint64_t), offsets.data(), offsets.size() * sizeof(std::uint64_t));
  Bytes block;
  for (std::size_t first = 0, last = 0; first < layout.local_size(); first = last) {
    while (last < layout.local_size() && offsets[last] - offsets[first] < file_block_bytes) ++last;
    read_bytes(file, offsets[first], offsets[last], block);
    decode_all(block, first, last - first, decode);
  }
}

} // namespace

std::string type_name(const std::string& kind, const std::vector<std::string>& parts) {
  std::string name = kind + (kind.empty() ? '{' : '<');
  for (std::size_t i = 0; i < parts.size(); ++i) name.append(i == 0 ? "" : ",").append(parts[i]);
  return name + (kind.empty() ? '}' : '>');
}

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

std::uint64_t take_count(Reader& in) {
  std::uint64_t count = 0;
  in.read(&count, sizeof count);
  return count;
}

std::size_t take_length(Reader& in, FixedSize item_size) {
  const std::uint64_t count = take_count(in);
  const std::size_t least_size = item_size.value_or(1);
  require_consistent(least_size == 0 || count <= SIZE_MAX / least_size);
  Reader(in).take(count * least_size);
  return count;
}

void throw_matrix_does_not_fit(std::uint64_t rows, std::uint64_t cols) {
  throw std::invalid_argument("holds a matrix of " + std::to_string(rows) + " by " + std::to_string(cols) +
                              ", but load was given a type that cannot have that shape");
}

void throw_not_a_matrix() {
  throw std::runtime_error("holds entries that do not make up the matrix that load was given");
}

void throw_repeated_keys() {
  throw std::invalid_argument(
      "holds a list with repeated items or keys, but load was given a set or map that would drop them");
}

bool take_flag(Reader& in) {
  const std::byte flag = in.take(1)[0];
  require_consistent(flag <= std::byte{1});
  return flag == std::byte{1};
}

CheckpointReader::CheckpointReader(const Path& path, const std::vector<std::string>& types)
    : file_(open_shared(path.text())) {
  CheckpointHeader header;
  on_each_rank([&](Share) { header = read_checkpoint_header(*file_); });
  if (checkpoint_checksum(*file_) != header.checksum)
    throw file_error(file_->path(), "is damaged: its checksum does not match");
  naming_file(*file_, [&] {
    on_each_rank([&](Share) { read_bytes(*file_, header.catalogue_offset, file_->size(), catalogue_bytes_); });
    catalogue_ = Reader(catalogue_bytes_.view());
    check_types(*file_, catalogue_, types);
  });
}

CheckpointReader::~CheckpointReader() = default;

void CheckpointReader::read_catalogue(FunctionRef<void(Reader&)> decode) {
  naming_file(*file_, [&] {
    decode(catalogue_);
    require_consistent(catalogue_.done());
  });
}

void CheckpointReader::take_section(FixedSize element_size, FunctionRef<void(const Layout&)> allocate,
                                    DecodeElements decode) {
  const std::uint64_t size = take_count(catalogue_);
  const std::uint64_t start = take_count(catalogue_);
  const std::size_t least_size = element_size.value_or(sizeof(std::uint64_t));
  require_consistent(start <= file_->size() && (least_size == 0 || size <= (file_->size() - start) / least_size));
  const Layout layout = even_layout(size);
  on_each_rank([&](Share) {
    allocate(layout);
    if (element_size) read_fixed_section(*file_, start, layout, *element_size, decode);
    else read_indexed_section(*file_, start, layout, decode);
  });
}

} // namespace shardgrad::detail
