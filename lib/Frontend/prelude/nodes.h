// How std::map, std::set and std::list link their nodes, which the library has only in compiled form, and how a
// std::shared_ptr lets go. Native code may go on to use the same objects, so all keeps the library's invariants.
#pragma once

#include "intrinsics.h"

namespace shardgrad::prelude {

// A red-black tree. Its header is red, and has the root as its parent and the two ends as its children.
namespace tree {

// As a variable and not a template argument, it spares each insertion a mirror image of its code.
using Side = bool;
constexpr Side left = false, right = true;

template <class Node> auto& child(Side side, Node* node) { return side == right ? node->_M_right : node->_M_left; }
template <class Node> auto& other_child(Side side, Node* node) { return tree::child(!side, node); }

template <class Node> bool is_red(const Node* node) { return node && !static_cast<bool>(node->_M_color); }
template <class Node> void set_black(Node* node, bool black) {
  node->_M_color = static_cast<decltype(node->_M_color)>(black);
}

template <class Node> Node* outermost(Side side, Node* node) {
  while (tree::child(side, node)) node = tree::child(side, node);
  return node;
}

template <class Node> Node* neighbour(Side side, Node* node) {
  if (tree::child(side, node)) return tree::outermost<Node>(!side, tree::child(side, node));
  Node* above = node->_M_parent;
  for (; node == tree::child(side, above); above = above->_M_parent) node = above;
  // From a root that is the last node, the climb passes the header.
  return side == right && node->_M_right == above ? node : above;
}

template <class Node> void replace(Node* old, Node* with, Node& header) {
  Node* const above = old->_M_parent;
  if (above == &header) header._M_parent = with;
  else if (above->_M_left == old) above->_M_left = with;
  else above->_M_right = with;
  if (with) with->_M_parent = above;
}

template <class Node> void attach(Side side, Node* node, Node* below) {
  tree::child(side, node) = below;
  if (below) below->_M_parent = node;
}

// Moves the node down to that side.
template <class Node> void rotate(Side side, Node* node, Node& header) {
  Node* const rising = tree::other_child(side, node);
  tree::attach(!side, node, tree::child(side, rising));
  tree::replace(node, rising, header);
  tree::attach(side, rising, node);
}

// The node and its parent, which is on that side, are both red. Returns the next node to look at.
template <class Node> Node* mend_double_red(Side side, Node* node, Node& header) {
  Node *const grandparent = node->_M_parent->_M_parent, *const uncle = tree::other_child(side, grandparent);
  tree::set_black(grandparent, false);
  if (tree::is_red(uncle)) {
    tree::set_black(uncle, true), tree::set_black(node->_M_parent, true);
    return grandparent;
  }
  if (node == tree::other_child(side, node->_M_parent)) tree::rotate(side, node->_M_parent, header);
  tree::set_black(tree::child(side, grandparent), true);
  tree::rotate(!side, grandparent, header);
  return header._M_parent;
}

// That side of `above` is one black node short. Returns the node that is short now, or the root.
template <class Node> Node* mend_shortage(Side side, Node* above, Node& header) {
  if (tree::is_red(tree::other_child(side, above))) {
    tree::set_black(tree::other_child(side, above), true), tree::set_black(above, false);
    tree::rotate(side, above, header);
  }
  Node* sibling = tree::other_child(side, above);
  if (!tree::is_red(sibling->_M_left) && !tree::is_red(sibling->_M_right))
    return tree::set_black(sibling, false), above;
  if (!tree::is_red(tree::other_child(side, sibling))) {
    tree::rotate(!side, sibling, header);
    sibling = tree::other_child(side, above);
  }
  sibling->_M_color = above->_M_color;
  tree::set_black(above, true), tree::set_black(tree::other_child(side, sibling), true);
  tree::rotate(side, above, header);
  return header._M_parent;
}

} // namespace tree

namespace algorithm {

template <class Node> Node* rb_tree_increment(Node* node) { return tree::neighbour(tree::right, node); }

template <class Node> Node* rb_tree_decrement(Node* node) {
  const bool is_header = tree::is_red(node) && node->_M_parent->_M_parent == node;
  return is_header ? node->_M_right : tree::neighbour(tree::left, node);
}

template <class Node> void rb_tree_insert_and_rebalance(bool on_left, Node* node, Node* above, Node& header) {
  node->_M_parent = above;
  node->_M_left = node->_M_right = nullptr;
  tree::set_black(node, false);
  if (above == &header) {
    header._M_parent = header._M_left = header._M_right = node;
  } else if (on_left) {
    above->_M_left = node;
    if (above == header._M_left) header._M_left = node;
  } else {
    above->_M_right = node;
    if (above == header._M_right) header._M_right = node;
  }
  while (node != header._M_parent && tree::is_red(node->_M_parent))
    node = tree::mend_double_red(node->_M_parent != node->_M_parent->_M_parent->_M_left, node, header);
  tree::set_black(header._M_parent, true);
}

template <class Node> Node* rb_tree_rebalance_for_erase(Node* node, Node& header) {
  // One with two children gives its place to the next node, so that the gap is where that was.
  Node* const moved = node->_M_left && node->_M_right ? tree::outermost(tree::left, node->_M_right) : node;
  Node *gap = moved->_M_left ? moved->_M_left : moved->_M_right,
       *above = moved->_M_parent == node ? moved : moved->_M_parent;
  const bool is_short = !tree::is_red(moved);
  tree::replace(moved, gap, header);
  if (moved != node) {
    tree::attach(tree::left, moved, node->_M_left), tree::attach(tree::right, moved, node->_M_right);
    tree::replace(node, moved, header);
    moved->_M_color = node->_M_color;
  }
  for (; is_short && gap != header._M_parent && !tree::is_red(gap); above = gap->_M_parent)
    gap = tree::mend_shortage(gap != above->_M_left, above, header);
  if (is_short && gap) tree::set_black(gap, true);
  Node* const root = header._M_parent;
  if (header._M_left == node) header._M_left = root ? tree::outermost(tree::left, root) : &header;
  if (header._M_right == node) header._M_right = root ? tree::outermost(tree::right, root) : &header;
  return node;
}

} // namespace algorithm

// A ring that goes through the list's header.
namespace list_node_base {

template <class Node> void join(Node* first, Node* second) { first->_M_next = second, second->_M_prev = first; }

template <class Node> void hook(Node* node, Node* position) {
  list_node_base::join(position->_M_prev, node), list_node_base::join(node, position);
}
template <class Node> void unhook(Node* node) { list_node_base::join(node->_M_prev, node->_M_next); }

template <class Node> void transfer(Node* position, Node* first, Node* end) {
  if (position == end || first == end) return;
  Node* const last = end->_M_prev;
  list_node_base::join(first->_M_prev, end);
  list_node_base::join(position->_M_prev, first), list_node_base::join(last, position);
}

template <class Node> void reverse(Node* header) {
  Node* node = header;
  do node = node->_M_prev = std::exchange(node->_M_next, node->_M_prev);
  while (node != header);
}

template <class Node> void swap(Node& a, Node& b) {
  Node *const first_of_a = a._M_next, *const first_of_b = b._M_next;
  list_node_base::transfer(&b, a._M_next, &a);
  if (first_of_b != &b) list_node_base::transfer(&a, first_of_b, first_of_a == &a ? &b : first_of_a);
}

} // namespace list_node_base

#ifdef _GLIBCXX_ATOMICITY_H
namespace sp_counted_base {

struct Counts {
  void* table;
  int owners, observers;
};

// The library's own reads both counts as one number, and has the destruction twice.
template <class Block> void release(Block* block) {
  Counts* const counts = intrinsic::view_as<Counts>(block);
  if (__gnu_cxx::__exchange_and_add_dispatch(&counts->owners, -1) != 1) return;
  block->_M_dispose();
  if (__gnu_cxx::__exchange_and_add_dispatch(&counts->observers, -1) == 1) block->_M_destroy();
}

} // namespace sp_counted_base
#endif

} // namespace shardgrad::prelude
