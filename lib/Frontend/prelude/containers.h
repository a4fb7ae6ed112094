// Allocation, and the parts of std::vector that are best seen as one allocation and one counted loop.
#pragma once

#include "intrinsics.h"

#if defined(_STL_VECTOR_H) || defined(_STL_ALGO_H)
#include <vector>
#endif

namespace shardgrad::prelude {

#ifdef _ALLOCATOR_H
namespace allocator {
template <class T> T* allocate(std::allocator<T>*, std::size_t count) { return intrinsic::allocate<T>(count); }
template <class T> void deallocate(std::allocator<T>*, T* memory, std::size_t) { intrinsic::deallocate(memory); }
} // namespace allocator
#endif

#ifdef _STL_VECTOR_H
namespace vector {

template <class T> constexpr bool is_vector = false;
template <class T> constexpr bool is_vector<std::vector<T>> = !std::is_same_v<T, bool>;

template <class T> struct Parts {
  T *first, *last, *limit;
};

template <class T> Parts<T>& parts(std::vector<T>* v) {
  static_assert(sizeof(Parts<T>) == sizeof(*v), "shardgrad cannot differentiate with a debug-mode std::vector");
  return *intrinsic::view_as<Parts<T>>(v);
}

template <class T, class Make> void build(std::vector<T>* v, std::size_t count, const Make& make) {
  T* const first = intrinsic::allocate<T>(count);
  if constexpr (std::is_trivially_destructible_v<T> || is_vector<T>) {
    for (std::size_t i = 0; i < count; ++i) make(static_cast<void*>(first + i), i);
  } else {
    std::vector<T> made; // destroys the earlier elements if a constructor throws
    parts(&made) = {first, first, first + count};
    for (std::size_t i = 0; i < count; ++i) {
      make(static_cast<void*>(first + i), i);
      parts(&made).last = first + i + 1;
    }
    parts(&made) = {};
  }
  parts(v) = {first, first + count, first + count};
}

template <class T> void construct(std::vector<T>* v, std::size_t count, const std::allocator<T>&) {
  build(v, count, [](void* place, std::size_t) { ::new (place) T(); });
}

template <class T> void construct(std::vector<T>* v, std::size_t count, const T& value, const std::allocator<T>&) {
  build(v, count, [&](void* place, std::size_t) { ::new (place) T(value); });
}

template <class T, std::random_access_iterator Iterator>
void construct(std::vector<T>* v, Iterator first, Iterator last, const std::allocator<T>&) {
  build(v, last - first, [&](void* place, std::size_t i) { ::new (place) T(first[i]); });
}

template <class T> void construct(std::vector<T>* v, std::initializer_list<T> list, const std::allocator<T>&) {
  build(v, list.size(), [&](void* place, std::size_t i) { ::new (place) T(list.begin()[i]); });
}

template <class T> void construct(std::vector<T>* v, const std::vector<T>& other) {
  build(v, other.size(), [&](void* place, std::size_t i) { ::new (place) T(other[i]); });
}

template <class T> void construct(std::vector<T>* v, std::vector<T>&& other) {
  parts(v) = parts(&other);
  parts(&other) = {};
}

// Nothing can tell how such an element was moved.
template <class T>
concept Relocatable = (std::is_trivially_copyable_v<T> && std::is_move_constructible_v<T>) || is_vector<T>;

template <class T> void reallocate(Parts<T>& old, std::size_t capacity) {
  const std::size_t size = old.last - old.first;
  T* const first = intrinsic::allocate<T>(capacity);
  for (std::size_t i = 0; i < size; ++i) ::new (static_cast<void*>(first + i)) T(std::move(old.first[i]));
  intrinsic::deallocate(old.first);
  old = {first, first + size, first + capacity};
}

// A new vector takes the branch for certain, which leaves one plain allocation.
template <Relocatable T> void reserve(std::vector<T>* v, std::size_t capacity) {
  if (capacity > __PTRDIFF_MAX__ / sizeof(T)) std::__throw_length_error("vector::reserve");
  Parts<T>& p = parts(v);
  const bool isNew = p.first == nullptr, isShort = static_cast<std::size_t>(p.limit - p.first) < capacity;
  if (isNew || isShort) reallocate(p, capacity);
}

// Transforms/Loops/ReserveBeforeLoops.cpp knows this shape.
template <Relocatable T, class... Arguments> T& emplace_back(std::vector<T>* v, Arguments&&... arguments) {
  T element = T(std::forward<Arguments>(arguments)...); // an argument may be an element, and so about to move
  Parts<T>& p = parts(v);
  const std::ptrdiff_t more = intrinsic::growth(1), size = p.last - p.first;
  const bool isNew = p.first == nullptr, isShort = p.limit - p.last < more;
  if (isNew || isShort) reallocate(p, size + std::max(size, more));
  T* const place = p.last;
  p.last = place + more;
  return *::new (static_cast<void*>(place)) T(std::move(element));
}

template <Relocatable T> void push_back(std::vector<T>* v, const T& element) { vector::emplace_back(v, element); }
template <Relocatable T> void push_back(std::vector<T>* v, T&& element) { vector::emplace_back(v, std::move(element)); }

template <class T> void destroy(std::vector<T>* v) {
  if constexpr (!std::is_trivially_destructible_v<T>)
    for (T& element : *v) element.~T();
  intrinsic::deallocate(parts(v).first);
}

} // namespace vector

namespace algorithm {

// A bottom-up merge sort. The library's own asks for untyped memory.
template <class Iterator, class Less> void stable_sort(Iterator first, Iterator last, Less less) {
  const std::ptrdiff_t size = last - first;
  for (std::ptrdiff_t width = 1; width < size; width *= 2) {
    std::vector<std::iter_value_t<Iterator>> runs(std::make_move_iterator(first), std::make_move_iterator(last));
    for (std::ptrdiff_t start = 0; start < size; start += 2 * width) {
      const std::ptrdiff_t middle = std::min(start + width, size), end = std::min(middle + width, size);
      for (std::ptrdiff_t to = start, left = start, right = middle; to < end; ++to)
        first[to] =
            std::move(runs[left == middle || (right < end && less(runs[right], runs[left])) ? right++ : left++]);
    }
  }
}

template <class Iterator> void stable_sort(Iterator first, Iterator last) {
  algorithm::stable_sort(first, last, [](const auto& a, const auto& b) { return a < b; });
}

template <class Iterator, class... Less> void inplace_merge(Iterator first, Iterator, Iterator last, Less... less) {
  algorithm::stable_sort(first, last, less...);
}

template <class Iterator, class Test> Iterator stable_partition(Iterator first, Iterator last, Test test) {
  std::vector<std::iter_value_t<Iterator>> rest;
  Iterator kept = first;
  for (; first != last; ++first) {
    if (!test(*first)) rest.push_back(std::move(*first));
    else if (kept++ != first) kept[-1] = std::move(*first);
  }
  std::move(rest.begin(), rest.end(), kept);
  return kept;
}

} // namespace algorithm
#endif

} // namespace shardgrad::prelude
