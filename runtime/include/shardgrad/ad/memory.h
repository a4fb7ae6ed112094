// How generated code reaches memory. It keeps objects in their C++ layout.
#pragma once

#include <shardgrad/support/host_device.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

// Inlined into a tile's body, which is not instrumented, checked code would leave the stack poisoned. Without
// optimisation, inlining only takes the compiler's time.
#if defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define SG_ALWAYS_INLINE
#else
#define SG_ALWAYS_INLINE [[gnu::always_inline]]
#endif

namespace shardgrad::detail {

template <class T> SG_ALWAYS_INLINE inline void* address(T* pointer) {
  if constexpr (std::is_function_v<T>) return reinterpret_cast<void*>(pointer);
  else return const_cast<void*>(static_cast<const volatile void*>(pointer));
}
template <class T> void* address_of(T&& object) { return address(std::addressof(object)); }

template <class T> SG_ALWAYS_INLINE SG_HOST_DEVICE inline T* as(const volatile void* pointer) {
  return reinterpret_cast<T*>(const_cast<void*>(pointer));
}

/// For members that generated code cannot name.
template <class T> SG_ALWAYS_INLINE SG_HOST_DEVICE inline T* offset_by(const void* pointer, std::ptrdiff_t bytes) {
  return as<T>(as<std::byte>(pointer) + bytes);
}
SG_HOST_DEVICE inline std::ptrdiff_t bytes_between(const void* first, const void* last) {
  return as<std::byte>(last) - as<std::byte>(first);
}

// As bytes, because the object may be an enum or another kind of pointer.
template <class T> struct Copier {
  SG_ALWAYS_INLINE static T load(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  SG_ALWAYS_INLINE static void store(void* to, const T& value) { std::memcpy(to, &value, sizeof value); }
};
template <class T> SG_ALWAYS_INLINE inline T load(const void* from) { return Copier<T>::load(from); }
template <class T> SG_ALWAYS_INLINE inline void store(void* to, const T& value) { Copier<T>::store(to, value); }

// A null shadow stands for data.
template <class T = void> SG_HOST_DEVICE T* displace(void* shadow, std::ptrdiff_t bytes) {
  return shadow ? offset_by<T>(shadow, bytes) : nullptr;
}
template <class T> T load_if(const void* shadow) { return shadow ? load<T>(shadow) : T{}; }
template <class T> void store_if(void* shadow, T value) {
  if (shadow) store(shadow, value);
}
template <class T>
  requires std::is_arithmetic_v<T>
void add_to(void* shadow, T value) {
  if (shadow) *as<T>(shadow) += value;
}

inline void copy_bytes(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
inline void clear_bytes(void* shadow, std::size_t bytes) { std::memset(shadow, 0, bytes); }

/// Throws std::length_error if the product is absurd, as std::vector would.
[[noreturn]] void throw_too_long();
inline std::size_t byte_count(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || static_cast<std::ptrdiff_t>(bytes) < 0) throw_too_long();
  return bytes;
}

/// What `operator new` gives when it is not asked for more.
inline constexpr std::align_val_t ordinary_alignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};
/// In place of an alignment, for memory that native code may hand to `free`. With `by_hand`, it is for Eigen's
/// `aligned_free`: the memory starts at that alignment within the block, right after a pointer to the block.
constexpr std::align_val_t from_malloc(std::size_t by_hand = 0) { return std::align_val_t{by_hand + 1}; }

} // namespace shardgrad::detail
