#pragma once

#include <cstddef>
#include <string>

namespace shardgrad::detail {

/// The tightest of the machine's memory, the control groups' limits, and the process's own.
struct MemoryLimit {
  std::size_t total, free;
};

/// `root` is put before /proc and /sys.
MemoryLimit tightest_memory_limit(const std::string& root = "");

} // namespace shardgrad::detail
