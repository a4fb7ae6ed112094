// What generated code uses where it meets the program's own classes, exceptions and static variables. Thunks in other
// files use it too, so it needs nothing from the runtime library.
#pragma once

#include <shardgrad/ad/memory.h>

#include <bit>
#include <cstdint>
#include <cxxabi.h>
#include <exception>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <utility>

// A weak reference to a function does not have its type.
#ifdef __clang__
#define SG_BEGIN_WEAK _Pragma("GCC diagnostic push")
#else
#define SG_BEGIN_WEAK _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wattribute-alias\"")
#endif
#define SG_END_WEAK _Pragma("GCC diagnostic pop")

// Clang renames a template's static local if a weak reference has taken its name. It does not see through a \1.
#ifdef __clang__
#define SG_SHARED_VARIABLE(name, symbol) extern char name __asm__("\1" symbol) __attribute__((weak))
#else
#define SG_SHARED_VARIABLE(name, symbol) static char name __attribute__((weakref(symbol)))
#endif

namespace shardgrad::detail {

inline void* sentinel(std::intptr_t number) { return std::bit_cast<void*>(number); }

/// Stands for a function that generated code cannot name, or for a class's table of virtual functions.
inline void* token(std::uint64_t number) { return std::bit_cast<void*>(number); }

/// The token of the part that starts `offset` bytes into an object of a class. Classes in unnamed namespaces may share
/// a name, so theirs come from the address of `type`, and differ from the tool's.
[[gnu::noinline, gnu::pure]] inline std::uint64_t token_of(const std::type_info& type, std::ptrdiff_t offset) {
  std::string identity = type.name();
  if (identity.find("_GLOBAL__N_") != std::string::npos)
    identity += std::to_string(std::bit_cast<std::uintptr_t>(&type));
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : identity + '@' + std::to_string(offset))
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash | std::uint64_t{1} << 63;
}

/// The same, given the pointer at the start of that part: a token already, or a table as the Itanium ABI lays it out.
inline std::uint64_t class_of(const void* table) {
  const auto bits = std::bit_cast<std::uintptr_t>(table);
  if (bits >> 63 != 0) return bits;
  struct Known {
    const void* table;
    std::uint64_t token;
  };
  static thread_local Known recent[64];
  Known& known = recent[bits / 8 % 64];
  if (known.table == table) return known.token;
  const auto* const type = load<const std::type_info*>(offset_by<void>(table, -8)); // null under -fno-rtti
  known = {table, type ? token_of(*type, -load<std::ptrdiff_t>(offset_by<void>(table, -16))) : 0};
  return known.token;
}

/// The derivative of a real whose bits are used: a NaN that arithmetic does not make, and that a float can hold.
inline double mark_of_bits() { return std::bit_cast<double>(0x7ffb'175e'0000'0000); }
inline bool is_mark_of_bits(double derivative) {
  return std::bit_cast<std::uint64_t>(derivative) << 1 == std::bit_cast<std::uint64_t>(mark_of_bits()) << 1;
}

/// Eigen's decompositions, which the tool has run on plain values.
template <class Solver, class Matrix, class... Options> Solver decompose(const Matrix& matrix, Options... options) {
  return Solver(matrix, options...);
}
template <class Solver, class Matrix> Solver decompose_directly(const Matrix& matrix, int options) {
  Solver solver;
  solver.computeDirect(matrix, options);
  return solver;
}

/// A pointer to a member function: its address or its place in the table, and what to add to `this`.
struct MemberFunction {
  void* function;
  std::ptrdiff_t adjustment;
};
template <class Pointer> void* function_of(Pointer member) { return std::bit_cast<MemberFunction>(member).function; }

/// Runs `call`. If it throws, `slot`, which is a null std::exception_ptr, gets the exception.
template <class Call> auto catch_into(void* slot, const Call& call) -> std::decay_t<decltype(call())> {
  try {
    return call();
  } catch (...) {
    ::new (slot) std::exception_ptr(std::current_exception());
  }
  return std::decay_t<decltype(call())>();
}

[[noreturn]] inline void throw_again(const void* slot) { std::rethrow_exception(*as<const std::exception_ptr>(slot)); }

/// A thread's exceptions, as the Itanium ABI lays them out.
struct Exceptions {
  void* caught;
  unsigned uncaught;
};
inline Exceptions& exceptions_of_thread() { return *as<Exceptions>(abi::__cxa_get_globals()); }

/// Generated code unwinds by returning, so it keeps std::uncaught_exceptions right itself.
inline void begin_unwinding() { ++exceptions_of_thread().uncaught; }
inline void end_unwinding() { --exceptions_of_thread().uncaught; }

/// Makes the exception the current one. The catch block finds none to end, so that is left to `end_handling`.
inline void begin_handling(const void* slot) {
  void* caught = nullptr;
  try {
    throw_again(slot);
  } catch (...) {
    std::swap(caught, exceptions_of_thread().caught);
  }
  exceptions_of_thread().caught = caught;
}

inline void end_handling(void* slot) {
  abi::__cxa_end_catch();
  std::destroy_at(as<std::exception_ptr>(slot));
}

template <class T> bool is_caught_as(const void* slot) {
  try {
    throw_again(slot);
  } catch (const T&) {
    return true;
  } catch (...) {
    return false;
  }
}

/// The value that a handler gets if `T` is a scalar, and otherwise the address of the exception.
template <class T> auto caught_as(const void* slot) {
  try {
    throw_again(slot);
  } catch (const T& exception) {
    if constexpr (std::is_pointer_v<T>) return address(exception);
    else if constexpr (std::is_scalar_v<T>) return exception;
    else return address_of(exception);
  }
}

/// A symbol that the compiler must not take for a variable apart from the one that it names.
inline void* disguised(void* symbol) {
  __asm__("" : "+r"(symbol));
  return symbol;
}

inline void* static_variable(void* place, const char* name) {
  if (place) return place;
  throw std::logic_error(std::string("the compiler left out the static variable '") + name +
                         "'; declare it at namespace scope");
}

/// Whether the caller is to initialise a static variable. One that the compiler could work out has no guard.
inline bool begin_initializing(void* guard) {
  return guard && __atomic_load_n(as<char>(guard), __ATOMIC_ACQUIRE) == 0 &&
         abi::__cxa_guard_acquire(as<abi::__guard>(guard)) != 0;
}

inline void end_initializing(void* guard) { abi::__cxa_guard_release(as<abi::__guard>(guard)); }
/// As a static variable, it ends another when the program does.
template <class T> struct Destroyer {
  T* variable;
  ~Destroyer() { std::destroy_at(variable); }
};

/// Stands in typeid for a type that generated code cannot name.
template <std::uint64_t token> struct Unnamed {};

/// An explicit instantiation has a function compiled, even a private one, and its static variables with it.
template <auto function, class Unique> struct Compiled {
  [[gnu::used]] static auto address() { return function; }
};

} // namespace shardgrad::detail
