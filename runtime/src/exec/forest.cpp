#include "exec/forest.h"

#include <algorithm>

namespace shardgrad::detail {

void Forest::reset(bool fixed_tree) {
  fixed_tree_ = fixed_tree;
  for (Node& node : nodes_) spare_.push_back(std::move(node.value));
  nodes_.clear();
}

Bytes Forest::take_buffer() {
  if (spare_.empty()) return {};
  Bytes buffer = std::move(spare_.back());
  spare_.pop_back();
  buffer.clear();
  return buffer;
}

void Forest::add(std::size_t leaf, Bytes value, Merge merge) { insert({leaf, 1, std::move(value)}, merge); }

void Forest::merge_with_next(std::size_t position, Merge merge) {
  Node& next = nodes_[position + 1];
  merge(nodes_[position].value, next.value);
  nodes_[position].width += next.width;
  spare_.push_back(std::move(next.value));
  nodes_.erase(nodes_.begin() + static_cast<std::ptrdiff_t>(position) + 1);
}

void Forest::insert(Node node, Merge merge) {
  if (!fixed_tree_) {
    nodes_.push_back(std::move(node));
    if (nodes_.size() == 2) merge_with_next(0, merge);
    return;
  }
  const auto place =
      std::partition_point(nodes_.begin(), nodes_.end(), [&](const Node& other) { return other.first < node.first; });
  auto position = static_cast<std::size_t>(place - nodes_.begin());
  nodes_.insert(place, std::move(node));

  const auto siblings = [&](std::size_t left) {
    const Node &a = nodes_[left], &b = nodes_[left + 1];
    return a.width == b.width && (a.first ^ a.width) == b.first;
  };
  while (true) {
    if (position > 0 && siblings(position - 1)) --position;
    else if (position + 1 == nodes_.size() || !siblings(position)) return;
    merge_with_next(position, merge);
  }
}

void Forest::absorb(Forest& later, Merge merge) {
  for (Node& node : later.nodes_) {
    insert(std::move(node), merge);
    // One buffer goes back for each that came, or this forest would hoard them while the other allocates.
    later.spare_.push_back(take_buffer());
  }
  later.nodes_.clear();
}

void Forest::write(Bytes& out) const {
  for (const Node& node : nodes_) {
    encode(out, std::array{node.first, node.width, node.value.size()});
    out.append(node.value.data(), node.value.size());
  }
}

void Forest::read(Reader in, Merge merge) {
  while (!in.done()) {
    const auto [first, width, size] = decoded<std::array<std::size_t, 3>>(in);
    Bytes value = take_buffer();
    value.append(in.take(size).data(), size);
    insert({first, width, std::move(value)}, merge);
  }
}

Bytes* Forest::collapse(Merge merge) {
  while (nodes_.size() > 1) merge_with_next(nodes_.size() - 2, merge);
  return nodes_.empty() ? nullptr : &nodes_.front().value;
}

} // namespace shardgrad::detail
