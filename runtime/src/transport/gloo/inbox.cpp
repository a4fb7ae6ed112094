#include "transport/gloo/inbox.h"

#include "transport/gloo/mesh.h"

namespace shardgrad::detail {
namespace {

template <class Item>
std::optional<Item> pop(std::map<std::uint64_t, std::deque<Item>>& queues, std::uint64_t context) {
  const auto queue = queues.find(context);
  if (queue == queues.end()) return std::nullopt;
  const Item item = queue->second.front();
  queue->second.pop_front();
  if (queue->second.empty()) queues.erase(queue);
  return item;
}

} // namespace

void Inbox::add_notice(std::uint64_t context, const Notice& notice) {
  const std::lock_guard lock(mutex_);
  notices_[context].push_back(notice);
  changed_.notify_one();
  if (!awaited_) return;
  awaited_->abortWaitSend();
  awaited_->abortWaitRecv();
}

void Inbox::add_task_request(std::uint64_t context, int from) {
  const std::lock_guard lock(mutex_);
  task_requests_[context].push_back(from);
}

std::optional<Notice> Inbox::poll_notices(std::uint64_t context) {
  const std::lock_guard lock(mutex_);
  return pop(notices_, context);
}

Notice Inbox::await_notice(std::uint64_t context) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return notices_.contains(context); });
  return *pop(notices_, context);
}

std::optional<int> Inbox::poll_task_requests(std::uint64_t context) {
  const std::lock_guard lock(mutex_);
  return pop(task_requests_, context);
}

void Inbox::await(gloo::transport::UnboundBuffer& buffer, Direction direction, std::uint64_t context, HearNotice hear) {
  struct Awaiting {
    Inbox& inbox;
    void set(gloo::transport::UnboundBuffer* buffer) const {
      const std::lock_guard lock(inbox.mutex_);
      inbox.awaited_ = buffer;
    }
    ~Awaiting() { set(nullptr); }
  } const awaiting{*this};
  awaiting.set(&buffer);
  do {
    while (const std::optional<Notice> notice = poll_notices(context)) hear(*notice);
  } while (!(direction == Direction::send ? buffer.waitSend(for_ever) : buffer.waitRecv(for_ever)));
}

} // namespace shardgrad::detail
