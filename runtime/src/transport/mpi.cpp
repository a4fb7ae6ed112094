// The transport over MPI, and MPI's start and end.
#include "support/environment.h"
#include "transport/connect.h"

#include <shardgrad/transport/choice.h>

#include <mpi.h>

#include <cstdlib>
#include <deque>
#include <stdexcept>
#include <vector>

namespace shardgrad::detail {
namespace {

int tag_of(Channel channel) { return static_cast<int>(channel); }

bool has_finished(MPI_Request& request) {
  int finished = 0;
  MPI_Test(&request, &finished, MPI_STATUS_IGNORE);
  return finished != 0;
}

class MpiTransport final : public Transport {
public:
  explicit MpiTransport(MPI_Comm parent) {
    MPI_Comm_dup(parent, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
  }

  ~MpiTransport() override {
    if (hearing_ != MPI_REQUEST_NULL) MPI_Cancel(&hearing_);
    MPI_Wait(&hearing_, MPI_STATUS_IGNORE);
    for (SentNotice& each : told_) MPI_Wait(&each.request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  /// Just under what MPI libraries send without a handshake, and what their `int` counts can hold.
  MessageSizes message_sizes() const override { return {4000, std::size_t{1} << 30}; }

  void begin_send(int to, Channel channel, std::span<const std::byte> bytes) override {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag_of(channel), comm_,
              &sends_.emplace_back());
  }

  void finish_sends(HearNotice hear) override {
    for (MPI_Request send : sends_) wait(send, hear);
    sends_.clear();
  }

  void receive(int from, Channel channel, std::span<std::byte> buffer, HearNotice hear) override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(buffer.data(), static_cast<int>(buffer.size()), MPI_BYTE, from, tag_of(channel), comm_, &request);
    wait(request, hear);
  }

  std::optional<int> poll_task_requests() override {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag_of(Channel::task_request), comm_, &arrived, &status);
    return arrived ? std::optional(status.MPI_SOURCE) : std::nullopt;
  }

  void notify(int to, const Notice& notice) override {
    while (!told_.empty() && has_finished(told_.front().request)) told_.pop_front();
    SentNotice& sent = told_.emplace_back(SentNotice{notice, MPI_REQUEST_NULL});
    MPI_Isend(&sent.notice, sizeof(Notice), MPI_BYTE, to, tag_of(Channel::notices), comm_, &sent.request);
  }

  std::optional<Notice> poll_notices() override {
    return has_finished(listen()) ? std::optional(heard_) : std::nullopt;
  }

  Notice await_notice() override {
    MPI_Wait(&listen(), MPI_STATUS_IGNORE);
    return heard_;
  }

  void end_job(const std::string& /*reason*/) override { MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); }

private:
  struct SentNotice {
    Notice notice;
    MPI_Request request;
  };

  MPI_Request& listen() {
    if (hearing_ == MPI_REQUEST_NULL)
      MPI_Irecv(&heard_, sizeof heard_, MPI_BYTE, MPI_ANY_SOURCE, tag_of(Channel::notices), comm_, &hearing_);
    return hearing_;
  }

  void wait(MPI_Request request, HearNotice hear) {
    while (request != MPI_REQUEST_NULL) {
      MPI_Request both[] = {listen(), request};
      int finished = 0;
      MPI_Waitany(2, both, &finished, MPI_STATUS_IGNORE);
      hearing_ = both[0];
      request = both[1];
      if (finished == 0) hear(heard_);
    }
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::vector<MPI_Request> sends_;
  std::deque<SentNotice> told_;
  Notice heard_{};
  MPI_Request hearing_ = MPI_REQUEST_NULL;
};

/// Also in a forked process, which must leave its parent's MPI alone, even at exit.
bool mpi_has_ended() {
  static const unsigned owner = fork_depth();
  if (fork_depth() != owner) return true;
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

bool mpi_has_started() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0;
}

/// MPI may be finalised while contexts live. It first deletes the attributes of MPI_COMM_SELF.
void leave_before_finalising() {
  static int key = MPI_KEYVAL_INVALID;
  if (key != MPI_KEYVAL_INVALID) return;
  const auto on_delete = [](MPI_Comm, int, void*, void*) -> int {
    Membership::leave_all(Leaving::in_order);
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

/// From starting MPI until finalising it.
bool must_finalise = false;

void finalise() {
  must_finalise = false;
  MPI_Finalize();
}

/// For a context that std::exit does not destroy, or that an exception ended.
void finalise_at_exit(int status, void* /*unused*/) {
  if (!must_finalise || mpi_has_ended()) return;
  int is_main_thread = 0;
  MPI_Is_thread_main(&is_main_thread);
  leave_by_exit(status, is_main_thread != 0);
  if (is_main_thread != 0) finalise();
}

Membership::Handle join_communicator(MPI_Comm parent, bool finalises) {
  leave_before_finalising();
  return Membership::join(std::make_unique<MpiTransport>(parent), finalises ? finalise : nullptr);
}

} // namespace

bool has_mpi() { return true; }

Membership::Handle connect_mpi(int argc, char** argv) {
  if (is_forked() && launched_ranks() > 1) refuse_forked_rank();
  if (is_forked() && mpi_has_started()) return nullptr;
  if (mpi_has_ended())
    throw std::logic_error("shardgrad: MPI has been finalised and cannot start again; keep one Context for the whole "
                           "program, or call MPI_Init_thread first");
  const bool starts = !mpi_has_started();
  if (starts) {
    int provided = 0;
    MPI_Init_thread(argv ? &argc : nullptr, argv ? &argv : nullptr, MPI_THREAD_FUNNELED, &provided);
    must_finalise = true;
    on_exit(finalise_at_exit, nullptr);
  }
  return join_communicator(MPI_COMM_WORLD, starts);
}

Membership::Handle connect_to(const void* communicator) {
  const MPI_Comm parent = *static_cast<const MPI_Comm*>(communicator);
  if (!mpi_has_started() || mpi_has_ended())
    throw std::logic_error("shardgrad: Context(MPI_Comm) must come between MPI_Init and MPI_Finalize");
  if (parent == MPI_COMM_NULL) throw std::invalid_argument("shardgrad: Context was given MPI_COMM_NULL");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(parent, &joins_two_groups);
  if (joins_two_groups != 0)
    throw std::invalid_argument("shardgrad: Context was given an intercommunicator; pass the communicator of one "
                                "group, or join both with MPI_Intercomm_merge");
  return join_communicator(parent, false);
}

} // namespace shardgrad::detail
