#include "support/environment.h"

#include <charconv>
#include <cstdlib>
#include <cstring>

namespace shardgrad::detail {

std::size_t count_from_environment(const char* name) {
  std::size_t count = 0;
  if (const char* const text = std::getenv(name)) std::from_chars(text, text + std::strlen(text), count);
  return count;
}

} // namespace shardgrad::detail
