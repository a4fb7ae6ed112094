#include <shardgrad/io/npy.h>

#include "npy_header.h"
#include "number.h"
#include "shared_file.h"
#include "support/huge_pages.h"

#include <algorithm>
#include <sstream>

namespace shardgrad::detail {
namespace {

// Reads a block of rows into row-major memory, converting each number.
class NpyRows {
public:
  NpyRows(const File& file, const NpyHeader& header, NumberType type)
      : file_(file), header_(header), from_(find_conversions(header.type)), to_(find_conversions(type)) {}

  void read(std::uint64_t first, std::size_t count, std::byte* to) {
    const std::uint64_t cols = header_.cols;
    if (count == 0 || cols == 0) return;
    if (!header_.column_major) read_run(first * cols, count * cols, to, to_.type.size);
    // Later columns stop above a misfit, so that the first along the rows is reported on any number of ranks.
    for (std::uint64_t column = 0; header_.column_major && column < cols; ++column)
      count = read_run(column * header_.rows + first, count, to + column * to_.type.size, cols * to_.type.size);
    if (misfit_) throw does_not_fit(misfit_->index, misfit_->value);
  }

private:
  struct Misfit {
    std::uint64_t index;
    long double value;
  };

  // Numbers that are consecutive in the file, and `stride` bytes apart in memory. Returns how many precede a misfit.
  std::size_t read_run(std::uint64_t first, std::size_t count, std::byte* to, std::size_t stride) {
    const std::size_t size = header_.type.size;
    if (header_.type == to_.type && !header_.big_endian && stride == size && to_.type.kind != 'b') {
      file_.read(header_.offset + first * size, to, count * size);
      return count;
    }

    for (std::size_t done = 0; done < count;) {
      block_.resize(std::min(file_block_bytes, (count - done) * size));
      file_.read(header_.offset + (first + done) * size, block_.data(), block_.size());
      for (std::byte* from = block_.data(); from != block_.data() + block_.size(); from += size, ++done) {
        if (header_.big_endian) std::reverse(from, from + size);
        if (to_.store(from_.load(from), to + done * stride)) continue;
        misfit_ = {first + done, from_.load(from)};
        return done;
      }
    }
    return count;
  }

  std::runtime_error does_not_fit(std::uint64_t index, long double value) const {
    const std::uint64_t row = header_.column_major ? index % header_.rows : index / header_.cols;
    const std::uint64_t column = header_.column_major ? index / header_.rows : index % header_.cols;
    std::ostringstream cause;
    cause.precision(header_.type.kind == 'f' ? 17 : 20);
    cause << "element [" << row << ", " << column << "] is " << value << ", which does not fit in " << to_.type.name();
    return file_error(file_.path(), cause.str());
  }

  const File& file_;
  const NpyHeader& header_;
  Conversions from_, to_;
  Bytes block_;
  std::optional<Misfit> misfit_;
};

} // namespace

void read_npy_rows(const Path& path, NumberType type, FunctionRef<void*(const Layout&, std::size_t cols)> allocate) {
  CollectiveCall call("read_npy");
  call.compare("path", path.text()).compare("the type of the elements", type);
  const auto file = open_shared(path.text());
  NpyHeader header;
  on_each_rank([&](Share) { header = read_npy_header(*file); });
  const Layout layout = even_layout(header.rows);
  on_each_rank([&](Share) {
    auto* const rows = static_cast<std::byte*>(allocate(layout, header.cols));
    prefer_huge_pages(rows, layout.local_size() * header.cols * type.size);
    NpyRows(*file, header, type).read(layout.offset(), layout.local_size(), rows);
  });
}

void write_npy_rows(const Path& path, NumberType type, const Layout& layout, std::optional<std::size_t> cols,
                    const void* local) {
  CollectiveCall call("write_npy");
  call.compare("path", path.text()).compare("the shape or type of 'xs'", std::tie(layout, cols, type));
  require_usable(layout);
  const std::string header = format_npy_header(type, layout.size(), cols);
  const std::size_t row_bytes = cols.value_or(1) * type.size;
  SharedOutput output(path.text());
  output.write([&](const File& file, Share share) {
    if (share.index == 0) file.write(0, header.data(), header.size());
    file.write(header.size() + layout.offset() * row_bytes, local, layout.local_size() * row_bytes);
  });
  output.commit();
}

} // namespace shardgrad::detail
