// Puts on the device the memory that one run of a kernel reaches.
#pragma once

#include "device/known_memory.h"
#include "device/mirrors.h"

#include <set>

namespace shardgrad::detail {

/// Replicated memory that a body adds to. Its reals have places among the stage's totals, in the order of the list.
struct SummedMemory {
  Extent extent;
  bool of_floats;
};

class Windows {
public:
  /// One for each of the kernel's uses. That of memory which is not known, or of an array, is empty.
  std::vector<Window> direct;

  Windows(const Kernel& kernel, std::span<const Word> inputs, const KnownMemory& known,
          std::span<const SummedMemory> summed, std::size_t first_total);

  const Buffer& tables() const { return tables_; }

  /// Before each attempt at the run.
  void begin();
  /// Takes back what a failed attempt wrote.
  void undo();
  /// Keeps what it wrote.
  void commit();

private:
  struct Shards {
    std::shared_ptr<Mirror> mirror;
    bool is_written = false;
    Buffer before = {};
  };

  const Window* total_at(Word address, bool is_float) const;
  void want(Word address, bool writes, bool follows);
  void follow_pointers_in(const Extent& extent);
  void make_tables();

  const KnownMemory& known_;
  std::vector<Window> totals_[2]; // of doubles and of floats
  std::map<const Mirror*, Shards> shards_;
  std::map<const Extent*, Buffer> written_; // that has no mirror, and so goes back to the host at once
  std::set<const Extent*> read_, followed_;
  std::vector<const Extent*> to_follow_;
  std::map<const void*, Window> placed_; // by mirror or extent
  Buffer packed_, table_entries_, tables_;
};

} // namespace shardgrad::detail
