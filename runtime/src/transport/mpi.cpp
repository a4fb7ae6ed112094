// The only source file that calls MPI.
//
// A rank that leaves early would hang the others. So each rank, on leaving, tells the next one in a ring how many
// collectives it began, and every wait also listens for that farewell. If any rank still waits for one that left,
// then somewhere on the ring a rank that left is followed by one that has gone further, and that one ends the job.
#include "support/environment.h"
#include "support/process.h"
#include "transport/transport.h"

#include <shardgrad/exec/context.h>

#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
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

enum class Leaving : std::uint8_t { in_order, by_exception, by_exit, by_failed_exit };

struct Farewell {
  std::uint64_t collectives = 0;
  Leaving manner = Leaving::in_order;
};

std::string describe(int rank, Leaving manner) {
  return "rank " + std::to_string(rank) +
         (manner == Leaving::in_order       ? " left its context"
          : manner == Leaving::by_exception ? " threw outside a body"
                                            : " called exit");
}

[[noreturn]] void abort_job(const std::string& reason, std::chrono::milliseconds delay = 0ms) {
  std::fprintf(stderr, "shardgrad: %s\n", reason.c_str());
  std::fflush(nullptr);
  // The least delay lets the launcher forward the message.
  std::this_thread::sleep_for(std::max(delay, 50ms));
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

int tag_of(Channel channel) { return static_cast<int>(channel); }

/// A rank that waits for its partners alone would never learn that they wait for all ranks. So each tells the next one
/// in the ring whenever it switches between the two. If only some ranks switch, one of them is followed by one that
/// does not.
class Switches {
public:
  /// Null while a notice waits for this rank to get as far.
  MPI_Request hearing = MPI_REQUEST_NULL;

  void join(MPI_Comm comm, int previous, int next) {
    comm_ = comm, previous_ = previous, next_ = next;
    listen();
  }

  void begin(std::uint64_t collective, Span span) {
    if (std::exchange(span_, span) == span) return;
    unmatched_.push_back(collective);
    tell(collective);
  }

  /// False if the previous rank switched at a collective at which this one did not.
  bool agree_up_to(std::uint64_t collective) {
    if (hearing != MPI_REQUEST_NULL || heard_ > collective) return true;
    if (unmatched_.empty() || unmatched_.front() != heard_) return false;
    unmatched_.erase(unmatched_.begin());
    return listen(), true;
  }

  void say_last(std::vector<MPI_Request>& pending) {
    tell(last);
    pending.insert(pending.end(), sending_.begin(), sending_.end());
  }

  /// Drops a notice that has come. Returns whether it was the previous rank's last.
  bool has_heard_last() {
    if (hearing == MPI_REQUEST_NULL && heard_ != last) listen();
    return hearing == MPI_REQUEST_NULL;
  }

private:
  static constexpr std::uint64_t last = ~std::uint64_t{0};

  void listen() { MPI_Irecv(&heard_, 1, MPI_UINT64_T, previous_, tag_of(Channel::switches), comm_, &hearing); }

  void tell(std::uint64_t collective) {
    const std::size_t slot = collective == last ? 2 : static_cast<std::size_t>(span_);
    MPI_Wait(&sending_[slot], MPI_STATUS_IGNORE);
    said_[slot] = collective;
    MPI_Isend(&said_[slot], 1, MPI_UINT64_T, next_, tag_of(Channel::switches), comm_, &sending_[slot]);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int previous_ = 0, next_ = 0;
  Span span_ = Span::all_ranks;
  std::vector<std::uint64_t> unmatched_;
  std::uint64_t heard_ = 0;
  std::array<std::uint64_t, 3> said_{};
  std::array<MPI_Request, 3> sending_{MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

/// Membership of a communicator, from joining until every rank has left.
class Membership {
public:
  explicit Membership(MPI_Comm parent) {
    MPI_Comm_dup(parent, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Irecv(&heard_, sizeof heard_, MPI_BYTE, previous(), tag_of(Channel::farewell), comm_, &hearing_);
    switches_.join(comm_, previous(), (rank_ + 1) % size_);
  }
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  void begin_collective(const char* call, Span span) {
    call_ = call;
    switches_.begin(++said_.collectives, span);
    abort_if_left_behind();
    abort_if_out_of_step();
  }

  void wait(MPI_Request request) {
    while (request != MPI_REQUEST_NULL) {
      MPI_Request all[] = {hearing_, switches_.hearing, request};
      int finished = 0;
      MPI_Waitany(3, all, &finished, MPI_STATUS_IGNORE);
      hearing_ = all[0];
      switches_.hearing = all[1];
      request = all[2];
      abort_if_left_behind();
      abort_if_out_of_step();
    }
  }

  void listen() {
    int finished = 0;
    MPI_Test(&hearing_, &finished, MPI_STATUS_IGNORE);
    abort_if_left_behind();
  }

  /// A rank that fails does not wait here, so that its exception can reach a handler and be printed. It plays its whole
  /// part in the others' barrier at once.
  void say_farewell(Leaving manner) {
    said_.manner = manner;
    switches_.say_last(leaving_);
    MPI_Isend(&said_, sizeof said_, MPI_BYTE, (rank_ + 1) % size_, tag_of(Channel::farewell), comm_,
              &leaving_.emplace_back());
    for (int distance = 1; has_failed() && distance < size_; distance *= 2) begin_barrier_round(distance);
  }

  /// The barrier keeps ranks out of MPI_Finalize, where an abort by another is not always noticed.
  void wait_for_all_to_leave() {
    const auto deadline = std::chrono::steady_clock::now() + patience_after_failure;
    wait_while_leaving(hearing_, deadline);
    abort_if_left_behind();
    while (!switches_.has_heard_last()) wait_while_leaving(switches_.hearing, deadline);
    for (int distance = 1; !has_failed() && distance < size_; distance *= 2) {
      begin_barrier_round(distance);
      MPI_Waitall(static_cast<int>(leaving_.size()), leaving_.data(), MPI_STATUSES_IGNORE);
    }
    for (MPI_Request& request : leaving_) wait_while_leaving(request, deadline);
    MPI_Comm_free(&comm_);
  }

  /// After a failure: whether `wait_for_all_to_leave` would return at once.
  bool all_have_left() {
    int finished = 0;
    listen();
    MPI_Testall(static_cast<int>(leaving_.size()), leaving_.data(), &finished, MPI_STATUSES_IGNORE);
    return finished != 0 && hearing_ == MPI_REQUEST_NULL;
  }

private:
  int previous() const { return (rank_ + size_ - 1) % size_; }
  bool has_failed() const { return said_.manner == Leaving::by_exception || said_.manner == Leaving::by_failed_exit; }

  void begin_barrier_round(int distance) {
    const int tag = tag_of(Channel::farewell);
    MPI_Irecv(nullptr, 0, MPI_BYTE, (rank_ + size_ - distance) % size_, tag, comm_, &leaving_.emplace_back());
    MPI_Isend(nullptr, 0, MPI_BYTE, (rank_ + distance) % size_, tag, comm_, &leaving_.emplace_back());
  }

  void abort_if_left_behind() const {
    if (hearing_ != MPI_REQUEST_NULL || heard_.collectives >= said_.collectives) return;
    abort_job(describe(previous(), heard_.manner) + " while rank " + std::to_string(rank_) + " went on to " + call_ +
                  "; ending the job",
              heard_.manner == Leaving::by_exception ? time_to_report : 0ms);
  }

  void abort_if_out_of_step() {
    if (switches_.agree_up_to(said_.collectives)) return;
    abort_job("ranks " + std::to_string(previous()) + " and " + std::to_string(rank_) +
              " reached different operations, or different sizes, in or before " + call_ + "; ending the job");
  }

  void wait_while_leaving(MPI_Request& request, std::chrono::steady_clock::time_point deadline) const {
    if (!has_failed()) {
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      return;
    }
    for (int finished = 0; MPI_Test(&request, &finished, MPI_STATUS_IGNORE), finished == 0;) {
      if (std::chrono::steady_clock::now() > deadline)
        abort_job(describe(rank_, said_.manner) + " and the others are still busy; ending the job");
      std::this_thread::sleep_for(1ms);
    }
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  const char* call_ = "";
  Farewell said_, heard_;
  Switches switches_;
  MPI_Request hearing_ = MPI_REQUEST_NULL;
  std::vector<MPI_Request> leaving_;
};

/// Whether MPI belongs to a process from which this one was forked.
bool mpi_is_inherited() {
  static const unsigned owner = fork_depth();
  return fork_depth() != owner;
}

[[noreturn]] void refuse_forked_rank() {
  throw std::logic_error(
      "shardgrad: a process that was forked from one of several ranks cannot take part in their operations");
}

/// Also in a forked process, which must leave its parent's MPI alone, even at exit.
bool mpi_has_ended() {
  if (mpi_is_inherited()) return true;
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

bool mpi_has_started() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0;
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first. Deleting this one calls `hook`.
int before_finalising(MPI_Comm_delete_attr_function* hook, void* argument) {
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, hook, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, argument);
  return key;
}

/// Those that an exception has ended. They wait for the other ranks only when MPI is finalised.
void finish_leaving_later(std::unique_ptr<Membership> membership) {
  using Memberships = std::vector<std::unique_ptr<Membership>>;
  static Memberships* const unfinished = [] {
    auto* const all = new Memberships;
    before_finalising(
        [](MPI_Comm, int, void* list, void*) -> int {
          for (const auto& each : *static_cast<Memberships*>(list)) each->wait_for_all_to_leave();
          static_cast<Memberships*>(list)->clear();
          return MPI_SUCCESS;
        },
        all);
    return all;
  }();
  std::erase_if(*unfinished,
                [](const auto& each) { return each->all_have_left() && (each->wait_for_all_to_leave(), true); });
  unfinished->push_back(std::move(membership));
}

/// How the contexts that still live end when MPI is finalised.
Leaving manner_at_finalising = Leaving::in_order;

/// From starting MPI until finalising it.
bool must_finalise = false;

/// For a context that std::exit does not destroy, or that an exception ended.
void finalise_at_exit() {
  const auto finalise = [](int status, void*) {
    if (!must_finalise || mpi_has_ended()) return;
    // Other threads may be running, and other ranks waiting for this one's tasks.
    int is_main_thread = 0;
    MPI_Is_thread_main(&is_main_thread);
    if (is_main_thread == 0 || in_body()) {
      if (ranks() > 1)
        std::fprintf(stderr, "shardgrad: rank %d called exit in a body or on another thread; ending the job\n", rank());
      std::fflush(nullptr);
      if (ranks() > 1) std::_Exit(status == 0 ? EXIT_FAILURE : status);
      if (is_main_thread == 0) return;
    }
    manner_at_finalising = status == 0 ? Leaving::by_exit : Leaving::by_failed_exit;
    MPI_Finalize();
  };
  must_finalise = true;
  on_exit(finalise, nullptr);
}

class MpiTransport final : public Transport {
public:
  MpiTransport(MPI_Comm parent, bool finalises) : member_(std::make_unique<Membership>(parent)), finalises_(finalises) {
    // MPI may be finalised while the context lives.
    const auto on_delete = [](MPI_Comm, int, void* self, void*) -> int {
      static_cast<MpiTransport*>(self)->leave(manner_at_finalising);
      return MPI_SUCCESS;
    };
    finalise_hook_ = before_finalising(on_delete, this);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  ~MpiTransport() override {
    if (mpi_has_ended()) return;
    const bool is_unwinding = std::uncaught_exceptions() > exceptions_at_start_;
    if (is_unwinding) {
      member_->say_farewell(Leaving::by_exception);
      finish_leaving_later(std::move(member_));
    }
    leave(Leaving::in_order);
    MPI_Comm_delete_attr(MPI_COMM_SELF, finalise_hook_);
    MPI_Comm_free_keyval(&finalise_hook_);
    if (!finalises_ || is_unwinding) return;
    must_finalise = false;
    MPI_Finalize();
  }

  int rank() const override { return member_->rank(); }
  int size() const override { return member_->size(); }

  void begin_collective(const char* call, Span span) override {
    if (mpi_is_inherited()) refuse_forked_rank();
    if (!member_) throw std::logic_error("shardgrad: an operation was called after MPI_Finalize");
    member_->begin_collective(call, span);
  }

  void begin_send(int to, Channel channel, std::span<const std::byte> bytes) override {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag_of(channel), member_->comm(),
              &sends_.emplace_back());
  }

  void finish_sends() override {
    for (MPI_Request send : sends_) member_->wait(send);
    sends_.clear();
  }

  void receive(int from, Channel channel, std::span<std::byte> buffer) override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(buffer.data(), static_cast<int>(buffer.size()), MPI_BYTE, from, tag_of(channel), member_->comm(),
              &request);
    member_->wait(request);
  }

  std::optional<int> poll(Channel channel) override {
    member_->listen();
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag_of(channel), member_->comm(), &arrived, &status);
    return arrived ? std::optional(status.MPI_SOURCE) : std::nullopt;
  }

  int ranks_sharing_cores() override {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(member_->comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int neighbours = 0;
    MPI_Comm_size(machine, &neighbours);
    cpu_set_t mine;
    CPU_ZERO(&mine);
    sched_getaffinity(0, sizeof mine, &mine);
    std::vector<cpu_set_t> masks(neighbours);
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, masks.data(), sizeof mine, MPI_BYTE, machine);
    MPI_Comm_free(&machine);

    int sharing = 0;
    for (cpu_set_t& mask : masks) {
      CPU_AND(&mask, &mask, &mine);
      sharing += CPU_COUNT(&mask) > 0;
    }
    // Unbound ranks also share with those outside this communicator, which only the launcher has counted.
    if (CPU_COUNT(&mine) == sysconf(_SC_NPROCESSORS_ONLN))
      sharing = std::max(sharing, static_cast<int>(launched_on_this_machine()));
    return std::max(sharing, 1);
  }

  void abort(const std::string& reason) override { abort_job(reason); }

private:
  void leave(Leaving manner) {
    if (!member_) return;
    member_->say_farewell(manner);
    member_->wait_for_all_to_leave();
    member_.reset();
  }

  std::unique_ptr<Membership> member_;
  bool finalises_;
  int finalise_hook_ = MPI_KEYVAL_INVALID;
  int exceptions_at_start_ = std::uncaught_exceptions();
  std::vector<MPI_Request> sends_;
};

} // namespace

std::unique_ptr<Transport> connect_world(int argc, char** argv) {
  if (is_forked() && launched_ranks() > 1) refuse_forked_rank();
  if (is_forked() && mpi_has_started()) return nullptr;
  if (mpi_has_ended())
    throw std::logic_error("shardgrad: MPI has been finalised and cannot start again; keep one Context for the whole "
                           "program, or call MPI_Init_thread first");
  const bool starts = !mpi_has_started();
  if (starts) {
    int provided = 0;
    MPI_Init_thread(argv ? &argc : nullptr, argv ? &argv : nullptr, MPI_THREAD_FUNNELED, &provided);
    finalise_at_exit();
  }
  return std::make_unique<MpiTransport>(MPI_COMM_WORLD, starts);
}

std::unique_ptr<Transport> connect_to(const void* communicator) {
  const MPI_Comm parent = *static_cast<const MPI_Comm*>(communicator);
  if (!mpi_has_started() || mpi_has_ended())
    throw std::logic_error("shardgrad: Context(MPI_Comm) must come between MPI_Init and MPI_Finalize");
  if (parent == MPI_COMM_NULL) throw std::invalid_argument("shardgrad: Context was given MPI_COMM_NULL");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(parent, &joins_two_groups);
  if (joins_two_groups != 0)
    throw std::invalid_argument("shardgrad: Context was given an intercommunicator; pass the communicator of one "
                                "group, or join both with MPI_Intercomm_merge");
  return std::make_unique<MpiTransport>(parent, false);
}

} // namespace shardgrad::detail
