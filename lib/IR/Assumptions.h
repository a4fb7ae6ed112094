// What the tool took for granted about the compiler and its flags. Generated code checks each.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sgc {

struct Assumption {
  enum Kind : std::uint8_t {
    Condition, // `text` holds in an #if
    Value,     // `macro` equals the constant expression `text`
    Expansion, // `macro`, with any parameters, expands as `text` does
    Layout,    // the constant expression `text` holds, and may name private members
  };
  // Where it can be checked.
  enum Place : std::uint8_t {
    BeforeSource, // the user's files go on to change the macros
    AfterSource,
    AfterHeader, // so it is checked in each file that includes the generated header
  };

  Kind kind;
  Place place;
  std::string text;
  std::string subject; // for the error: "the layout of 'Point'"
  std::string macro = {};
};

using Assumptions = std::vector<Assumption>;

// The macros that are defined at the end of the source, outside system headers, in alphabetical order.
struct MacroNames {
  std::vector<std::string> users;  // with a replacement, in the user's own files
  std::vector<std::string> others; // empty ones, and those of libraries and flags
};

} // namespace sgc
