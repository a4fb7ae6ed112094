// Files that all ranks use together. Everything here is collective, except the destructor.
#pragma once

#include "each_rank.h"
#include "file.h"

#include <memory>
#include <string>

namespace shardgrad::detail {

/// Opens `path` for reading on every rank, and checks that they see files of one size that start alike.
std::unique_ptr<File> open_shared(const std::string& path);

/// A file written under a temporary name, which takes its real one only when it is complete.
class SharedOutput {
public:
  explicit SharedOutput(std::string path);
  SharedOutput(const SharedOutput&) = delete;
  SharedOutput& operator=(const SharedOutput&) = delete;
  ~SharedOutput();

  const std::string& partial_path() const { return partial_path_; }
  /// Returns once every rank's writes are on the disk.
  void write(FunctionRef<void(const File&, Share)> work);
  void commit();

private:
  std::string path_;
  std::string partial_path_;
  /// Open on rank 0 until the commit. It keeps out another job, such as the next run while a killed one lingers.
  std::unique_ptr<File> claim_;
};

} // namespace shardgrad::detail
