// Eigen's memory, as typed allocations and loops. Each namespace in `eigen` stands for the class of that name, and
// `functions` for those of no class. A static member gets a null pointer to its class first.
#pragma once

#include "intrinsics.h"

static_assert(EIGEN_WORLD_VERSION == 3 && EIGEN_MAJOR_VERSION == 4, "shardgrad differentiates only Eigen 3.4");

namespace shardgrad::prelude::eigen {

// What Eigen aligns a block from malloc to by hand, or zero.
constexpr std::size_t heap_alignment = EIGEN_MALLOC_ALREADY_ALIGNED ? 0 : EIGEN_DEFAULT_ALIGN_BYTES;

namespace functions {

template <class T, bool is_aligned> T* conditional_aligned_new_auto(std::size_t count) {
  T* const memory = intrinsic::allocate_as_eigen<T, is_aligned, heap_alignment>(count);
  if constexpr (Eigen::NumTraits<T>::RequireInitialization)
    for (std::size_t i = 0; i < count; ++i) ::new (static_cast<void*>(memory + i)) T;
  return memory;
}

template <class T, bool is_aligned> void conditional_aligned_delete_auto(T* memory, std::size_t count) {
  if constexpr (!std::is_trivially_destructible_v<T>)
    for (std::size_t i = 0; i < count; ++i) memory[i].~T();
  intrinsic::deallocate_as_eigen<T, is_aligned, heap_alignment>(memory);
}

template <class T, bool is_aligned>
T* conditional_aligned_realloc_new_auto(T* old, std::size_t count, std::size_t old_count) {
  T* const memory = conditional_aligned_new_auto<T, is_aligned>(count);
  for (std::size_t i = 0; i < (count < old_count ? count : old_count); ++i) memory[i] = std::move(old[i]);
  conditional_aligned_delete_auto<T, is_aligned>(old, old_count);
  return memory;
}

template <class T> void smart_copy(const T* first, const T* last, T* target) {
  for (std::ptrdiff_t i = 0; i < last - first; ++i) target[i] = first[i];
}

template <class T> void smart_memmove(const T* first, const T* last, T* target) {
  if (target < first) return smart_copy(first, last, target);
  for (std::ptrdiff_t i = last - first; i-- > 0;) target[i] = first[i];
}

// Nothing is vectorised by hand here, so any address will do.
template <int alignment, class T, class Index> Index first_aligned(const T*, Index) { return 0; }

} // namespace functions

namespace DenseStorage {

// A new matrix takes its memory with no test of the size, so that the allocation and its delete are in one block.
template <class T, int rows, int columns, int options>
void resize(Eigen::DenseStorage<T, Eigen::Dynamic, rows, columns, options>* self, Eigen::Index count,
            Eigen::Index new_rows, Eigen::Index new_columns) {
  constexpr bool is_aligned = (options & Eigen::DontAlign) == 0, has_both = rows == columns;
  struct Parts {
    T* data;
    Eigen::Index first;
  };
  struct Both : Parts {
    Eigen::Index second;
  };
  auto& parts = *intrinsic::view_as<std::conditional_t<has_both, Both, Parts>>(self);
  static_assert(sizeof(parts) == sizeof(*self));
  if (const Eigen::Index old = self->rows() * self->cols(); !parts.data || count != old) {
    T* const memory = functions::conditional_aligned_new_auto<T, is_aligned>(count);
    functions::conditional_aligned_delete_auto<T, is_aligned>(parts.data, old);
    parts.data = memory;
  }
  parts.first = rows == Eigen::Dynamic ? new_rows : new_columns;
  if constexpr (has_both) parts.second = new_columns;
}

} // namespace DenseStorage

namespace aligned_allocator {
template <class T> T* allocate(Eigen::aligned_allocator<T>*, std::size_t count, const void*) {
  return intrinsic::allocate_as_eigen<T, true, heap_alignment>(count);
}
template <class T> void deallocate(Eigen::aligned_allocator<T>*, T* memory, std::size_t) {
  intrinsic::deallocate_as_eigen<T, true, heap_alignment>(memory);
}
} // namespace aligned_allocator

} // namespace shardgrad::prelude::eigen
