#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace sgc {

// A graph with capacities on its edges, to be cut between its source and its sink at the least cost.
class MinCut {
public:
  using Node = unsigned;
  static constexpr Node source = 0, sink = 1;
  static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max() / 2;

  Node addNode();
  void addEdge(Node from, Node to, std::int64_t capacity = unlimited);
  // Of the cheapest cuts, it finds the nearest to the sink. One must be finite.
  void solve();
  bool isOnSinkSide(Node node) const { return distances[node] >= 0; }

private:
  struct Edge {
    Node to;
    std::int64_t room;
  };

  void findDistances();
  std::int64_t push(Node node, std::int64_t most);

  std::vector<Edge> edges; // each beside its opposite
  std::vector<std::vector<unsigned>> leaving{2};
  std::vector<int> distances; // to the sink, along edges that have room
  std::vector<std::size_t> tried;
};

} // namespace sgc
