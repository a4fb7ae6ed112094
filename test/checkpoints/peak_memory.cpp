// Counts the heap by standing in for glibc's allocator, which allows this.
#include "peak_memory.h"

#include <gtest/gtest.h>
#include <shardgrad/ad/tape.h>

#include <atomic>
#include <cerrno>

#include <malloc.h>

extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* memory);
}

namespace {

std::atomic<std::ptrdiff_t> held = 0, most_held = 0;

std::ptrdiff_t size_of(void* memory) { return static_cast<std::ptrdiff_t>(malloc_usable_size(memory)); }

void* counted(void* memory) {
  const std::ptrdiff_t now = held += size_of(memory);
  for (std::ptrdiff_t most = most_held; most < now && !most_held.compare_exchange_weak(most, now);) continue;
  return memory;
}

} // namespace

extern "C" {
void* malloc(std::size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(std::size_t count, std::size_t size) noexcept { return counted(__libc_calloc(count, size)); }
void* memalign(std::size_t alignment, std::size_t size) noexcept { return counted(__libc_memalign(alignment, size)); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  return (*memory = memalign(alignment, size)) ? 0 : ENOMEM;
}

void* realloc(void* memory, std::size_t size) noexcept {
  const std::ptrdiff_t before = size_of(memory);
  void* const moved = __libc_realloc(memory, size);
  if (moved || size == 0) held -= before;
  return counted(moved);
}

void free(void* memory) noexcept {
  held -= size_of(memory);
  __libc_free(memory);
}
}

void expect_bounded(const std::function<void(int)>& run) {
  // Idle tapes keep their memory, and would hide what a longer run saves in it.
  std::vector<shardgrad::detail::Tape::Handle> idle(64);
  for (auto& tape : idle) tape = shardgrad::detail::Tape::acquire();
  const auto peak = [&](int steps) {
    most_held = held.load();
    run(steps);
    return most_held.load();
  };
  const std::ptrdiff_t few = peak(40);
  EXPECT_LT(peak(100) - few, static_cast<std::ptrdiff_t>(30 * cells * sizeof(double)));
}
