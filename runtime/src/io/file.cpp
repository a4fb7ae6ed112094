#include "file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace shardgrad::detail {

// Without O_NONBLOCK, opening a pipe waits for its other end.
int open_file(const std::string& path, int flags, int mode) {
  return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode);
}

std::runtime_error file_error(const std::string& path, const std::string& cause) {
  return std::runtime_error(path + ": " + cause);
}

std::runtime_error system_failure(const std::string& path, const char* action) {
  return file_error(path, std::string(action) + ": " + std::strerror(errno));
}

std::runtime_error draft_failure(const std::string& path, const char* action) {
  if (errno != ENOENT) return system_failure(path, action);
  return file_error(path, std::string(action) + ": the new file is gone. Either the ranks do not share its folder, or "
                                                "another job saves to the same path on a file system without locks");
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size; // Keeps UTF-8 characters whole.
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return '"' + shown + (size < text.size() ? "...\"" : "\"");
}

File::File(const std::string& path, Mode mode, std::string name)
    : path_(std::move(name)), descriptor_(open_file(path, mode == Mode::read ? O_RDONLY : O_WRONLY)) {
  if (descriptor_ < 0) throw(path == path_ ? system_failure : draft_failure)(path_, "cannot open");
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw file_error(path_, "is not a regular file");
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
  identity_ = {status.st_ino, static_cast<std::uint64_t>(status.st_ctim.tv_sec),
               static_cast<std::uint64_t>(status.st_ctim.tv_nsec)};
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

} // namespace shardgrad::detail
