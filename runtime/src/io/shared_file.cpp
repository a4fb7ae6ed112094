#include "shared_file.h"

#include <cstdio>
#include <filesystem>
#include <utility>

namespace shardgrad::detail {

std::unique_ptr<File> open_shared(const std::string& path) {
  check_same("reading a file", path.data(), path.size());
  std::unique_ptr<File> file;
  const auto sizes = from_each_rank([&](Share) {
    file = std::make_unique<File>(path);
    return file->size();
  });
  for (const auto size : sizes)
    if (size != sizes[0]) throw file_error(path, "the ranks see different files under this name");
  return file;
}

SharedOutput::SharedOutput(std::string path) : path_(std::move(path)), partial_path_(path_ + ".partial") {
  check_same("writing a file", path_.data(), path_.size());
  on_each_rank([&](Share share) {
    if (share.index != 0) return;
    std::error_code unreadable;
    const auto status = std::filesystem::status(path_, unreadable);
    if (exists(status) && !is_regular_file(status)) throw file_error(path_, "is not a regular file");
    std::remove(partial_path_.c_str()); // A killed run may have left one.
    const File created(partial_path_, File::Mode::create);
    owns_partial_ = true;
  });
}

SharedOutput::~SharedOutput() {
  if (owns_partial_) std::remove(partial_path_.c_str());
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
    owns_partial_ = false;
  });
}

} // namespace shardgrad::detail
