// The transport over Gloo. All of a process's contexts share one mesh, each with slots of its own.
#include "transport/connect.h"
#include "transport/gloo/watch.h"

#include <shardgrad/transport/choice.h>

#include <csignal>
#include <cstdio>

namespace shardgrad::detail {
namespace {

/// Heartbeats share a connection with the data, and can pass only between its messages.
constexpr MessageSizes gloo_sizes{65000, std::size_t{1} << 22};

/// It lasts until the process ends.
struct GlooJob {
  explicit GlooJob(const Launch& launch) : mesh(launch), watch(*new Watch(mesh, inbox, launch.silence_timeout)) {}

  Mesh mesh;
  Inbox inbox;
  Watch& watch;
  std::uint64_t contexts_made = 0;
  unsigned owner = fork_depth();
  std::thread::id main_thread = std::this_thread::get_id();
};

class GlooTransport final : public Transport {
public:
  explicit GlooTransport(GlooJob& job) : job_(job), context_(++job.contexts_made) { job_.watch.count_contexts(1); }
  ~GlooTransport() override { job_.watch.count_contexts(-1); }

  int rank() const override { return job_.mesh.rank(); }
  int size() const override { return job_.mesh.size(); }
  MessageSizes message_sizes() const override { return gloo_sizes; }

  void begin_send(int to, Channel channel, std::span<const std::byte> bytes) override {
    // Gloo cannot be asked whether a message has come.
    if (channel == Channel::task_request) job_.watch.announce_task_request(to, context_);
    const Send& send = sends_.emplace_back(Send{to, job_.mesh.buffer(bytes.data(), bytes.size())});
    talk_to(to, [&] { send.buffer->send(to, slot_of(channel)); });
  }

  void finish_sends(HearNotice hear) override {
    for (const Send& send : sends_)
      talk_to(send.to, [&] { job_.inbox.await(*send.buffer, Inbox::Direction::send, context_, hear); });
    sends_.clear();
  }

  void receive(int from, Channel channel, std::span<std::byte> bytes, HearNotice hear) override {
    const Mesh::Buffer buffer = job_.mesh.buffer(bytes.data(), bytes.size());
    talk_to(from, [&] {
      buffer->recv(from, slot_of(channel));
      job_.inbox.await(*buffer, Inbox::Direction::receive, context_, hear);
    });
  }

  std::optional<int> poll_task_requests() override { return job_.inbox.poll_task_requests(context_); }

  void notify(int to, const Notice& notice) override { job_.watch.send_notice(to, context_, notice); }
  std::optional<Notice> poll_notices() override { return job_.inbox.poll_notices(context_); }
  Notice await_notice() override { return job_.inbox.await_notice(context_); }

  void end_job(const std::string& reason) override { job_.watch.end_job(reason); }

private:
  struct Send {
    int to;
    Mesh::Buffer buffer;
  };

  /// Contexts count from 1, which leaves the watch its slot.
  std::uint64_t slot_of(Channel channel) const { return context_ << 8 | static_cast<std::uint64_t>(channel); }

  void talk_to(int peer, FunctionRef<void()> action) {
    try {
      action();
    } catch (const gloo::Exception&) {
      job_.watch.lose(peer);
    }
  }

  GlooJob& job_;
  std::uint64_t context_;
  std::vector<Send> sends_;
};

/// Writing to a rank that has died must not kill this one before it says so. Unlike SIG_IGN, a handler is not inherited
/// by the programs that this one runs.
void survive_broken_pipes() {
  struct sigaction action{};
  sigaction(SIGPIPE, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

void end_at_exit(int status, void* argument) {
  GlooJob& job = *static_cast<GlooJob*>(argument);
  if (fork_depth() != job.owner) return;
  job.watch.note_exit_status(status);
  std::fflush(nullptr); // The job may be ended during the wait.
  leave_by_exit(status, std::this_thread::get_id() == job.main_thread);
  job.watch.say_goodbye();
}

} // namespace

bool has_gloo() { return true; }

Membership::Handle connect_gloo(bool same_binary) {
  static GlooJob* const job = [&] {
    survive_broken_pipes();
    auto* const made = new GlooJob(launch_from_environment(same_binary));
    on_exit(end_at_exit, made);
    return made;
  }();
  if (fork_depth() != job->owner) refuse_forked_rank();
  return Membership::join(std::make_unique<GlooTransport>(*job));
}

} // namespace shardgrad::detail
