#include "messages/ledger.h"

#include "messages/attached.h"

#include <shardgrad/exec/collectives.h>
#include <shardgrad/support/hash.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

std::uint64_t hash_of(auto... words) {
  Hash hash;
  (hash.add(static_cast<std::uint64_t>(words)), ...);
  return hash.value();
}

Roster find_members(MPI_Comm communicator) {
  Roster members;
  int joins_groups = 0, size = 0;
  MPI_Comm_test_inter(communicator, &joins_groups);
  if (joins_groups != 0) throw std::invalid_argument("it is on an intercommunicator");
  MPI_Comm_size(communicator, &size);
  MPI_Comm_rank(communicator, &members.own);
  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);
  members.world_ranks = ranks;
  MPI_Group group = MPI_GROUP_NULL, world = MPI_GROUP_NULL;
  MPI_Comm_group(communicator, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_translate_ranks(group, size, ranks.data(), world, members.world_ranks.data());
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  members.name = communicator == MPI_COMM_WORLD ? 1 : 0;
  for (const int rank : members.world_ranks) members.name = hash_of(members.name, rank);
  members.handle = MPI_Comm_c2f(communicator);
  return members;
}

bool agree(const Heading::Tally& sent, const Heading::Tally& received) {
  return sent.sum == received.sum && (sent.sequence == received.sequence || !(sent.has_twins || received.has_twins));
}

} // namespace

std::shared_ptr<const Roster> Roster::of(MPI_Comm communicator) {
  return attached_to<Roster, MPI_Comm_create_keyval, MPI_Comm_get_attr, MPI_Comm_set_attr>(
      communicator, [&] { return find_members(communicator); });
}

// A message is known by its contents, and by how many had those before. So duplicates of a communicator, which have one
// name, may overtake each other.
Link Ledger::open(const Roster& members, End end, int peer, int tag, std::uint64_t contents) {
  const int world_rank = members.world_ranks.at(static_cast<std::size_t>(peer)), other = channel_.rank_of(world_rank);
  const std::uint64_t name = hash_of(members.name, tag);
  const auto [from, to] = end == End::sender ? std::pair(channel_.rank(), other) : std::pair(other, channel_.rank());
  Heading& envelope =
      envelopes_.try_emplace({end, world_rank, name}, Heading{.tally = {from, to, name, end}, .is_paired = other >= 0})
          .first->second;
  Heading::Seen& seen = envelope.seen[contents];
  envelope.tally.has_twins |= tag != in_collective && seen.times > 0 && seen.handle != members.handle;
  seen.handle = members.handle;
  const std::uint64_t key = hash_of(name, contents, seen.times++);
  envelope.tally.sum += key;
  envelope.tally.sequence = hash_of(envelope.tally.sequence, contents, members.handle);
  return {&envelope, key};
}

std::vector<int> Ledger::settle() {
  std::vector<Heading::Tally> own;
  for (const auto& [key, envelope] : envelopes_) own.push_back(envelope.tally);
  const auto key_of = [](const Heading::Tally& tally) { return std::tuple(tally.from, tally.to, tally.name); };
  std::vector<Heading::Tally> all = all_gather(own);
  std::ranges::sort(all, {}, key_of);
  const auto is_paired = [&](const Heading::Tally& tally) {
    const auto ends = std::ranges::equal_range(all, key_of(tally), {}, key_of);
    return tally.from >= 0 && tally.to >= 0 && ends.size() == 2 && agree(ends[0], ends[1]);
  };
  for (auto& [key, envelope] : envelopes_) envelope.is_paired = is_paired(envelope.tally);

  std::vector<int> lowest(static_cast<std::size_t>(channel_.size()));
  std::iota(lowest.begin(), lowest.end(), 0);
  const auto lowest_of = [&](int rank) -> int& {
    while (lowest[static_cast<std::size_t>(rank)] != rank) rank = lowest[static_cast<std::size_t>(rank)];
    return lowest[static_cast<std::size_t>(rank)];
  };
  for (const Heading::Tally& tally : all)
    if (is_paired(tally)) {
      int &from = lowest_of(tally.from), &to = lowest_of(tally.to);
      from = to = std::min(from, to);
    }
  for (int& each : lowest) each = lowest_of(each);
  return lowest;
}

const char* Ledger::lost_tangent() const {
  for (const auto& [key, envelope] : envelopes_)
    if (envelope.carrier && !envelope.is_paired) return envelope.carrier;
  return nullptr;
}

} // namespace shardgrad::detail
