// Allocators such as jemalloc leave no gap between blocks. This does the same on demand.
#pragma once

#include <cstddef>
#include <vector>

/// This thread's next `operator new` starts where the last such block ended.
void pack_next_allocation();

template <class T> void resize_packed(std::vector<T>& empty, std::size_t size) {
  pack_next_allocation();
  empty.resize(size);
}
