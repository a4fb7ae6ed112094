// What mpirun does for MPI: it notices a rank that has died or gone silent, and ends the job on every host.
//
// Two threads do so, whatever the rank is computing, so a slow rank is never taken for a silent one. One sends
// heartbeats and judges. The other receives those, and all other short messages that nobody is waiting for.
#pragma once

#include "transport/gloo/inbox.h"
#include "transport/gloo/mesh.h"

#include <atomic>
#include <cstdlib>

namespace shardgrad::detail {

/// Its threads run until the process ends, so it is never destroyed.
class Watch {
public:
  Watch(const Mesh& mesh, Inbox& inbox, std::chrono::seconds silence_timeout);
  ~Watch() = delete;

  /// A rank with no context needs no other, and lets them be.
  void count_contexts(int change) { contexts_ += change; }

  // These go to the other rank's inbox.
  void send_notice(int to, std::uint64_t context, const Notice& notice);
  void announce_task_request(int to, std::uint64_t context);

  /// For a wait that has found the connection closed.
  [[noreturn]] void lose(int peer);
  /// This rank has printed the reason.
  [[noreturn]] void end_job(const std::string& reason);

  /// A process that has begun to exit with a failure keeps that status.
  void note_exit_status(int status) { exit_status_ = status; }
  /// Lets the others know that this rank's connections will now close.
  void say_goodbye();

private:
  struct Message {
    enum class Kind : std::uint64_t { heartbeat, notice, task_request, goodbye, ending };
    Kind kind = Kind::heartbeat;
    std::uint64_t context = 0;
    Notice notice{};
    /// Sent only with `ending`.
    std::array<char, 480> reason{};
  };
  struct Sent {
    Message message;
    Mesh::Buffer buffer;
  };
  struct Peer {
    /// Its sends are never waited for, since the rank may be silent.
    Mesh::Buffer heartbeats;
    std::atomic<int> beats_missed = 0;
    std::atomic<bool> is_closed = false, said_goodbye = false;
  };

  bool is_there(int peer) const;
  bool is_silent(int peer) const { return peers_[peer].beats_missed > beats_allowed_; }
  void try_sending(gloo::transport::UnboundBuffer& buffer, int to);
  void send(int to, const Message& message);
  void tell_all(const Message& message, std::chrono::milliseconds patience);
  void beat();

  void listen();
  void handle(int from, const Message& message);
  void keep_watch();
  /// Empty if all is well.
  std::string fault() const;
  std::string describe(const std::vector<int>& ranks) const;

  const Mesh& mesh_;
  Inbox& inbox_;
  std::chrono::seconds silence_timeout_;
  std::chrono::milliseconds interval_;
  int beats_allowed_;
  std::vector<Peer> peers_;
  const Message heartbeat_;
  std::deque<Sent> sent_;
  std::atomic<int> contexts_ = 0, exit_status_ = 0;
  std::atomic<bool> is_ending_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool said_goodbye_ = false;
  std::optional<int> lost_;
  std::string reason_heard_;
};

} // namespace shardgrad::detail
