#include "packed_heap.h"

#include <array>
#include <cstdlib>
#include <functional>
#include <new>
#include <utility>

namespace {

alignas(std::max_align_t) std::array<std::byte, std::size_t{1} << 25> packed;
std::size_t used = 0;
thread_local bool packs_next = false;

} // namespace

void pack_next_allocation() { packs_next = true; }

void* operator new(std::size_t size) {
  if (std::exchange(packs_next, false)) return &packed.at(used += size) - size;
  if (void* const memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  if (std::less<void*>()(memory, &packed.front()) || std::less<void*>()(&packed.back(), memory)) std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
