#include "number.h"

#include <bit>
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

struct Conversions {
  NumberType type;
  NumberLoad load;
  NumberStore store;
};

template <class T> constexpr Conversions conversions_of{number_type<T>, load_number<T>, store_number<T>};

Conversions find_conversions(NumberType type) {
  for (const Conversions& known :
       {conversions_of<double>, conversions_of<float>, Conversions{{'f', 2}, load_half, nullptr}, conversions_of<bool>,
        conversions_of<std::int8_t>, conversions_of<std::int16_t>, conversions_of<std::int32_t>,
        conversions_of<std::int64_t>, conversions_of<std::uint8_t>, conversions_of<std::uint16_t>,
        conversions_of<std::uint32_t>, conversions_of<std::uint64_t>})
    if (known.type == type) return known;
  return {type, nullptr, nullptr};
}

} // namespace

std::string NumberType::name() const {
  if (kind == 'b') return "bool";
  return (kind == 'f' ? "float" : kind == 'i' ? "int" : "uint") + std::to_string(8 * size);
}

NumberLoad number_load(NumberType type) { return find_conversions(type).load; }
NumberStore number_store(NumberType type) { return find_conversions(type).store; }

} // namespace shardgrad::detail
