#include "number.h"

#include "cell_cursor.h"
#include "short_decimal.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace shardgrad::detail {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);
static_assert(std::endian::native == std::endian::little, "the file formats are read and written as little-endian");

template <class T> long double load_number(const void* from) {
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<T>(value);
}

long double load_half(const void* from) {
  std::uint16_t bits;
  std::memcpy(&bits, from, sizeof bits);
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

template <class T> bool store_number(long double value, void* to) {
  const bool in_range = value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max();
  if (std::is_integral_v<T> && !in_range) return false;
  const auto stored = static_cast<T>(value);
  std::memcpy(to, &stored, sizeof stored);
  if constexpr (std::is_integral_v<T>) return stored == value;
  else return in_range || std::isinf(stored) == std::isinf(value);
}

template <class T> bool scan_number(std::string_view cell, T& value) {
  if constexpr (std::is_floating_point_v<T>)
    if (scan_short_decimal(cell.data(), cell.size(), value)) return true;
  T parsed{}; // Not `value`, which can stay in a register if its address goes nowhere.
  const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), parsed);
  value = parsed;
  return error == std::errc() && stop == cell.data() + cell.size() && !std::isnan(value);
}

template <class T> std::size_t scan_numbers(CellCursor& cursor, std::size_t most, std::byte* to) {
  CellCursor at = cursor; // A copy, which writing the numbers cannot change.
  const std::size_t first = at.index();
  if constexpr (!std::is_same_v<T, bool>) {
    for (std::byte* const end = to + most * sizeof(T); to != end; to += sizeof(T)) {
      const std::string_view cell = at.peek();
      T value;
      if (const int small = small_integer(cell); small >= 0) [[likely]]
        value = static_cast<T>(small);
      else if (!scan_number(cell, value)) break;
      at.take();
      std::memcpy(to, &value, sizeof value);
    }
  }
  cursor = at;
  return at.index() - first;
}

template <class T>
constexpr Conversions conversions_of{number_type<T>, load_number<T>, store_number<T>, scan_numbers<T>};

} // namespace

Conversions find_conversions(NumberType type) {
  for (const Conversions& known :
       {conversions_of<double>, conversions_of<float>, Conversions{{'f', 2}, load_half}, conversions_of<bool>,
        conversions_of<std::int8_t>, conversions_of<std::int16_t>, conversions_of<std::int32_t>,
        conversions_of<std::int64_t>, conversions_of<std::uint8_t>, conversions_of<std::uint16_t>,
        conversions_of<std::uint32_t>, conversions_of<std::uint64_t>})
    if (known.type == type) return known;
  return {type};
}

std::string NumberType::name() const {
  if (kind == 'b') return "bool";
  return (kind == 'f' ? "float" : kind == 'i' ? "int" : "uint") + std::to_string(8 * size);
}

} // namespace shardgrad::detail
