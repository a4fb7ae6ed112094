// The only source file that calls MPI.
//
// A rank that leaves early would hang the others. So each rank, on leaving, tells the next one in a ring how many
// collectives it began, and every wait also listens for that farewell. If any rank still waits for one that left,
// then somewhere on the ring a rank that left is followed by one that has gone further, and that one ends the job.
#include "comm/launcher.h"
#include "comm/transport.h"
#include "support/environment.h"
#include "support/forks.h"

#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <thread>
#include <vector>

namespace shardgrad::detail {
namespace {

using namespace std::chrono_literals;

/// How long a rank that is leaving by an exception waits for the others to leave too.
constexpr auto patience_after_exception = 5s;
/// How long it is given to print that exception before the job is ended.
constexpr auto time_to_report = 500ms;

struct Farewell {
  std::uint64_t collectives = 0;
  std::uint64_t by_exception = 0;
};

int tag_of(Channel channel) { return static_cast<int>(channel); }

/// Membership of a communicator, from joining until every rank has left.
class Membership {
public:
  explicit Membership(MPI_Comm parent) {
    MPI_Comm_dup(parent, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Irecv(&heard_, sizeof heard_, MPI_BYTE, previous(), tag_of(Channel::farewell), comm_, &hearing_);
  }
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  void begin_collective() {
    ++said_.collectives;
    abort_if_left_behind();
  }

  void wait(MPI_Request request) {
    while (request != MPI_REQUEST_NULL) {
      MPI_Request both[] = {hearing_, request};
      int finished = 0;
      MPI_Waitany(2, both, &finished, MPI_STATUS_IGNORE);
      hearing_ = both[0];
      request = both[1];
      abort_if_left_behind();
    }
  }

  void listen() {
    int finished = 0;
    MPI_Test(&hearing_, &finished, MPI_STATUS_IGNORE);
    abort_if_left_behind();
  }

  void say_farewell(bool by_exception) {
    said_.by_exception = by_exception;
    MPI_Isend(&said_, sizeof said_, MPI_BYTE, (rank_ + 1) % size_, tag_of(Channel::farewell), comm_, &saying_);
  }

  /// The barrier keeps ranks out of MPI_Finalize, where an abort by another is not always noticed.
  void wait_for_all_to_leave() {
    const auto deadline = std::chrono::steady_clock::now() + patience_after_exception;
    wait_while_leaving(hearing_, deadline);
    abort_if_left_behind();
    wait_while_leaving(saying_, deadline);
    for (int distance = 1; distance < size_; distance *= 2) {
      MPI_Request requests[2];
      const int tag = tag_of(Channel::farewell);
      MPI_Irecv(nullptr, 0, MPI_BYTE, (rank_ + size_ - distance) % size_, tag, comm_, &requests[0]);
      MPI_Isend(nullptr, 0, MPI_BYTE, (rank_ + distance) % size_, tag, comm_, &requests[1]);
      for (MPI_Request& request : requests) wait_while_leaving(request, deadline);
    }
    MPI_Comm_free(&comm_);
  }

  [[noreturn]] void abort(const std::string& reason, std::chrono::milliseconds delay = 0ms) const {
    std::fprintf(stderr, "shardgrad: %s\n", reason.c_str());
    std::fflush(nullptr);
    // The least delay lets the launcher forward the message.
    std::this_thread::sleep_for(std::max(delay, 50ms));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    std::_Exit(EXIT_FAILURE);
  }

private:
  int previous() const { return (rank_ + size_ - 1) % size_; }

  void abort_if_left_behind() const {
    if (hearing_ != MPI_REQUEST_NULL || heard_.collectives >= said_.collectives) return;
    abort("rank " + std::to_string(previous()) + (heard_.by_exception ? " threw outside a body" : " left its context") +
              " while rank " + std::to_string(rank_) + " went on to another operation; ending the job",
          heard_.by_exception ? time_to_report : 0ms);
  }

  void wait_while_leaving(MPI_Request& request, std::chrono::steady_clock::time_point deadline) const {
    if (!said_.by_exception) {
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      return;
    }
    for (int finished = 0; MPI_Test(&request, &finished, MPI_STATUS_IGNORE), finished == 0;) {
      if (std::chrono::steady_clock::now() > deadline)
        abort("rank " + std::to_string(rank_) + " threw outside a body and the others are still busy; ending the job");
      std::this_thread::sleep_for(1ms);
    }
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  Farewell said_, heard_;
  MPI_Request saying_ = MPI_REQUEST_NULL;
  MPI_Request hearing_ = MPI_REQUEST_NULL;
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

/// Waits until the process exits, so that the exception now unwinding can reach its handler and be printed.
void finalise_at_exit(std::unique_ptr<Membership> membership) {
  static Membership* const leaving = membership.release(); // MPI starts once, so this runs once.
  std::atexit([] {
    if (mpi_has_ended()) return;
    leaving->wait_for_all_to_leave();
    MPI_Finalize();
  });
}

class MpiTransport final : public Transport {
public:
  MpiTransport(MPI_Comm parent, bool finalises) : member_(std::make_unique<Membership>(parent)), finalises_(finalises) {
    // An application may finalise MPI while the context lives. MPI_Finalize first deletes this attribute.
    const auto on_delete = [](MPI_Comm, int, void* self, void*) -> int {
      static_cast<MpiTransport*>(self)->leave();
      return MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &finalise_hook_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, finalise_hook_, this);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  ~MpiTransport() override {
    if (mpi_has_ended()) return;
    if (finalises_ && unwinding()) {
      member_->say_farewell(true);
      finalise_at_exit(std::move(member_));
      finalises_ = false;
    }
    leave();
    MPI_Comm_delete_attr(MPI_COMM_SELF, finalise_hook_);
    MPI_Comm_free_keyval(&finalise_hook_);
    if (finalises_) MPI_Finalize();
  }

  int rank() const override { return member_->rank(); }
  int size() const override { return member_->size(); }

  void begin_collective() override {
    if (mpi_is_inherited()) refuse_forked_rank();
    if (!member_) throw std::logic_error("shardgrad: an operation was called after MPI_Finalize");
    member_->begin_collective();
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
      for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"})
        sharing = std::max(sharing, static_cast<int>(count_from_environment(name)));
    return std::max(sharing, 1);
  }

  void abort(const std::string& reason) override { member_->abort(reason); }

private:
  bool unwinding() const { return std::uncaught_exceptions() > exceptions_at_start_; }

  void leave() {
    if (!member_) return;
    member_->say_farewell(unwinding());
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
  }
  return std::make_unique<MpiTransport>(MPI_COMM_WORLD, starts);
}

std::unique_ptr<Transport> connect_to(const void* communicator) {
  const MPI_Comm parent = *static_cast<const MPI_Comm*>(communicator);
  if (!mpi_has_started() || mpi_has_ended())
    throw std::logic_error("shardgrad: Context(MPI_Comm) must come between MPI_Init and MPI_Finalize");
  if (parent == MPI_COMM_NULL) throw std::invalid_argument("shardgrad: Context was given MPI_COMM_NULL");
  return std::make_unique<MpiTransport>(parent, false);
}

} // namespace shardgrad::detail
