// Most steps of a checkpointed loop save nothing, and so never touch the shadows of the containers that they make. Such
// a shadow starts as a range of addresses with no memory behind them. It gets memory when a step that saves is about to
// need it. So the states that are held have no shadows, and those that are in use stay in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace shardgrad::detail {

class LateShadow {
public:
  LateShadow(std::uintptr_t stand_in, std::size_t bytes) : stand_in_(stand_in), bytes_(bytes) {}

  bool has_memory() const { return memory_ != nullptr; }
  /// Zeros at first, with margins.
  std::byte* memory();
  /// The memory if it has any. Otherwise the addresses that stand for it, at which an access faults.
  void* place() const { return memory_ ? memory_.get() : reinterpret_cast<void*>(stand_in_); }

private:
  friend class LateShadows;
  std::uintptr_t stand_in_;
  std::size_t bytes_;
  std::shared_ptr<void> memory_;
};

class LateShadows {
public:
  std::shared_ptr<LateShadow> make(std::size_t bytes);
  /// Where in memory a pointer to a shadow leads. Any but a stand-in is left as it is.
  void* resolve(void* pointer) const;
  bool empty() const { return by_start_.empty(); }
  void forget_dead();

private:
  /// No processor maps it.
  static constexpr std::uintptr_t first_stand_in = 0x4080'0000'0000'0000;

  std::uintptr_t next_ = first_stand_in;
  std::map<std::uintptr_t, std::weak_ptr<LateShadow>> by_start_; // of their margins
};

} // namespace shardgrad::detail
