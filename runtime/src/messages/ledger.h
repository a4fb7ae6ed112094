// Pairs each send with its receive, without adding anything to the program's messages. MPI keeps the messages of one
// envelope in order, so both ends can count them. Afterwards the ends compare their counts and what they saw.
#pragma once

#include "messages/side_channel.h"

#include <tuple>

namespace shardgrad::detail {

/// What is needed of a communicator, which may be freed before the reverse sweep.
struct Roster {
  std::vector<int> world_ranks;
  int own = 0;
  std::uint64_t name = 0; // the same on all of them, but also for its duplicates
  MPI_Fint handle = 0;

  /// Throws std::invalid_argument for an intercommunicator.
  static std::shared_ptr<const Roster> of(MPI_Comm communicator);
  int size() const { return static_cast<int>(world_ranks.size()); }
};

enum class End : bool { sender, receiver };
/// In place of a tag.
inline constexpr int in_collective = -1;

/// The messages from one rank to another with one tag, as one end has seen them.
struct Heading {
  struct Tally {
    int from, to;
    std::uint64_t name;
    End end;
    /// Duplicates of a communicator have carried the same values, which only their order can tell apart.
    bool has_twins = false;
    std::uint64_t sum = 0, sequence = 0; // hashes of the values: in any order, and in theirs
  };
  struct Seen {
    std::uint64_t times = 0;
    MPI_Fint handle = 0;
  };

  Tally tally;
  std::unordered_map<std::uint64_t, Seen> seen = {};
  /// Not if the other end is outside the Context, or turns out to have seen other messages.
  bool is_paired = true;
  /// Where a tangent was sent, if any was.
  const char* carrier = nullptr;

  /// For a receiver that has waited for a tangent in vain.
  void give_up() { is_paired = false, ++tally.sum; }
};

/// One message.
struct Link {
  Heading* envelope = nullptr;
  std::uint64_t key = 0; // the same at both ends

  int peer() const { return envelope->tally.end == End::sender ? envelope->tally.to : envelope->tally.from; }
};

class Ledger {
public:
  explicit Ledger(const SideChannel& channel) : channel_(channel) {}

  /// `peer` is a rank among the members, and `contents` a hash that both ends have.
  Link open(const Roster& members, End end, int peer, int tag, std::uint64_t contents);
  /// Collective: finds which envelopes are paired. Returns, for each rank, the lowest that those join it to.
  std::vector<int> settle();
  /// After that: where a tangent went into an envelope that is not paired. Null if none did.
  const char* lost_tangent() const;

private:
  const SideChannel& channel_;
  std::map<std::tuple<End, int, std::uint64_t>, Heading> envelopes_;
};

} // namespace shardgrad::detail
