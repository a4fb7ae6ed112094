#pragma once

#include <shardgrad/ad/tape.h>

#include <cstdint>

namespace shardgrad::detail {

/// While it lives, the call's kernels can reach this memory.
class Noted {
public:
  Noted(const Tape& tape, const void* memory, std::size_t bytes, bool holds_pointers = true);
  Noted(const Noted&) = delete;
  Noted& operator=(const Noted&) = delete;
  ~Noted();

private:
  std::shared_ptr<KnownMemory> known_;
  std::uintptr_t first_;
};

} // namespace shardgrad::detail
