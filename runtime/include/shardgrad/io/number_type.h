#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

namespace shardgrad::detail {

template <class T>
concept FileNumber = std::is_arithmetic_v<T> && sizeof(T) <= 8;

/// A number's type at run time, which lets the readers live in the compiled library.
struct NumberType {
  /// NumPy's letter: 'f', 'i', 'u' or 'b'.
  char kind;
  std::size_t size;

  bool operator==(const NumberType&) const = default;
  /// "float64", "uint8", "bool" and so on.
  std::string name() const;
};

template <FileNumber T>
inline constexpr NumberType number_type{std::is_same_v<T, bool>       ? 'b'
                                        : std::is_floating_point_v<T> ? 'f'
                                        : std::is_signed_v<T>         ? 'i'
                                                                      : 'u',
                                        sizeof(T)};

} // namespace shardgrad::detail
