// What has come for each context, between the thread that listens and the one that runs operations.
#pragma once

#include "transport/transport.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

namespace gloo::transport {
class UnboundBuffer;
}

namespace shardgrad::detail {

/// Contexts are numbered in the order in which they were made, which is the same on all ranks.
class Inbox {
public:
  enum class Direction : bool { send, receive };

  void add_notice(std::uint64_t context, const Notice& notice);
  void add_task_request(std::uint64_t context, int from);

  std::optional<Notice> poll_notices(std::uint64_t context);
  Notice await_notice(std::uint64_t context);
  std::optional<int> poll_task_requests(std::uint64_t context);
  /// Waits for the buffer's transfer, and meanwhile hears the context's notices. It passes Gloo's exceptions on.
  void await(gloo::transport::UnboundBuffer& buffer, Direction direction, std::uint64_t context, HearNotice hear);

private:
  /// A queue for each context that has any.
  template <class Item> using Queues = std::map<std::uint64_t, std::deque<Item>>;

  std::mutex mutex_;
  std::condition_variable changed_;
  Queues<Notice> notices_;
  Queues<int> task_requests_;
  /// What `await` is waiting for.
  gloo::transport::UnboundBuffer* awaited_ = nullptr;
};

} // namespace shardgrad::detail
