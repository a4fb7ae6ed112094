// All that the runtime needs from MPI or Gloo. Only the thread that made the context calls it.
#pragma once

#include "support/process.h"

#include <shardgrad/support/function_ref.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace shardgrad::detail {

/// Messages on one channel arrive in order, and never match a receive on another.
enum class Channel : std::uint8_t { collective, task_request, task_reply, notices };

/// A few words that reach a rank whatever it waits for. Those from one sender arrive in order.
using Notice = std::array<std::uint64_t, 2>;
using HearNotice = FunctionRef<void(const Notice&)>;

/// In bytes.
struct MessageSizes {
  /// Up to this, copying a header and its contents together costs less than sending two messages.
  std::size_t short_message;
  std::size_t largest;
};

class Transport {
public:
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual MessageSizes message_sizes() const = 0;

  /// Whether it belongs to a process from which this one was forked. Virtual, since each of a process's Python modules
  /// has a copy of the runtime, which counts forks for itself.
  virtual bool is_inherited() const { return fork_depth() != owner_; }

  /// `bytes` must not change until `finish_sends` returns, which may be only once they have been received.
  virtual void begin_send(int to, Channel channel, std::span<const std::byte> bytes) = 0;
  virtual void finish_sends(HearNotice hear) = 0;
  /// Waits for a message that fits in `buffer`.
  virtual void receive(int from, Channel channel, std::span<std::byte> buffer, HearNotice hear) = 0;
  /// The sender of a message on Channel::task_request, if one has come. The caller then receives it.
  virtual std::optional<int> poll_task_requests() = 0;

  /// Does not wait for the other rank to take it.
  virtual void notify(int to, const Notice& notice) = 0;
  virtual std::optional<Notice> poll_notices() = 0;
  virtual Notice await_notice() = 0;

  /// Ends every rank. This one has printed the reason.
  virtual void end_job(const std::string& reason) = 0;

protected:
  Transport() = default;

private:
  unsigned owner_ = fork_depth();
};

} // namespace shardgrad::detail
