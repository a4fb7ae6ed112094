#pragma once

#include <string>
#include <type_traits>

namespace shardgrad::detail {

/// A file name given as any string or as a std::filesystem::path, whose header is too slow to include here.
class Path {
public:
  template <class Text>
    requires std::is_constructible_v<std::string, const Text&>
  Path(const Text& text) : text_(text) {}

  const std::string& text() const { return text_; }

private:
  std::string text_;
};

} // namespace shardgrad::detail
