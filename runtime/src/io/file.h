#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace shardgrad::detail {

/// An open regular file, read and written at explicit offsets so that ranks can share it. Errors name the file.
class File {
public:
  /// `create` replaces any file of that name, once whoever created that one has closed it.
  enum class Mode { read, create, update };

  explicit File(std::string path, Mode mode = Mode::read);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  /// The size when it was opened.
  std::uint64_t size() const { return size_; }

  void read(std::uint64_t offset, void* data, std::size_t bytes) const;
  std::string read(std::uint64_t offset, std::size_t bytes) const;
  void write(std::uint64_t offset, const void* data, std::size_t bytes) const;
  /// Returns once what was written is on the disk.
  void sync() const;

private:
  std::string path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

/// Files are streamed in blocks of this size, which stay in the cache.
inline constexpr std::size_t file_block_bytes = std::size_t{1} << 18;

/// "PATH: CAUSE"
std::runtime_error file_error(const std::string& path, const std::string& cause);

/// `text` in quotes, shortened and without control characters, for a message.
std::string excerpt(std::string_view text);

/// Renames `from` over `to`, and makes that durable.
void replace_file(const std::string& from, const std::string& to);

} // namespace shardgrad::detail
