#include "picture.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <new>
#include <system_error>

namespace {

std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

const Bytef* bytes_of(const std::string& text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::string chunk(const std::string& type, const std::string& data) {
  const std::string checked = type + data;
  return big_endian(data.size()) + checked + big_endian(crc32_z(0, bytes_of(checked), checked.size()));
}

std::string encode_png(std::size_t width, std::size_t height, const std::string& lines) {
  uLongf size = compressBound(lines.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(lines), lines.size()) != Z_OK)
    throw std::bad_alloc();
  packed.resize(size);
  const std::string rgb_of_8_bits{8, 2, 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", big_endian(width) + big_endian(height) + rgb_of_8_bits) +
         chunk("IDAT", packed) + chunk("IEND", "");
}

/// From blue at -1, through white, to red at 1.
std::string colour_of(double level) {
  constexpr std::array blue{33, 102, 172}, red{178, 24, 43};
  std::string colour;
  for (const int full : level < 0 ? blue : red)
    colour += static_cast<char>(std::lround(255 + std::min(std::abs(level), 1.0) * (full - 255)));
  return colour;
}

} // namespace

void write_picture(const std::string& path, const std::vector<double>& left, const std::vector<double>& right,
                   std::size_t side, double range) {
  constexpr std::size_t divider = 2;
  const std::size_t zoom = std::max<std::size_t>(384 / side, 1), height = side * zoom;
  std::string lines;
  for (std::size_t y = 0; y < height; ++y) {
    const auto draw = [&](const std::vector<double>& speeds) {
      for (std::size_t x = 0; x < height; ++x) lines += colour_of((speeds[y / zoom * side + x / zoom] - 1) / range);
    };
    lines += '\0'; // Each line starts with its filter, and this one is none.
    draw(left);
    lines.append(3 * divider, '\0');
    draw(right);
  }
  std::ofstream file(path, std::ios::binary);
  file << encode_png(2 * height + divider, height, lines) << std::flush;
  if (!file) throw std::system_error(errno, std::generic_category(), path + ": cannot write");
}
