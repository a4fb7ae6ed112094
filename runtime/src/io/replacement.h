#pragma once

#include <string>

namespace shardgrad::detail {

/// A draft that takes the place of the file at a path, or of the file that a symbolic link there leads to, only when it
/// is complete. Each draft has a name of its own, so that two jobs never write into one file, even without locks.
class Replacement {
public:
  /// Creates the draft, once any other job that is replacing this file has finished.
  explicit Replacement(const std::string& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  const std::string& draft_path() const { return draft_path_; }
  /// Gives the draft the old file's owner and permissions, renames it, and makes that durable.
  void commit();

private:
  void release();

  std::string target_, claim_path_, draft_path_;
  /// The file at `claim_path_`, which is locked and holds the end of the draft's name.
  int claim_ = -1;
  int draft_ = -1;
};

} // namespace shardgrad::detail
