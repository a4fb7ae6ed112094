#include "npy_header.h"

#include "number.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>
#include <vector>

namespace shardgrad::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::uint32_t longest_npy_header = 65535;

// Reads a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }.
class NpyDictionary {
public:
  NpyDictionary(const std::string& path, std::string_view text) : path_(path), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> seen;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      if (!seen.insert(key).second) throw malformed("each key once");
      expect(":");
      if (key == "descr") parse_type(header);
      else if (key == "fortran_order") header.column_major = boolean();
      else if (key == "shape") parse_shape(header);
      else throw malformed("only descr, fortran_order and shape");
      if (!accept(",") && !rest_.starts_with('}')) throw malformed(", or }");
    }
    if (seen.size() != 3) throw malformed("descr, fortran_order and shape");
    skip_spaces();
    if (!rest_.empty()) throw malformed("nothing after }");
    return header;
  }

private:
  std::runtime_error malformed(std::string_view expected) const {
    return file_error(path_, "the .npy header is malformed: expected " + std::string(expected));
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw malformed(token);
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t size = rest_.find(quote);
    if (quote == '\0' || size == rest_.npos) throw malformed("a string");
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    throw malformed("True or False");
  }

  std::uint64_t length() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) throw malformed("a length from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.data());
    accept("L"); // Python 2 wrote this after long integers.
    return value;
  }

  void parse_type(NpyHeader& header) {
    if (accept("[")) throw file_error(path_, "holds records, not plain numbers");
    const std::string_view code = string();
    if (code.size() == 3 && std::string_view("<>|=").find(code[0]) != code.npos) {
      header.big_endian = code[0] == '>';
      header.type = {code[1], static_cast<std::size_t>(code[2] - '0')};
    }
    if (!find_conversions(header.type).load)
      throw file_error(path_, "holds the type " + excerpt(code) + ", not floats, integers or bools of up to 64 bits");
  }

  void parse_shape(NpyHeader& header) {
    std::vector<std::uint64_t> shape;
    expect("(");
    while (!accept(")")) {
      shape.push_back(length());
      if (!accept(",") && !rest_.starts_with(')')) throw malformed(", or )");
    }
    if (shape.empty() || shape.size() > 2)
      throw file_error(path_, "has " + std::to_string(shape.size()) + " dimensions, not 1 or 2");
    header.rows = shape[0];
    if (shape.size() == 2) header.cols = shape[1];
  }

  const std::string& path_;
  std::string_view rest_;
};

void check_npy_size(const File& file, const NpyHeader& header) {
  std::uint64_t count = 0, bytes = 0;
  const bool overflows = __builtin_mul_overflow(header.rows, header.cols, &count) ||
                         __builtin_mul_overflow(count, header.type.size, &bytes);
  const std::uint64_t present = file.size() - header.offset;
  if (!overflows && bytes == present) return;
  throw file_error(file.path(), std::string(overflows || bytes > present ? "is truncated" : "is too long") +
                                    ": the header promises " + std::to_string(header.rows) + " x " +
                                    std::to_string(header.cols) + " " + header.type.name() + ", but " +
                                    std::to_string(present) + " bytes follow it");
}

} // namespace

NpyHeader read_npy_header(const File& file) {
  if (file.read(0, std::min<std::uint64_t>(file.size(), npy_magic.size())) != npy_magic)
    throw file_error(file.path(), "is not a .npy file");
  std::uint8_t version[2];
  file.read(npy_magic.size(), version, sizeof version);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    throw file_error(file.path(), "has .npy format version " + std::to_string(version[0]) + "." +
                                      std::to_string(version[1]) + ", not 1.0, 2.0 or 3.0");

  const std::size_t length_offset = npy_magic.size() + sizeof version;
  const std::size_t length_size = version[0] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  file.read(length_offset, &length, length_size);
  if (length > longest_npy_header)
    throw file_error(file.path(), "the .npy header claims to be " + std::to_string(length) + " bytes long");

  const std::string text = file.read(length_offset + length_size, length);
  NpyHeader header = NpyDictionary(file.path(), text).parse();
  header.offset = length_offset + length_size + length;
  check_npy_size(file, header);
  return header;
}

std::string format_npy_header(NumberType type, std::uint64_t rows, std::optional<std::uint64_t> cols) {
  std::string text = std::string("{'descr': '") + (type.size == 1 ? '|' : '<') + type.kind + std::to_string(type.size) +
                     "', 'fortran_order': False, 'shape': (" + std::to_string(rows) + (cols ? ", " : ",") +
                     (cols ? std::to_string(*cols) : "") + "), }";
  // NumPy pads to a multiple of 64 bytes, and two lengths always fit in 128.
  constexpr char padded_size = 128 - 10;
  text.resize(padded_size - 1, ' ');
  return std::string(npy_magic) + std::string{1, 0, padded_size, 0} + text + '\n';
}

} // namespace shardgrad::detail
