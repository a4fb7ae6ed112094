#pragma once

#include "ad/late_shadows.h"
#include "ad/noted.h"

#include <shardgrad/ad/state.h>
#include <shardgrad/support/bytes.h>

#include <map>
#include <set>
#include <variant>

namespace shardgrad::detail {

struct AlignedDelete {
  std::align_val_t alignment;
  std::unique_ptr<Noted> noted;

  void operator()(void* memory) {
    noted.reset();
    ::operator delete(memory, alignment);
  }
};

struct StateBlock {
  using Memory = std::unique_ptr<void, AlignedDelete>;
  using Tracked = std::variant<Storage*, Layout*, TaskPlan*>;

  unsigned site;
  std::size_t bytes;
  Memory memory, shadow;
  /// Where the shadow holds pointers.
  std::set<void*> links = {};
  std::map<void*, Tracked> tracked = {};

  void destroy_tracked();
};

using StateBlocks = std::map<void*, std::shared_ptr<StateBlock>>;

struct StateHeap {
  struct Numbered {
    std::weak_ptr<void> thing;
    std::pair<unsigned, std::size_t> site_and_bytes;
  };
  struct Companion {
    std::weak_ptr<const void> owner;
    std::shared_ptr<void> thing;
    std::size_t number;
    const LateShadow* late = nullptr; // if that is the thing
  };

  StateBlocks live;
  /// Allocations are numbered in program order, which is how a repeated step finds its own.
  std::size_t next_number = 0;
  std::map<std::size_t, Numbered> by_number;
  std::size_t sweep_numbers_at = 64;

  std::vector<Companion> companions;
  std::size_t sweep_companions_at = 1;
  LateShadows late_shadows;
  /// Whether the step that is running saves nothing.
  bool is_in_plain_step = false;
  /// The owner of what accompanies borrowed elements.
  std::shared_ptr<const void> forever = std::make_shared<char>();

  /// Only ever grows, so that the difference tells what some steps took.
  std::size_t bytes_handed_out = 0;

  static StateHeap& of(Tape& tape);
  ~StateHeap();

  void sweep_companions();
  /// Gives memory to the late shadows that the state points to.
  void end_plain_steps();
};

} // namespace shardgrad::detail
