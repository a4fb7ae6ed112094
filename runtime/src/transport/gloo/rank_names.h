#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace shardgrad::detail {

/// Such as "ranks 2, 3 and 5". A long list is cut short.
inline std::string name_ranks(const std::vector<int>& ranks) {
  const std::size_t shown = std::min<std::size_t>(ranks.size(), 8);
  std::string text = ranks.size() == 1 ? "rank" : "ranks";
  for (std::size_t i = 0; i < shown; ++i)
    text.append(i == 0 ? " " : i + 1 == ranks.size() ? " and " : ", ").append(std::to_string(ranks[i]));
  return shown == ranks.size() ? text : text + " and " + std::to_string(ranks.size() - shown) + " more";
}

} // namespace shardgrad::detail
