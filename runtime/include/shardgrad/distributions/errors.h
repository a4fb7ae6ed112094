// The distributions' exceptions. These functions stay native calls, so a check adds one line to generated code.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {

[[noreturn]] inline void throw_outside_domain(const char* owner, const char* name, double value, const char* domain) {
  char number[32];
  std::snprintf(number, sizeof number, "%.12g", value);
  throw std::domain_error(std::string(owner) + ": " + name + " is " + number + ", but must be " + domain);
}

[[noreturn]] inline void throw_wrong_shape(const char* owner, const char* rule) {
  throw std::invalid_argument(std::string(owner) + ": " + rule);
}

} // namespace shardgrad::detail
