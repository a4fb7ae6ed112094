#include "messages/side_channel.h"

#include <shardgrad/ad/memory.h>
#include <shardgrad/exec/collectives.h>

#include <bit>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace shardgrad::detail {
namespace {

/// What follows a parcel's reals.
struct Trailer {
  std::uint64_t sweep, key, is_marked;
};
using TrailerReals = std::array<double, 3>;

} // namespace

std::shared_ptr<SideChannel> SideChannel::of_context() {
  int is_running = 0, own = 0;
  MPI_Initialized(&is_running);
  if (is_running == 0) throw std::logic_error("shardgrad: this function calls MPI, which has not been started");
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  const std::vector<int> world_ranks = all_gather(std::vector{own});
  if (world_ranks.size() == 1) return std::make_shared<SideChannel>(world_ranks);
  // Never destroyed, since MPI has ended by then.
  static auto& channels = *new std::map<std::vector<int>, std::shared_ptr<SideChannel>>;
  std::shared_ptr<SideChannel>& channel = channels[world_ranks];
  return channel = channel ? channel : std::make_shared<SideChannel>(world_ranks);
}

SideChannel::SideChannel(const std::vector<int>& world_ranks) : rank_(peer_index()) {
  for (const int world_rank : world_ranks)
    if (!ranks_.emplace(world_rank, size()).second)
      throw std::logic_error("shardgrad: this function calls MPI, so the Context's ranks must be MPI's; use mpirun");
  if (size() == 1) return;
  MPI_Group world = MPI_GROUP_NULL, members = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, size(), world_ranks.data(), &members);
  constexpr int tag = 32'147;
  MPI_Comm_create_group(MPI_COMM_WORLD, members, tag, &communicator_);
  MPI_Group_free(&members);
  MPI_Group_free(&world);
}

int SideChannel::rank_of(int world_rank) const {
  const auto found = ranks_.find(world_rank);
  return found == ranks_.end() ? -1 : found->second;
}

void SideChannel::begin_sweep() {
  ++sweep_;
  arrived_.clear();
  sending_.remove_if([](Sending& each) {
    int is_done = 0;
    MPI_Test(&each.request, &is_done, MPI_STATUS_IGNORE);
    return is_done != 0;
  });
}

// Only the oldest are tested, so that many sends take no more than linear time.
void SideChannel::forget_finished_sends() {
  for (int is_done = 1; !sending_.empty(); sending_.pop_front()) {
    MPI_Test(&sending_.front().request, &is_done, MPI_STATUS_IGNORE);
    if (is_done == 0) return sending_.splice(sending_.end(), sending_, sending_.begin());
  }
}

void SideChannel::send(int peer, std::uint64_t key, Parcel parcel) {
  if (peer == rank_) return void(arrived_[{peer, key}] = std::move(parcel));
  forget_finished_sends();
  Sending& sending = sending_.emplace_back();
  sending.message = std::move(parcel.reals);
  const auto trailer = std::bit_cast<TrailerReals>(Trailer{sweep_, key, parcel.is_marked ? 1U : 0U});
  sending.message.insert(sending.message.end(), trailer.begin(), trailer.end());
  MPI_Isend(sending.message.data(), static_cast<int>(sending.message.size()), MPI_DOUBLE, peer, 0, communicator_,
            &sending.request);
}

void SideChannel::take_message(int peer, const MPI_Status& status) {
  int count = 0;
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  std::vector<double> message(static_cast<std::size_t>(count));
  MPI_Recv(message.data(), count, MPI_DOUBLE, peer, 0, communicator_, MPI_STATUS_IGNORE);
  const std::size_t reals = message.size() - std::tuple_size_v<TrailerReals>;
  const auto trailer = load<Trailer>(&message[reals]);
  message.resize(reals);
  if (trailer.sweep == sweep_) arrived_[{peer, trailer.key}] = {std::move(message), trailer.is_marked != 0};
}

std::optional<Parcel> SideChannel::receive(int peer, std::uint64_t key, bool is_due) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(10);
  while (!arrived_.contains({peer, key})) {
    if (peer == rank_) return std::nullopt;
    MPI_Status status;
    int has_come = 1;
    is_due ? MPI_Iprobe(peer, 0, communicator_, &has_come, &status) : MPI_Probe(peer, 0, communicator_, &status);
    if (has_come != 0) take_message(peer, status);
    else if (Clock::now() > deadline) return std::nullopt;
    else std::this_thread::yield();
  }
  return std::move(arrived_.extract({peer, key}).mapped());
}

} // namespace shardgrad::detail
