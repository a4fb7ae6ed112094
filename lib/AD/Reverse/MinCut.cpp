// Dinic's algorithm.
#include "AD/Reverse/MinCut.h"

#include <algorithm>

namespace sgc {

MinCut::Node MinCut::addNode() {
  leaving.emplace_back();
  return leaving.size() - 1;
}

void MinCut::addEdge(Node from, Node to, std::int64_t capacity) {
  leaving[from].push_back(edges.size());
  edges.push_back({to, capacity});
  leaving[to].push_back(edges.size());
  edges.push_back({from, 0});
}

void MinCut::findDistances() {
  distances.assign(leaving.size(), -1);
  distances[sink] = 0;
  std::vector<Node> reached{sink};
  for (std::size_t next = 0; next < reached.size(); ++next)
    for (const unsigned edge : leaving[reached[next]]) {
      const Node other = edges[edge].to;
      if (edges[edge ^ 1].room == 0 || distances[other] >= 0) continue;
      distances[other] = distances[reached[next]] + 1;
      reached.push_back(other);
    }
}

std::int64_t MinCut::push(Node node, std::int64_t most) {
  if (node == sink) return most;
  for (std::size_t& k = tried[node]; k < leaving[node].size(); ++k) {
    const unsigned edge = leaving[node][k];
    if (edges[edge].room == 0 || distances[edges[edge].to] != distances[node] - 1) continue;
    if (const std::int64_t flow = push(edges[edge].to, std::min(most, edges[edge].room))) {
      edges[edge].room -= flow;
      edges[edge ^ 1].room += flow;
      return flow;
    }
  }
  return 0;
}

void MinCut::solve() {
  for (findDistances(); isOnSinkSide(source); findDistances()) {
    tried.assign(leaving.size(), 0);
    while (push(source, unlimited) > 0) continue;
  }
}

} // namespace sgc
