#pragma once

#include "transport/membership.h"
#include "transport/open_calls.h"
#include "transport/placement.h"

#include <shardgrad/exec/context.h>
#include <shardgrad/support/bytes.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace shardgrad::detail {

/// Travels with each message, so that ranks which reach different collectives never mistake one for another.
/// In the last two, ranks that are in step talk only to their partners.
enum class Collective : std::uint8_t {
  sum,
  combine,
  broadcast,
  exchange,
  move,
  tasks,
  confirm,
  give_up,
  explain,
  runs,
  shift
};

/// Messages of any length between the ranks of a context. With no membership there is one rank.
class Communicator {
public:
  struct Counters : Traffic {
    std::chrono::steady_clock::duration waiting{};
  };

  explicit Communicator(Membership::Handle membership);

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Until it is told otherwise, it takes each rank to have a host of its own.
  const Placement& placement() const { return placement_; }
  void set_placement(Placement placement) { placement_ = std::move(placement); }

  const Counters& counters() const { return counters_; }
  void measure_waiting() { measures_waiting_ = true; }

  OpenCalls& calls() { return calls_; }
  const OpenCalls& calls() const { return calls_; }

  /// Every rank calls this before the messages of a collective. `shape` covers whatever decides their lengths.
  void begin(Collective collective, std::uint64_t shape = 0);
  Collective collective() const { return collective_; }
  /// Of what was begun, and of the open calls. Each message carries it.
  std::uint64_t digest() const { return digest_; }
  /// Whether a message has come with another digest, or from a rank that knows of one. For the rest of the collective,
  /// sends only pass that on, and what is received is dropped.
  bool disagrees() const { return disagrees_; }

  /// For the rest of the collective, messages go as they are, for `receive_exactly`. All ranks must have agreed on
  /// that, and none may have a limit of its own.
  void omit_envelopes() { is_bare_ = true; }
  bool has_own_message_limit() const { return sizes_.largest != membership_->message_sizes().largest; }

  /// `bytes` must not change until `finish_sends` returns.
  void begin_send(int to, std::span<const std::byte> bytes, Channel channel = Channel::collective);
  void finish_sends();
  void receive(int from, Bytes& bytes);
  void receive_exactly(int from, std::span<std::byte> bytes, Channel channel = Channel::collective);
  /// Has `settle` receive these bytes. Any collective but a shift begins with that.
  void expect(int from, std::span<std::byte> bytes) { expected_.push_back({from, bytes, collective_, digest_}); }
  /// For memory that is being sent or is expected.
  void keep_until_settled(std::shared_ptr<const void> owner) { kept_.push_back(std::move(owner)); }
  bool is_settled() const { return expected_.empty() && kept_.empty(); }
  /// Receives what is expected, and finishes the sends.
  void settle();
  std::optional<int> poll_task_requests() { return membership_->poll_task_requests(); }

  /// Space for a collective's incoming data, kept so that the next one need not allocate.
  Bytes& scratch() { return scratch_; }

private:
  struct Envelope;
  struct Expected {
    int from;
    std::span<std::byte> bytes;
    Collective collective;
    std::uint64_t digest;
  };

  void post(int to, Channel channel, std::span<const std::byte> bytes);
  void post_in_pieces(int to, Channel channel, std::span<const std::byte> bytes);
  void await_in_pieces(int from, Channel channel, std::span<std::byte> bytes, std::size_t piece);
  void await(int from, Channel channel, std::span<std::byte> bytes);
  Bytes& next_outgoing();
  std::optional<Envelope> receive_envelope(int from, Channel channel);
  void receive_contents(int from, Channel channel, const Envelope& envelope, std::span<std::byte> bytes);
  /// `place(size)` gives the memory for the message.
  void receive_into(int from, Channel channel, FunctionRef<std::span<std::byte>(std::size_t)> place);

  Membership::Handle membership_;
  int rank_;
  int size_;
  Placement placement_;
  MessageSizes sizes_{};

  Collective collective_ = Collective::sum;
  OpenCalls calls_;
  std::uint64_t digest_ = 0;
  bool disagrees_ = false;
  bool is_bare_ = false;
  std::vector<Bytes> outgoing_;
  std::size_t outgoing_in_use_ = 0;
  bool is_sending_ = false;
  std::vector<Expected> expected_;
  std::vector<std::shared_ptr<const void>> kept_;
  Bytes incoming_;
  Bytes scratch_;

  Counters counters_;
  bool measures_waiting_ = false;
};

} // namespace shardgrad::detail
