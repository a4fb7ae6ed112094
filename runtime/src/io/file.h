#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace shardgrad::detail {

/// An open regular file, read and written at explicit offsets so that ranks can share it. Errors name the file.
class File {
public:
  enum class Mode { read, update };

  explicit File(const std::string& path) : File(path, Mode::read, path) {}
  /// `name` stands for the path in errors.
  File(const std::string& path, Mode mode, std::string name);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  /// The size when it was opened.
  std::uint64_t size() const { return size_; }

  /// The same on all machines that share the file, and unlikely to be the same for a copy.
  std::array<std::uint64_t, 3> identity() const { return identity_; }

  void read(std::uint64_t offset, void* data, std::size_t bytes) const;
  std::string read(std::uint64_t offset, std::size_t bytes) const;
  void write(std::uint64_t offset, const void* data, std::size_t bytes) const;
  /// Returns once what was written is on the disk.
  void sync() const;

private:
  std::string path_;
  int descriptor_;
  std::uint64_t size_ = 0;
  std::array<std::uint64_t, 3> identity_{};
};

/// Files are streamed in blocks of this size, which stay in the cache.
inline constexpr std::size_t file_block_bytes = std::size_t{1} << 18;

/// "PATH: CAUSE"
std::runtime_error file_error(const std::string& path, const std::string& cause);

/// "PATH: ACTION: " and what errno says.
std::runtime_error system_failure(const std::string& path, const char* action);
/// The same for a file that this job has just created, with the reasons why it could be gone.
std::runtime_error draft_failure(const std::string& path, const char* action);

/// `text` in quotes, shortened and without control characters, for a message.
std::string excerpt(std::string_view text);

/// A descriptor, or -1.
int open_file(const std::string& path, int flags, int mode = 0666);

} // namespace shardgrad::detail
