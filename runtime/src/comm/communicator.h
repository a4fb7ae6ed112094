#pragma once

#include "comm/transport.h"

#include <shardgrad/support/bytes.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace shardgrad::detail {

/// Travels with each message, so that ranks which reach different collectives never mistake one for another.
enum class Collective : std::uint32_t { sum, combine, broadcast, exchange, move, tasks };

/// Messages of any length between the ranks of a context. With no transport there is one rank.
class Communicator {
public:
  struct Counters {
    std::size_t messages = 0;
    std::size_t bytes = 0;
    std::size_t largest_message = 0;
    std::chrono::steady_clock::duration waiting{};
  };

  explicit Communicator(std::unique_ptr<Transport> transport);

  int rank() const { return rank_; }
  int size() const { return size_; }
  int ranks_sharing_cores() { return transport_ ? transport_->ranks_sharing_cores() : 1; }

  const Counters& counters() const { return counters_; }
  void measure_waiting() { measures_waiting_ = true; }

  /// Every rank calls this before the messages of a collective.
  void begin(Collective collective);

  /// `bytes` must not change until `finish_sends` returns.
  void begin_send(int to, std::span<const std::byte> bytes, Channel channel = Channel::collective);
  void finish_sends();
  void receive(int from, Bytes& bytes);
  /// Ends the job if the message has another length.
  void receive_exactly(int from, std::span<std::byte> bytes, Channel channel = Channel::collective);
  std::optional<int> poll(Channel channel) { return transport_->poll(channel); }

  /// Space for a collective's incoming data, kept so that the next one need not allocate.
  Bytes& scratch() { return scratch_; }

private:
  struct Envelope;

  void post(int to, Channel channel, std::span<const std::byte> bytes);
  void await(int from, Channel channel, std::span<std::byte> bytes);
  Envelope receive_envelope(int from, Channel channel);
  void receive_contents(int from, Channel channel, const Envelope& envelope, std::span<std::byte> bytes);
  void abort_on_mismatch(int other);

  std::unique_ptr<Transport> transport_;
  int rank_ = 0;
  int size_ = 1;
  std::size_t message_limit_;

  Collective collective_ = Collective::sum;
  std::uint32_t sequence_ = 0;
  std::vector<Bytes> outgoing_;
  std::size_t outgoing_in_use_ = 0;
  Bytes incoming_;
  Bytes scratch_;

  Counters counters_;
  bool measures_waiting_ = false;
};

} // namespace shardgrad::detail
