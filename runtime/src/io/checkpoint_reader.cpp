#include <shardgrad/io/checkpoint_file.h>

#include "checkpoint_format.h"
#include "shared_file.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

using DecodeElements = FunctionRef<void(std::size_t first, std::size_t count, Reader&)>;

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
