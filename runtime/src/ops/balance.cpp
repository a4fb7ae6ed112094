#include <shardgrad/exec/collectives.h>
#include <shardgrad/ops/balance.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {

double checked_cost(double cost) {
  if (!std::isfinite(cost) || cost < 0)
    throw std::invalid_argument("shardgrad: balance needs finite costs of at least 0, not " + std::to_string(cost));
  return cost;
}

Layout balanced_layout(const Sharded<double>& costs) {
  const auto peers = static_cast<std::size_t>(peer_count());
  std::vector<double> totals(peers);
  totals[peer_index()] = std::accumulate(costs.local().begin(), costs.local().end(), 0.0);
  all_reduce(totals);
  const double total = std::accumulate(totals.begin(), totals.end(), 0.0);
  if (total == 0 || !std::isfinite(total)) return even_layout(costs.size());

  // Laid end to end, the costs are cut into equal shares, and each element goes to the share that holds its middle.
  std::vector<double> counts(peers);
  double before = std::accumulate(totals.begin(), totals.begin() + peer_index(), 0.0);
  for (const double cost : costs.local()) {
    const auto share = static_cast<std::size_t>((before + cost / 2) / total * static_cast<double>(peers));
    counts[std::min(share, peers - 1)] += 1;
    before += cost;
  }
  all_reduce(counts);
  std::vector<std::size_t> starts{0};
  for (const double count : counts) starts.push_back(starts.back() + static_cast<std::size_t>(count));
  return layout_from_starts(std::move(starts));
}

} // namespace shardgrad::detail
