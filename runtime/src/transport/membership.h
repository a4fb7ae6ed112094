// A rank's part in a context, from joining until every rank has left. It ends a job that would otherwise hang.
#pragma once

#include "transport/transport.h"

#include <chrono>
#include <deque>
#include <memory>

namespace shardgrad::detail {

/// Whether every rank hears from every other in a collective, at least through others.
enum class Span : bool { partners, all_ranks };

enum class Leaving : std::uint8_t { in_order, by_exception, by_exit, by_failed_exit };

class Membership {
public:
  /// Leaves the context. A rank that is unwinding does not wait for the others, so that its exception can reach a
  /// handler and be printed: `leave_all` does that.
  struct Leave {
    void operator()(Membership* membership) const;
  };
  using Handle = std::unique_ptr<Membership, Leave>;

  /// `after_leaving` is called once all ranks have left, unless that was by an exception or by `leave_all`.
  static Handle join(std::unique_ptr<Transport> transport, void (*after_leaving)() = nullptr);
  /// Leaves every context, newest first, for when the transport's library or the process is about to end.
  static void leave_all(Leaving manner);

  int rank() const { return rank_; }
  int size() const { return size_; }
  MessageSizes message_sizes() const { return transport_->message_sizes(); }

  /// Counts the collectives that this rank has begun. If another rank left after fewer, this one would wait for
  /// ever, so every call that waits ends the job instead, naming `call`. So it does if the ranks differ in `span`.
  void begin_collective(const char* call, Span span);

  // As in Transport.
  void begin_send(int to, Channel channel, std::span<const std::byte> bytes);
  void finish_sends();
  void receive(int from, Channel channel, std::span<std::byte> buffer);
  std::optional<int> poll_task_requests();

  /// Prints the reason and ends the whole job.
  [[noreturn]] void abort(const std::string& reason, std::chrono::milliseconds delay = {});

private:
  struct Farewell {
    std::uint64_t collectives;
    Leaving manner;
  };

  Membership(std::unique_ptr<Transport> transport, void (*after_leaving)());

  int previous() const { return (rank_ + size_ - 1) % size_; }
  int next() const { return (rank_ + 1) % size_; }
  bool has_failed() const { return leaving_ == Leaving::by_exception || leaving_ == Leaving::by_failed_exit; }
  bool is_inherited() const { return transport_ && transport_->is_inherited(); }

  void hear(const Notice& notice);
  void abort_if_left_behind();
  void abort_if_out_of_step();

  void say_farewell(Leaving manner);
  void begin_barrier_round(int distance);
  bool all_have_left();
  void leave(Leaving manner);

  /// Null once this rank has left.
  std::unique_ptr<Transport> transport_;
  void (*after_leaving_)();
  int rank_;
  int size_;
  int exceptions_at_start_;

  const char* call_ = "";
  std::uint64_t collectives_ = 0;
  Span span_ = Span::all_ranks;
  /// The collectives at which this rank and the previous one changed their span, until they have been compared.
  std::deque<std::uint64_t> own_switches_, previous_switches_;

  std::optional<Leaving> leaving_;
  std::optional<Farewell> previous_farewell_;
  /// The sum of the distances, which are powers of two, of the last barrier's rounds that have come.
  int rounds_heard_ = 0;
};

/// For an exit handler. Ends the process at once if other ranks may be waiting for this one's threads.
void leave_by_exit(int status, bool is_main_thread);

[[noreturn]] void refuse_forked_rank();

} // namespace shardgrad::detail
