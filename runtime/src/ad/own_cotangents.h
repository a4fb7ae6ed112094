#pragma once

#include <vector>

namespace shardgrad::detail {

/// What a call knows of the program's own messages. All its functions are collective.
class MessageLog {
public:
  /// Returns, for each rank, the lowest that messages join it to.
  virtual std::vector<int> end_forward_sweep() = 0;
  virtual void begin_reverse_sweep() = 0;
  virtual void end_reverse_sweep() = 0;

protected:
  ~MessageLog() = default;
};

struct OwnCotangents {
  bool are_connected, is_alone;
  MessageLog* messages = nullptr;
  /// Whether this rank is the lowest of its group, and whether that group is the first.
  bool starts_sweep = true, is_in_first_group = true;
};

} // namespace shardgrad::detail
