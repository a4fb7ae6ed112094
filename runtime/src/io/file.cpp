#include "file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <limits>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace shardgrad::detail {
namespace {

std::runtime_error system_failure(const std::string& path, const char* action) {
  return file_error(path, std::string(action) + ": " + std::strerror(errno));
}

// Without O_NONBLOCK, opening a pipe waits for its other end.
int open_file(const std::string& path, int flags) { return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666); }

// Waits for the file's lock, and returns whether `path` still names it. Without locks, as on some cluster file systems,
// it does not wait. The lock is on a byte that no file reaches, since SMB keeps other ranks from writing a locked one.
bool lock_if_named(int descriptor, const std::string& path) {
  struct flock last_byte{};
  last_byte.l_type = F_WRLCK;
  last_byte.l_start = std::numeric_limits<off_t>::max() - 1;
  last_byte.l_len = 1;
  while (::fcntl(descriptor, F_OFD_SETLKW, &last_byte) != 0 && errno == EINTR) continue;
  struct stat opened{}, named{};
  if (::fstat(descriptor, &opened) != 0) return true; // File's constructor reports it.
  return ::lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

// A file that is already there is either being written, and then locked, or was left by a run that was killed.
int create_locked(const std::string& path) {
  while (true) {
    if (const int created = open_file(path, O_WRONLY | O_CREAT | O_EXCL); created >= 0) {
      if (lock_if_named(created, path)) return created;
      ::close(created);
    } else if (errno != EEXIST) {
      return -1;
    } else {
      const int other = open_file(path, O_WRONLY | O_NOFOLLOW);
      const bool abandoned = other >= 0 ? lock_if_named(other, path) : errno != ENOENT;
      const int failure = abandoned && std::remove(path.c_str()) != 0 ? errno : ENOENT;
      if (other >= 0) ::close(other);
      errno = failure;
      if (failure != ENOENT) throw system_failure(path, "cannot remove");
    }
  }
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
    : path_(std::move(path)),
      descriptor_(mode == Mode::create ? create_locked(path_)
                                       : open_file(path_, mode == Mode::read ? O_RDONLY : O_WRONLY)) {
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
