#include "shared_file.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <utility>

namespace shardgrad::detail {

std::unique_ptr<File> open_shared(const std::string& path) {
  check_same("reading a file", path.data(), path.size());
  std::unique_ptr<File> file;
  const auto marks = from_each_rank([&](Share) {
    file = std::make_unique<File>(path);
    const std::string start = file->read(0, std::min<std::uint64_t>(file->size(), file_block_bytes));
    return std::array<std::uint64_t, 2>{file->size(), std::hash<std::string>()(start)};
  });
  for (const auto& mark : marks)
    if (mark != marks[0])
      throw file_error(path, "the ranks see different files. They must all name one file, and each reads its own part");
  return file;
}

SharedOutput::SharedOutput(std::string path) : path_(std::move(path)), partial_path_(path_ + ".partial") {
  check_same("writing a file", path_.data(), path_.size());
  on_each_rank([&](Share share) {
    if (share.index != 0) return;
    std::error_code unreadable;
    const auto status = std::filesystem::status(path_, unreadable);
    if (exists(status) && !is_regular_file(status)) throw file_error(path_, "is not a regular file");
    claim_ = std::make_unique<File>(partial_path_, File::Mode::create);
  });
}

SharedOutput::~SharedOutput() {
  if (claim_) std::remove(partial_path_.c_str());
}

void SharedOutput::write(FunctionRef<void(const File&, Share)> work) {
  // Opened anew each time, because a network file system shows others' writes only to a later open.
  on_each_rank([&](Share share) {
    const File file(partial_path_, File::Mode::update);
    work(file, share);
    file.sync();
  });
}

void SharedOutput::commit() {
  on_each_rank([&](Share share) {
    if (share.index == 0) replace_file(partial_path_, path_);
    claim_.reset();
  });
}

} // namespace shardgrad::detail
