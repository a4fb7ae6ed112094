#include "counted_heap.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<long> live = 0;

void* counted(void* memory) {
  if (!memory) throw std::bad_alloc();
  ++live;
  return memory;
}

} // namespace

long live_blocks() { return live; }

void* operator new(std::size_t size) { return counted(std::malloc(size + 1)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  return counted(std::aligned_alloc(unit, (size / unit + 1) * unit));
}

void operator delete(void* memory) noexcept {
  live -= memory ? 1 : 0;
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}
