#pragma once

#include <shardgrad/exec/fold.h>

#include <cstddef>
#include <vector>

namespace shardgrad::detail {

/// Partial results of numbered chunks, merged as far as the order of merging allows.
///
/// With a fixed tree, leaves 2i and 2i + 1 merge into a node, nodes 2i and 2i + 1 into one a level up, and so on. Who
/// computed which leaf, and when, then has no effect on the result. A run of consecutive leaves leaves at most two
/// nodes on each level. Without a fixed tree, each result merges at once into all that came before it.
class Forest {
public:
  /// Empties the forest, and keeps its buffers for reuse.
  void reset(bool fixed_tree);

  /// An empty buffer, to fill and pass to `add`.
  Bytes take_buffer();
  void add(std::size_t leaf, Bytes value, Merge merge);
  /// Moves in the nodes of a forest that comes after this one.
  void absorb(Forest& later, Merge merge);

  void write(Bytes& out) const;
  /// Adds the nodes that another forest wrote.
  void read(Reader in, Merge merge);

  /// Merges all nodes, which must make up whole runs of leaves, into one. Null if there are none.
  Bytes* collapse(Merge merge);

  std::size_t node_count() const { return nodes_.size(); }
  Bytes& value(std::size_t node) { return nodes_[node].value; }

private:
  /// Covers the leaves [first, first + width).
  struct Node {
    std::size_t first;
    std::size_t width;
    Bytes value;
  };

  void insert(Node node, Merge merge);
  void merge_with_next(std::size_t position, Merge merge);

  bool fixed_tree_ = false;
  std::vector<Node> nodes_;
  std::vector<Bytes> spare_;
};

} // namespace shardgrad::detail
