#include "transport/gloo/watch.h"

#include "transport/gloo/rank_names.h"

#include <unistd.h>

#include <cstdio>
#include <future>
#include <tuple>

namespace shardgrad::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t watch_slot = 0;

/// For the reason to reach the ranks that can still be reached.
constexpr auto time_to_tell = 2s;
/// Lets the rank that failed be the first that its launcher sees end.
constexpr auto time_to_follow = 100ms;
/// So many messages may be on their way before a sender waits for the oldest.
constexpr std::size_t most_in_flight = 64;

/// At least six beats to a timeout, and otherwise at most two a second to each rank and a hundred to all.
std::chrono::milliseconds heartbeat_interval(int ranks, std::chrono::milliseconds silence_timeout) {
  return std::min(silence_timeout / 6, std::max(500ms, ranks * 10ms));
}

[[noreturn]] void await_the_end() {
  while (true) pause();
}

void finish_sending(gloo::transport::UnboundBuffer& buffer, std::chrono::milliseconds patience) {
  try {
    buffer.waitSend(patience);
  } catch (const gloo::Exception&) { // The next heartbeat finds the connection closed.
  }
}

} // namespace

Watch::Watch(const Mesh& mesh, Inbox& inbox, std::chrono::seconds silence_timeout)
    : mesh_(mesh), inbox_(inbox), silence_timeout_(silence_timeout),
      interval_(heartbeat_interval(mesh.size(), silence_timeout)),
      beats_allowed_(static_cast<int>(silence_timeout / interval_)), peers_(mesh.size()) {
  for (Peer& peer : peers_) peer.heartbeats = mesh_.buffer(&heartbeat_, offsetof(Message, reason));
  std::thread([this] { listen(); }).detach();
  std::thread([this] { keep_watch(); }).detach();
}

bool Watch::is_there(int peer) const {
  return peer != mesh_.rank() && !peers_[peer].is_closed && !peers_[peer].said_goodbye;
}

void Watch::try_sending(gloo::transport::UnboundBuffer& buffer, int to) {
  try {
    buffer.send(to, watch_slot);
  } catch (const gloo::Exception&) {
    peers_[to].is_closed = true;
  }
}

void Watch::send(int to, const Message& message) {
  if (sent_.size() == most_in_flight) {
    finish_sending(*sent_.front().buffer, for_ever);
    sent_.pop_front();
  }
  Sent& sent = sent_.emplace_back(Sent{message, nullptr});
  sent.buffer = mesh_.buffer(&sent.message, offsetof(Message, reason));
  try_sending(*sent.buffer, to);
  if (peers_[to].is_closed) sent_.pop_back();
}

void Watch::send_notice(int to, std::uint64_t context, const Notice& notice) {
  send(to, {Message::Kind::notice, context, notice, {}});
}

void Watch::announce_task_request(int to, std::uint64_t context) {
  send(to, {Message::Kind::task_request, context, {}, {}});
}

/// It goes twice. A listener takes the second only after it has acted on the first, so this rank may then exit.
void Watch::tell_all(const Message& message, std::chrono::milliseconds patience) {
  std::vector<std::pair<int, Mesh::Buffer>> buffers;
  for (int peer = 0; peer < mesh_.size(); ++peer) {
    for (int copy = 0; copy < 2 && peer != mesh_.rank() && !is_silent(peer); ++copy) {
      try_sending(*buffers.emplace_back(peer, mesh_.buffer(&message, sizeof message)).second, peer);
      if (peers_[peer].is_closed) buffers.pop_back();
    }
  }
  // Gloo does not wake a sender whose connection closed in the middle of the send.
  std::promise<void> told;
  const std::jthread waker([&, has_told = told.get_future()] {
    while (has_told.wait_for(interval_) == std::future_status::timeout)
      for (const auto& [peer, buffer] : buffers) {
        try_sending(*peers_[peer].heartbeats, peer);
        if (peers_[peer].is_closed) buffer->abortWaitSend();
      }
  });
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (const auto& [peer, buffer] : buffers) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    finish_sending(*buffer, std::max(left, 1ms));
  }
  told.set_value();
}

void Watch::say_goodbye() {
  {
    const std::lock_guard lock(mutex_);
    said_goodbye_ = true;
  }
  tell_all({Message::Kind::goodbye, 0, {}, {}}, silence_timeout_);
}

/// It also finds the connections that have closed. The caller holds the mutex.
void Watch::beat() {
  for (int peer = 0; peer < mesh_.size(); ++peer)
    if (is_there(peer)) try_sending(*peers_[peer].heartbeats, peer);
}

void Watch::listen() {
  Message message;
  for (std::vector<int> senders;; senders.clear()) {
    for (int peer = 0; peer < mesh_.size(); ++peer)
      if (peer != mesh_.rank() && !peers_[peer].is_closed) senders.push_back(peer);
    if (senders.empty()) return;
    try {
      int from = 0;
      const Mesh::Buffer buffer = mesh_.buffer(&message, sizeof message);
      buffer->recv(senders, watch_slot);
      buffer->waitRecv(&from, for_ever);
      handle(from, message);
    } catch (const gloo::Exception&) { // It does not say whose connection closed.
      for (const int peer : senders) try_sending(*peers_[peer].heartbeats, peer);
    }
  }
}

void Watch::handle(int from, const Message& message) {
  peers_[from].beats_missed = 0;
  switch (message.kind) {
  case Message::Kind::heartbeat: break;
  case Message::Kind::notice: inbox_.add_notice(message.context, message.notice); break;
  case Message::Kind::task_request: inbox_.add_task_request(message.context, from); break;
  case Message::Kind::goodbye: peers_[from].said_goodbye = true; break;
  case Message::Kind::ending:
    const std::lock_guard lock(mutex_);
    if (reason_heard_.empty()) reason_heard_ = message.reason.data();
    changed_.notify_one();
  }
}

std::string Watch::describe(const std::vector<int>& ranks) const {
  const std::string& host = mesh_.host_of(ranks.front());
  const bool is_one_host = std::ranges::all_of(ranks, [&](int rank) { return mesh_.host_of(rank) == host; });
  return name_ranks(ranks) + (is_one_host ? " on " + host : " on several hosts");
}

std::string Watch::fault() const {
  if (contexts_ == 0) return "";
  std::vector<int> dead, silent;
  for (int peer = 0; peer < mesh_.size(); ++peer) {
    const bool is_closed = peers_[peer].is_closed; // First, since a goodbye comes before it.
    if (peers_[peer].said_goodbye) continue;
    if (is_closed) dead.push_back(peer);
    // The ranks of one host fall silent within a beat or two of each other.
    else if (peers_[peer].beats_missed + 2 > beats_allowed_) silent.push_back(peer);
  }
  const std::string me = "rank " + std::to_string(mesh_.rank());
  if (!dead.empty()) return describe(dead) + " died: " + me + " found the connection closed";
  if (std::ranges::any_of(silent, [&](int peer) { return is_silent(peer); }))
    return describe(silent) + " went silent: " + me + " heard nothing for " + std::to_string(silence_timeout_.count()) +
           " s (SG_TIMEOUT)";
  return lost_ ? describe({*lost_}) + " has exited, while " + me + " went on" : "";
}

// Time is counted in beats, so a job that is suspended and resumed as a whole loses no rank.
void Watch::keep_watch() {
  std::unique_lock lock(mutex_);
  const auto has_reason = [&] { return !reason_heard_.empty(); };
  std::string reason;
  while (reason.empty()) {
    changed_.wait_for(lock, interval_, [&] { return has_reason() || lost_; });
    if (said_goodbye_) return;
    for (int peer = 0; peer < mesh_.size(); ++peer) peers_[peer].beats_missed += is_there(peer);
    beat();
    reason = has_reason() ? reason_heard_ : fault();
  }
  lock.unlock();
  // Not through stdio, whose locks the main thread may hold.
  const std::string line = "shardgrad: " + reason + "; ending the job\n";
  if (!is_ending_) std::ignore = write(STDERR_FILENO, line.data(), line.size());
  end_job(reason);
}

void Watch::lose(int peer) {
  peers_[peer].is_closed = true;
  {
    const std::lock_guard lock(mutex_);
    lost_ = peer;
    changed_.notify_one();
  }
  std::fflush(nullptr);
  await_the_end();
}

// Each rank passes the reason on before its connections close, so none is blamed for that.
void Watch::end_job(const std::string& reason) {
  if (is_ending_.exchange(true)) await_the_end();
  Message message{Message::Kind::ending, 0, {}, {}};
  reason.copy(message.reason.data(), message.reason.size() - 1);
  tell_all(message, time_to_tell);
  if (exit_status_ != 0) std::_Exit(exit_status_);
  std::this_thread::sleep_for(time_to_follow);
  std::_Exit(EXIT_FAILURE);
}

} // namespace shardgrad::detail
