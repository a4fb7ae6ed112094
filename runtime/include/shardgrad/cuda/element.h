// What the body of a generated kernel calls. Its `Tape` is one thread's: the element's stack and heap, and the way to
// all other memory.
#pragma once

#include <shardgrad/ad/limits.h>
#include <shardgrad/ad/memory.h>
#include <shardgrad/cuda/sums.h>
#include <shardgrad/simd/polygamma.h>
#include <shardgrad/simd/slopes.h>

#include <cmath>
#include <limits>

namespace shardgrad::detail::kernel {

// These hide the host's, which a GPU would run byte by byte.
template <class T> SG_DEVICE_INLINE T load(const void* from) {
  T value;
  memcpy(&value, __builtin_assume_aligned(from, sizeof(T)), sizeof value);
  return value;
}
template <class T> SG_DEVICE_INLINE void store(void* to, T value) {
  memcpy(__builtin_assume_aligned(to, sizeof(T)), &value, sizeof value);
}
template <class T> SG_DEVICE_INLINE void add_to(void* place, T value) {
  store(place, static_cast<T>(load<T>(place) + value));
}

template <class Real> SG_DEVICE_INLINE Real scalb(Real x, Real power) {
  constexpr Real beyond_range = 4096;
  return power != power ? power
                        : std::ldexp(x, static_cast<int>(std::fmax(-beyond_range, std::fmin(power, beyond_range))));
}

class Tape {
public:
  SG_DEVICE_INLINE Tape(const Launch& launch, double* totals) : launch_(launch), totals_(totals) {}

  SG_DEVICE_INLINE void begin(std::size_t slot) {
    slot_ = slot;
    top_ = heap_top_ = first_free_ = 0;
    if (!launch_.resumes) return;
    const Word tops = in_slot(launch_.states, 0);
    top_ = static_cast<unsigned>(tops), heap_top_ = static_cast<unsigned>(tops >> 32);
    first_free_ = static_cast<unsigned>(in_slot(launch_.states, 1));
  }
  SG_DEVICE_INLINE void suspend() const {
    in_slot(launch_.states, 0) = top_ | Word{heap_top_} << 32;
    in_slot(launch_.states, 1) = first_free_;
  }
  SG_DEVICE_INLINE Word& in_slot(Word* words, std::size_t k) const { return words[k * launch_.slots + slot_]; }

  /// The body has given up.
  SG_DEVICE_INLINE void fail() const { atomicOr(launch_.status, shortage_ != 0 ? shortage_ : unsigned{needs_host}); }
  SG_DEVICE_INLINE double seed() const { return launch_.seed; }

  // The stack has a word for each value.
  SG_DEVICE_INLINE bool has_room_for(std::size_t values) {
    return top_ + values <= launch_.stack_words || lacks(stack_is_full);
  }
  template <class... T> SG_DEVICE_INLINE void push(T... values) {
    (store(&in_slot(launch_.stack, top_++), widened(values)), ...);
  }
  template <class... T> SG_DEVICE_INLINE void pop(T&... values) {
    unsigned next = top_ -= sizeof...(T);
    ((values = load<T>(&in_slot(launch_.stack, next++))), ...);
  }

  // A block of the heap follows a word with its length. One that is free starts with the position of the next.
  /// Null if there is no room.
  SG_DEVICE_INLINE void* allocate(std::size_t count, std::size_t size, bool is_zeroed) {
    constexpr std::size_t most = std::size_t{1} << 31;
    if (count > most || size > most) return nullptr;
    const std::size_t words = count == 0 ? 1 : (count * size + sizeof(Word) - 1) / sizeof(Word);
    unsigned block = take_free(words);
    if (block == 0) {
      if (heap_top_ + 1 + words > launch_.heap_words) return lacks(heap_is_full), nullptr;
      block = heap_top_ + 1;
      store(heap_word(block - 1), Word{words});
      heap_top_ = block + static_cast<unsigned>(words);
    }
    for (unsigned k = 0; is_zeroed && k < words; ++k) store(heap_word(block + k), Word{0});
    return reinterpret_cast<void*>(own_memory + block * sizeof(Word));
  }
  SG_DEVICE_INLINE void release(const void* memory) {
    if (!memory) return;
    const auto block = static_cast<unsigned>(own_offset(memory) / sizeof(Word));
    store(heap_word(block), Word{first_free_});
    first_free_ = block;
  }

  /// The window that a pointer leads into, or null for the element's own memory. `added` is the size of the reals
  /// that will be added there, or zero.
  SG_DEVICE_INLINE const Window* find(const void* pointer, std::size_t added) const {
    constexpr unsigned of_reading = 2;
    if (own_offset(pointer) < own_memory) return nullptr;
    const unsigned first = added == 0 ? of_reading : added == sizeof(float);
    return search(launch_.tables + first, added == 0 ? launch_.table_count - of_reading : 1,
                  reinterpret_cast<Word>(pointer));
  }

  // Each of these gives the place on the device of `size` bytes, or null if that is out of reach.
  SG_DEVICE_INLINE void* in_heap(const void* pointer, std::size_t size) const {
    const Word offset = own_offset(pointer);
    if (offset / sizeof(Word) >= heap_top_ || offset % size != 0) return nullptr;
    return offset_by<void>(heap_word(static_cast<unsigned>(offset / sizeof(Word))),
                           static_cast<std::ptrdiff_t>(offset % sizeof(Word)));
  }
  SG_DEVICE_INLINE void* in_window(const void* window, const void* pointer, std::size_t size) const {
    if (!window) return in_heap(pointer, size);
    const Window& w = *as<const Window>(window);
    const Word offset = reinterpret_cast<Word>(pointer) - w.first;
    return holds(w, offset, size) ? reinterpret_cast<void*>(w.place + offset) : nullptr;
  }
  /// Unchecked, as on the host.
  SG_DEVICE_INLINE void* in_array(const void* window, const void* pointer, std::size_t size) const {
    return reinterpret_cast<void*>(as<const Window>(window)->place + own_offset(pointer) * launch_.slots +
                                   slot_ * size);
  }

  /// False if it is out of reach.
  template <class Real> SG_DEVICE_INLINE bool add(const void* window, const void* pointer, Real value) const {
    if (const Window* const w = as<const Window>(window); w && w->is_among_totals) {
      const Word offset = reinterpret_cast<Word>(pointer) - w->first;
      if (offset >= w->bytes) return false;
      return add_from_warp(totals_, w->place + offset / sizeof(Real), value), true;
    }
    Real* const place = as<Real>(in_window(window, pointer, sizeof(Real)));
    if (!place) return false;
    if (window && value != value) atomicOr(launch_.status, unsigned{is_not_finite});
    return *place += value, true;
  }

private:
  template <class T> SG_DEVICE_INLINE static Word widened(T value) {
    Word word = 0;
    memcpy(&word, &value, sizeof value);
    return word;
  }
  SG_DEVICE_INLINE static Word own_offset(const void* pointer) { return reinterpret_cast<Word>(pointer) - own_memory; }
  SG_DEVICE_INLINE static bool holds(const Window& window, Word offset, std::size_t size) {
    return offset < window.bytes && offset + size <= window.bytes && offset % size == 0;
  }

  __device__ __attribute__((noinline)) static const Window* search(const WindowTable* tables, unsigned count,
                                                                   Word address) {
    static const Window nothing;
    for (const WindowTable* table = tables; table != tables + count; ++table) {
      const Window* last = table->windows;
      for (std::size_t length = table->count; length > 1; length -= length / 2)
        if (last[length / 2].first <= address) last += length / 2;
      if (table->count > 0 && address - last->first <= last->bytes) return last;
    }
    return &nothing;
  }

  SG_DEVICE_INLINE bool lacks(Status room) { return shortage_ = room, false; }
  SG_DEVICE_INLINE void* heap_word(unsigned k) const { return &in_slot(launch_.heap, k); }

  SG_DEVICE_INLINE unsigned take_free(std::size_t words) {
    for (unsigned before = 0, block = first_free_; block != 0;) {
      const Word next = load<Word>(heap_word(block)), length = load<Word>(heap_word(block - 1));
      if (length >= words && length <= 2 * words) {
        if (before == 0) first_free_ = static_cast<unsigned>(next);
        else store(heap_word(before), next);
        return block;
      }
      before = block, block = static_cast<unsigned>(next);
    }
    return 0;
  }

  const Launch& launch_;
  double* totals_;
  std::size_t slot_ = 0;
  unsigned top_ = 0, heap_top_ = 0, first_free_ = 0, shortage_ = 0;
};

} // namespace shardgrad::detail::kernel
