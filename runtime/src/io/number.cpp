#include "number.h"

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

// Up to 15 digits and a power of ten are both exact doubles, so one division rounds as std::from_chars would, and is
// faster. The text ends in a zero byte.
const char* scan_short_decimal(const char* text, double& value) {
  static constexpr double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* const first = text;
    for (; *text >= '0' && *text <= '9'; ++text) digits = 10 * digits + (*text - '0');
    return text - first;
  };
  const bool negative = *text == '-';
  text += negative;
  const auto whole = take_digits();
  text += *text == '.';
  const auto fraction = take_digits();
  if (*text != 0 || whole == 0 || whole + fraction > 15) return nullptr;
  value = static_cast<double>(static_cast<std::int64_t>(digits)) / powers[fraction] * (1 - 2 * negative);
  return text;
}

template <class T> const char* scan_number(const char* begin, const char* end, void* to) {
  if constexpr (std::is_same_v<T, bool>) {
    return nullptr;
  } else {
    if constexpr (std::is_same_v<T, double>)
      if (const char* stop = scan_short_decimal(begin, *static_cast<double*>(to))) return stop;
    T value{};
    const auto [stop, error] = std::from_chars(begin, end, value);
    std::memcpy(to, &value, sizeof value);
    return error == std::errc() && !std::isnan(value) ? stop : nullptr;
  }
}

struct Conversions {
  NumberType type;
  NumberLoad load = nullptr;
  NumberStore store = nullptr;
  NumberScan scan = nullptr;
};

template <class T>
constexpr Conversions conversions_of{number_type<T>, load_number<T>, store_number<T>, scan_number<T>};

Conversions find_conversions(NumberType type) {
  for (const Conversions& known :
       {conversions_of<double>, conversions_of<float>, Conversions{{'f', 2}, load_half}, conversions_of<bool>,
        conversions_of<std::int8_t>, conversions_of<std::int16_t>, conversions_of<std::int32_t>,
        conversions_of<std::int64_t>, conversions_of<std::uint8_t>, conversions_of<std::uint16_t>,
        conversions_of<std::uint32_t>, conversions_of<std::uint64_t>})
    if (known.type == type) return known;
  return {type};
}

} // namespace

std::string NumberType::name() const {
  if (kind == 'b') return "bool";
  return (kind == 'f' ? "float" : kind == 'i' ? "int" : "uint") + std::to_string(8 * size);
}

NumberLoad number_load(NumberType type) { return find_conversions(type).load; }
NumberStore number_store(NumberType type) { return find_conversions(type).store; }
NumberScan number_scan(NumberType type) { return find_conversions(type).scan; }

} // namespace shardgrad::detail
