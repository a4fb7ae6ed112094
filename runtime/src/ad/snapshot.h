#pragma once

#include "ad/state_heap.h"

#include <shardgrad/ad/journal.h>

namespace shardgrad::detail {

/// The contents of some state blocks, with what was live and reduced beside them, and the place in the journal.
class Snapshot {
public:
  /// Copies those of `blocks` that belong to `sites`.
  void take(Tape& tape, const StateBlocks& blocks, std::span<const unsigned> sites);
  void restore(Tape& tape, std::span<const unsigned> sites) const;
  /// Lets go of everything but its own memory, which the next `take` reuses.
  void clear();
  /// Leaves that memory to another snapshot.
  void spare(Tape& tape);

  const StateBlocks& live() const { return live_; }
  std::size_t bytes() const { return contents_.size(); }

private:
  struct Object {
    StateBlock* block;
    void* place;
    std::variant<Storage, Layout, TaskPlan> copy;
  };

  std::size_t next_number_ = 0;
  StateBlocks live_;
  ReducedShadows reduced_;
  Journal::Position position_;
  std::vector<std::shared_ptr<StateBlock>> copied_;
  std::vector<std::byte> contents_;
  std::vector<std::pair<void*, void*>> links_;
  std::vector<Object> objects_;
};

} // namespace shardgrad::detail
