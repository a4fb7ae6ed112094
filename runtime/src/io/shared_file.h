// Files that all ranks use together. Everything here is collective, except the destructor.
#pragma once

#include "each_rank.h"
#include "file.h"
#include "replacement.h"

#include <memory>
#include <string>

namespace shardgrad::detail {

/// Opens `path` for reading on every rank, and checks that they see the same bytes.
std::unique_ptr<File> open_shared(const std::string& path);

/// A file written under a temporary name, which takes its real one only when it is complete.
class SharedOutput {
public:
  explicit SharedOutput(const std::string& path);

  /// What has been written so far.
  std::unique_ptr<File> read() const;
  /// Returns once every rank's writes are on the disk.
  void write(FunctionRef<void(const File&, Share)> work);
  void commit();

private:
  std::string name_, draft_path_;
  /// On rank 0, until the commit.
  std::unique_ptr<Replacement> replacement_;
};

} // namespace shardgrad::detail
