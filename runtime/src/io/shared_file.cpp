#include "shared_file.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace shardgrad::detail {
namespace {

std::uint64_t hash_of_start(const File& file, std::uint64_t size) {
  std::uint64_t hash = file.size();
  for (std::uint64_t offset = 0; offset < size; offset += file_block_bytes)
    hash = 31 * hash +
           std::hash<std::string>()(file.read(offset, std::min<std::uint64_t>(file_block_bytes, size - offset)));
  return hash;
}

template <class Marks, class Part = std::identity> bool all_alike(const Marks& marks, Part part = {}) {
  return std::ranges::adjacent_find(marks, std::not_equal_to(), part) == marks.end();
}

} // namespace

std::unique_ptr<File> open_shared(const std::string& path) {
  std::unique_ptr<File> file;
  const auto marks = from_each_rank([&](Share) {
    file = std::make_unique<File>(path);
    return std::pair(hash_of_start(*file, std::min<std::uint64_t>(file->size(), file_block_bytes)), file->identity());
  });
  // Copies, as on each machine's own disk, have to be read whole.
  if (!all_alike(marks, [](const auto& mark) { return mark.first; }) ||
      (!all_alike(marks) && !all_alike(from_each_rank([&](Share) { return hash_of_start(*file, file->size()); }))))
    throw file_error(path, "the ranks see different files. They must all name one file, and each reads its own part");
  return file;
}

SharedOutput::SharedOutput(const std::string& path) : name_(path + ".partial") {
  draft_path_ = from_each_rank([&](Share share) {
    if (share.index == 0) replacement_ = std::make_unique<Replacement>(path);
    return replacement_ ? replacement_->draft_path() : std::string();
  })[0];
}

std::unique_ptr<File> SharedOutput::read() const {
  std::unique_ptr<File> file;
  on_each_rank([&](Share) { file = std::make_unique<File>(draft_path_, File::Mode::read, name_); });
  return file;
}

void SharedOutput::write(FunctionRef<void(const File&, Share)> work) {
  // Opened anew each time, because a network file system shows others' writes only to a later open.
  on_each_rank([&](Share share) {
    const File file(draft_path_, File::Mode::update, name_);
    work(file, share);
    file.sync();
  });
}

void SharedOutput::commit() {
  on_each_rank([&](Share share) {
    if (share.index == 0) replacement_->commit();
    replacement_.reset();
  });
}

} // namespace shardgrad::detail
