#include "file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace shardgrad::detail {
namespace {

std::runtime_error system_failure(const std::string& path, const char* action) {
  return file_error(path, std::string(action) + ": " + std::strerror(errno));
}

int open_flags(File::Mode mode) {
  // Without O_NONBLOCK, opening a pipe waits for its other end.
  constexpr int common = O_CLOEXEC | O_NONBLOCK;
  if (mode == File::Mode::read) return common | O_RDONLY;
  return common | O_WRONLY | (mode == File::Mode::create ? O_CREAT | O_EXCL : 0);
}

} // namespace

std::runtime_error file_error(const std::string& path, const std::string& cause) {
  return std::runtime_error(path + ": " + cause);
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size; // Keeps UTF-8 characters whole.
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return '"' + shown + (size < text.size() ? "...\"" : "\"");
}

File::File(std::string path, Mode mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), open_flags(mode), 0666)) {
  if (descriptor_ < 0) throw system_failure(path_, "cannot open");
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw file_error(path_, "is not a regular file");
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
}

File::~File() { ::close(descriptor_); }

void File::read(std::uint64_t offset, void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const auto count = ::pread(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
    if (count > 0) done += count;
    else if (count == 0) throw file_error(path_, "is truncated");
    else if (errno != EINTR) throw system_failure(path_, "cannot read");
  }
}

std::string File::read(std::uint64_t offset, std::size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) throw file_error(path_, "is truncated");
  std::string data(bytes, '\0');
  read(offset, data.data(), bytes);
  return data;
}

void File::write(std::uint64_t offset, const void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const auto count = ::pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
    if (count >= 0) done += count;
    else if (errno != EINTR) throw system_failure(path_, "cannot write");
  }
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) throw system_failure(path_, "cannot write");
}

void replace_file(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw system_failure(to, "cannot replace");
  // Some file systems cannot sync a folder. A crash then leaves the old file, which is whole too.
  const int folder = ::open(std::filesystem::absolute(to).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

} // namespace shardgrad::detail
