// A rank that leaves early would hang the others. So each rank, on leaving, tells the next one in a ring how many
// collectives it began, and every wait also listens for that farewell. If any rank still waits for one that left,
// then somewhere on the ring a rank that left is followed by one that has gone further, and that one ends the job.
//
// A rank that waits for its partners alone would never learn that they wait for all ranks. So each also tells the next
// one whenever it switches between the two. If only some ranks switch, one of them is followed by one that does not.
#include "transport/membership.h"

#include <shardgrad/exec/context.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

namespace shardgrad::detail {
namespace {

using namespace std::chrono_literals;

/// How long a rank that is leaving by a failure waits for the others to leave too.
constexpr auto patience_after_failure = 5s;
/// How long it is given to print that exception before the job is ended.
constexpr auto time_to_report = 500ms;

/// A notice's first word, from `farewell` up by the manner of leaving. The second counts collectives, or is a distance.
enum NoticeKind : std::uint8_t { switched, barrier_round, farewell };

std::string describe(int rank, Leaving manner) {
  return "rank " + std::to_string(rank) +
         (manner == Leaving::in_order       ? " left its context"
          : manner == Leaving::by_exception ? " threw outside a body"
                                            : " called exit");
}

struct Roster {
  /// Oldest first.
  std::vector<Membership*> open;
  /// Those whose contexts an exception has ended.
  std::vector<std::unique_ptr<Membership>> abandoned;
};

/// Never destroyed, because a Context may itself be a static.
Roster& roster() {
  static auto* const all = new Roster;
  return *all;
}

} // namespace

Membership::Membership(std::unique_ptr<Transport> transport, void (*after_leaving)())
    : transport_(std::move(transport)), after_leaving_(after_leaving), rank_(transport_->rank()),
      size_(transport_->size()), exceptions_at_start_(std::uncaught_exceptions()) {}

Membership::Handle Membership::join(std::unique_ptr<Transport> transport, void (*after_leaving)()) {
  Handle membership(new Membership(std::move(transport), after_leaving));
  roster().open.push_back(membership.get());
  return membership;
}

void Membership::begin_collective(const char* call, Span span) {
  if (is_inherited()) refuse_forked_rank();
  if (!transport_) throw std::logic_error("shardgrad: an operation was called after MPI_Finalize or exit");
  call_ = call;
  ++collectives_;
  if (std::exchange(span_, span) != span) {
    own_switches_.push_back(collectives_);
    transport_->notify(next(), {switched, collectives_});
  }
  abort_if_left_behind();
  abort_if_out_of_step();
}

void Membership::begin_send(int to, Channel channel, std::span<const std::byte> bytes) {
  transport_->begin_send(to, channel, bytes);
}

void Membership::finish_sends() {
  transport_->finish_sends([&](const Notice& notice) { hear(notice); });
}

void Membership::receive(int from, Channel channel, std::span<std::byte> buffer) {
  transport_->receive(from, channel, buffer, [&](const Notice& notice) { hear(notice); });
}

std::optional<int> Membership::poll_task_requests() {
  while (const std::optional<Notice> notice = transport_->poll_notices()) hear(*notice);
  return transport_->poll_task_requests();
}

void Membership::abort(const std::string& reason, std::chrono::milliseconds delay) {
  std::fprintf(stderr, "shardgrad: %s; ending the job\n", reason.c_str());
  std::fflush(nullptr);
  // The least delay lets the launcher forward the message.
  std::this_thread::sleep_for(std::max(delay, 50ms));
  transport_->end_job(reason);
  std::_Exit(EXIT_FAILURE);
}

void Membership::hear(const Notice& notice) {
  const auto [kind, number] = notice;
  if (kind == switched) previous_switches_.push_back(number);
  else if (kind == barrier_round) rounds_heard_ += static_cast<int>(number);
  else previous_farewell_ = {number, static_cast<Leaving>(kind - farewell)};
  abort_if_left_behind();
  if (!leaving_) abort_if_out_of_step();
}

void Membership::abort_if_left_behind() {
  if (!previous_farewell_ || previous_farewell_->collectives >= collectives_) return;
  const Leaving manner = previous_farewell_->manner;
  abort(describe(previous(), manner) + " while rank " + std::to_string(rank_) + " went on to " + call_,
        manner == Leaving::by_exception ? time_to_report : 0ms);
}

void Membership::abort_if_out_of_step() {
  while (!previous_switches_.empty() && previous_switches_.front() <= collectives_) {
    if (own_switches_.empty() || own_switches_.front() != previous_switches_.front())
      abort("ranks " + std::to_string(previous()) + " and " + std::to_string(rank_) +
            " reached different operations, or different sizes, in or before " + call_);
    own_switches_.pop_front();
    previous_switches_.pop_front();
  }
}

/// A rank that fails plays its whole part in the others' barrier at once.
void Membership::say_farewell(Leaving manner) {
  leaving_ = manner;
  transport_->notify(next(), {farewell + static_cast<std::uint64_t>(manner), collectives_});
  for (int distance = 1; has_failed() && distance < size_; distance *= 2) begin_barrier_round(distance);
}

void Membership::begin_barrier_round(int distance) {
  transport_->notify((rank_ + distance) % size_, {barrier_round, static_cast<std::uint64_t>(distance)});
}

/// After a failure. It does not wait.
bool Membership::all_have_left() {
  while (const std::optional<Notice> notice = transport_->poll_notices()) hear(*notice);
  return previous_farewell_ && rounds_heard_ + 1 == static_cast<int>(std::bit_ceil(static_cast<unsigned>(size_)));
}

/// The barrier keeps ranks out of MPI_Finalize, where an abort by another is not always noticed.
void Membership::leave(Leaving manner) {
  if (!transport_ || is_inherited()) return;
  if (!leaving_) say_farewell(manner);
  if (has_failed()) {
    const auto deadline = std::chrono::steady_clock::now() + patience_after_failure;
    for (; !all_have_left(); std::this_thread::sleep_for(1ms))
      if (std::chrono::steady_clock::now() > deadline)
        abort(describe(rank_, *leaving_) + " and the others are still busy");
  } else {
    while (!previous_farewell_) hear(transport_->await_notice());
    for (int distance = 1; distance < size_; distance *= 2) {
      begin_barrier_round(distance);
      while ((rounds_heard_ & distance) == 0) hear(transport_->await_notice());
    }
  }
  transport_.reset();
}

void Membership::Leave::operator()(Membership* membership) const {
  std::erase(roster().open, membership);
  if (membership->is_inherited()) return; // Even its destructor would call the library.
  std::unique_ptr<Membership> owned(membership);
  if (!owned->transport_) return;
  if (std::uncaught_exceptions() > owned->exceptions_at_start_) {
    owned->say_farewell(Leaving::by_exception);
    std::erase_if(roster().abandoned, [](const auto& each) { return !each->is_inherited() && each->all_have_left(); });
    roster().abandoned.push_back(std::move(owned));
    return;
  }
  owned->leave(Leaving::in_order);
  if (owned->after_leaving_) owned->after_leaving_();
}

void Membership::leave_all(Leaving manner) {
  auto& [open, abandoned] = roster();
  for (auto each = open.rbegin(); each != open.rend(); ++each) (*each)->leave(manner);
  for (const auto& each : abandoned) each->leave(manner);
  std::erase_if(abandoned, [](const auto& each) { return !each->transport_; });
}

void leave_by_exit(int status, bool is_main_thread) {
  if (!is_main_thread || in_body()) {
    if (ranks() > 1)
      std::fprintf(stderr, "shardgrad: rank %d called exit in a body or on another thread; ending the job\n", rank());
    std::fflush(nullptr);
    if (ranks() > 1) std::_Exit(status == 0 ? EXIT_FAILURE : status);
  }
  if (is_main_thread) Membership::leave_all(status == 0 ? Leaving::by_exit : Leaving::by_failed_exit);
}

void refuse_forked_rank() {
  throw std::logic_error(
      "shardgrad: a process that was forked from one of several ranks cannot take part in their operations");
}

} // namespace shardgrad::detail
