// Reads the commonest numbers, such as -12.345, faster than std::from_chars and to the same bits: where the digits as
// an integer and the power of ten are both exact, one division rounds correctly.
#pragma once

#include "cell_cursor.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

namespace shardgrad::detail {

struct Decimal {
  std::uint64_t digits;
  /// How many of them follow the point.
  int decimals;
  /// False if the cell has another form.
  bool valid = false;
};

/// The number of bits below the lowest zero byte, or 64.
inline int bits_before_zero(std::uint64_t word) {
  return std::countr_zero((word - in_each_byte(1)) & ~word & in_each_byte(0x80)) & ~7;
}

/// Whether each byte is from 0 to 9.
inline bool only_digits(std::uint64_t word) {
  return (((word + in_each_byte(0x80 - 10)) | word) & in_each_byte(0x80)) == 0;
}

/// Takes up to 7 characters, each XORed with '0', all at once and without a branch that depends on their number.
inline Decimal decimal_in_word(std::uint64_t digits, int characters) {
  const int point = bits_before_zero(digits ^ in_each_byte('.' ^ '0'));
  const bool has_point = point != 64;
  const std::uint64_t up_to_point = (std::uint64_t{256} << point % 64) * has_point - has_point;
  digits = (digits & ~up_to_point) | (digits << 8 & up_to_point);
  if (!only_digits(digits) || characters == int{has_point}) return {};

  // Neighbours merge into numbers of 2, 4 and then 8 digits.
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  digits = (digits * 10000 + (digits >> 32)) & 0xffffffff;
  return {digits, (7 - point / 8) * has_point, true};
}

inline Decimal decimal_by_digits(const char* text) {
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* const first = text;
    for (; *text >= '0' && *text <= '9'; ++text) digits = 10 * digits + (*text - '0');
    return text - first;
  };
  const auto whole = take_digits();
  text += *text == '.';
  const auto decimals = take_digits();
  if (*text != 0 || whole == 0 || whole + decimals > std::numeric_limits<std::uint64_t>::digits10) return {};
  return {digits, static_cast<int>(decimals), true};
}

/// The value of a cell of one or two digits, or -1. Pixels, counts and codes fill whole files with these.
inline int small_integer(std::string_view cell) {
  const std::size_t more = cell.size() - 1;
  if (more > 1) return -1;
  const unsigned first = cell.front() - '0', last = cell.back() - '0';
  return first > 9 || last > 9 ? -1 : static_cast<int>(10 * first * more + last);
}

/// False if std::from_chars must decide. The cell comes from a CellCursor.
template <class T> bool scan_short_decimal(const char* cell, std::size_t size, T& value) {
  static constexpr T powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  constexpr int most_decimals = sizeof(T) == sizeof(float) ? 10 : 18;
  constexpr std::size_t longest = 18; // Most cells that are longer have too many digits.
  if (size == 0 || size > longest) return false;
  std::uint64_t word;
  std::memcpy(&word, cell, sizeof word);
  const bool negative = (word & 0xff) == '-';
  // The cell moves to the top of the word and loses its sign, which leaves zeros as its leading digits.
  const std::uint64_t digits = word ^ in_each_byte('0') ^ negative * ('-' ^ '0');
  const Decimal decimal = size < sizeof word
                              ? decimal_in_word(digits << (64 - 8 * size), static_cast<int>(size) - negative)
                              : decimal_by_digits(cell + negative);
  if (decimal.digits >> std::numeric_limits<T>::digits != 0 || decimal.decimals > most_decimals) return false;
  value = static_cast<T>(static_cast<std::int64_t>(decimal.digits)) / powers[decimal.decimals] * (1 - 2 * negative);
  return decimal.valid;
}

} // namespace shardgrad::detail
