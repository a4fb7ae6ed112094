// Carries derivatives between the ranks of the Context, on a communicator that the program never sees. Sending never
// waits, so a sweep that receives only what its mirror image sent cannot deadlock.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

namespace shardgrad::detail {

struct Parcel {
  std::vector<double> reals; // none stands for zeros
  /// With tangents, that they come from a derivative. With cotangents, that the receiver had no place for any.
  bool is_marked = false;
};

class SideChannel {
public:
  /// Collective.
  static std::shared_ptr<SideChannel> of_context();
  explicit SideChannel(const std::vector<int>& world_ranks);

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(ranks_.size()); }
  /// -1 if the Context lacks that rank of MPI_COMM_WORLD.
  int rank_of(int world_rank) const;

  /// On all ranks. What an earlier sweep left undelivered is then dropped.
  void begin_sweep();
  void send(int peer, std::uint64_t key, Parcel parcel);
  /// If `is_due`, the parcel is on its way already or will never come, so this waits only for some seconds.
  std::optional<Parcel> receive(int peer, std::uint64_t key, bool is_due);

private:
  struct Sending {
    std::vector<double> message;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void forget_finished_sends();
  void take_message(int peer, const MPI_Status& status);

  MPI_Comm communicator_ = MPI_COMM_NULL; // none for one rank
  int rank_;
  std::unordered_map<int, int> ranks_;
  std::uint64_t sweep_ = 0;
  std::list<Sending> sending_;
  std::map<std::pair<int, std::uint64_t>, Parcel> arrived_;
};

} // namespace shardgrad::detail
