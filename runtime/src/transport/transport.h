// All that the runtime needs from MPI. Only the thread that made the context calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace shardgrad::detail {

/// Messages on one channel arrive in order, and never match a receive on another.
enum class Channel : std::uint8_t { collective, task_request, task_reply, farewell, switches };

/// Whether every rank hears from every other in a collective, at least through others.
enum class Span : bool { partners, all_ranks };

class Transport {
public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Counts the collectives that this rank has begun. If another rank left after fewer, this one would wait for
  /// ever, so every call that waits ends the job instead, naming `call`. So it does if the ranks differ in `span`.
  virtual void begin_collective(const char* call, Span span) = 0;

  /// `bytes` holds less than 2^31, and must not change until `finish_sends` returns.
  virtual void begin_send(int to, Channel channel, std::span<const std::byte> bytes) = 0;
  virtual void finish_sends() = 0;
  /// Waits for a message that fits in `buffer`.
  virtual void receive(int from, Channel channel, std::span<std::byte> buffer) = 0;
  /// The sender of a message that has arrived, if one has.
  virtual std::optional<int> poll(Channel channel) = 0;

  /// Collective: how many ranks may run on the cores that this one may.
  virtual int ranks_sharing_cores() = 0;

  /// Prints the reason and ends the whole job.
  virtual void abort(const std::string& reason) = 0;
};

/// All ranks of the job, starting MPI if nobody has. Null in a build without MPI.
std::unique_ptr<Transport> connect_world(int argc, char** argv);
/// A duplicate of the MPI_Comm at `communicator`.
std::unique_ptr<Transport> connect_to(const void* communicator);

} // namespace shardgrad::detail
