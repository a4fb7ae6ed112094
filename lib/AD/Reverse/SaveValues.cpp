#include "AD/Reverse/SaveValues.h"

#include "AD/Reverse/MinCut.h"
#include "IR/Clone.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>

namespace sgc {
namespace {

constexpr std::size_t mostInOnePush = 16;

// Saving a byte costs as much as one op on reals. A snapshot takes a loop of its own, unless it serves many reads.
constexpr std::int64_t perByte = 4, perOp = 4, perCopiedByte = 5, perReusedValue = 2;

class BlockSaver {
public:
  BlockSaver(Module& module, Block* forward, Block* reverse, const Shadows& shadows, Reloading& reloading,
             const Snapshots& snapshots)
      : b(module, reverse), copies(module), forward(forward), reverse(reverse), shadows(shadows), reloading(reloading),
        snapshots(snapshots) {}

  void run() {
    forEachUse(reverse, [&](Value*& use, Block*) {
      if (use->block() == forward) needed.insert(use);
    });
    decide();
    std::vector<Op*> rest = std::exchange(reverse->ops, {});
    saveAndRestore();
    const auto provide = [&](Value*& use, Block*) { use = materialize(use); };
    for (Op* op : rest) {
      for (Value*& operand : op->operands) operand = materialize(operand);
      for (Block* nested : op->blocks) forEachUse(nested, provide);
      reverse->append(op);
    }
    for (Value*& yield : reverse->yields) yield = materialize(yield);
  }

private:
  // Recomputing a real may round differently, so whatever decides a branch or an address is never rederived from one.
  bool isCheap(const Op* op) const {
    if (op->is<Load>()) {
      const ScalarAccess* load = shadows.original(op->as<Load>());
      return isInLoop(op->parent) && reloading.isUnchanged(load, load->address());
    }
    if (!op->isPure() || op->is<Elements, Varying>()) return false;
    if (op->result()->type.isReal()) return isInLoop(op->parent) && !op->is<Math, Special, Div>();
    return llvm::none_of(op->operands, [](const Value* operand) { return operand->type.isReal(); });
  }

  // A value enters a node if it is recomputed, and leaves it if it is there in the reverse sweep. So it is saved if the
  // cut goes through its node.
  struct Node {
    MinCut::Node in, out;
  };
  struct Group {
    Snapshot snapshot;
    Node node;
  };
  struct Member {
    Group* group;
    std::int64_t distance;
  };

  Node addNode(std::int64_t costToSave, std::int64_t costToCompute) {
    const Node node{graph.addNode(), graph.addNode()};
    graph.addEdge(node.in, node.out, costToSave);
    graph.addEdge(MinCut::source, node.in, costToCompute);
    return node;
  }
  bool isCut(Node node) const { return !graph.isOnSinkSide(node.in) && graph.isOnSinkSide(node.out); }

  std::optional<Member> joinSnapshot(Op* op) {
    const auto snapshot = op->is<Load>() ? snapshots.of(op->as<Load>()) : std::nullopt;
    if (!snapshot) return std::nullopt;
    for (Group& group : groups)
      if (const auto distance = group.snapshot.distanceTo(*snapshot)) return Member{&group, *distance};
    const std::int64_t cost = snapshot->repeats.empty() ? perCopiedByte * snapshot->type.size() : perReusedValue;
    return Member{&groups.emplace_back(*snapshot, addNode(cost, MinCut::unlimited)), 0};
  }

  // What needs nothing saved has no node.
  void addToGraph(Value* value) {
    const std::int64_t costToSave = perByte * value->type.size();
    llvm::SmallVector<Node> inputs;
    const bool canCompute = value->op && isCheap(value->op);
    for (const Value* operand : canCompute ? value->op->operands : Values())
      if (nodes.contains(operand)) inputs.push_back(nodes[operand]);
    if (canCompute && inputs.empty()) return;
    if (const auto member = value->op && !canCompute ? joinSnapshot(value->op) : std::nullopt) {
      members[value] = *member;
      inputs.push_back(member->group->node);
    }
    const std::int64_t costToCompute = inputs.empty()                       ? MinCut::unlimited
                                       : canCompute && value->type.isReal() ? perOp
                                                                            : 1;
    const Node node = nodes[value] = addNode(costToSave, costToCompute);
    for (const Node input : inputs) graph.addEdge(input.out, node.in);
    if (needed.contains(value)) graph.addEdge(node.out, MinCut::sink);
  }

  void decide() {
    const bool hasIndex = forward->parent && forward->parent->is<For, Stage>();
    if (hasIndex) copies.map(forward->arguments[0], reverse->arguments[0]);
    Values values(llvm::drop_begin(forward->arguments, hasIndex ? 1 : 0));
    for (const Op* op : forward->ops) llvm::append_range(values, op->results);
    for (Value* value : values) addToGraph(value);
    graph.solve();

    for (Value* value : values) {
      if (!nodes.contains(value)) continue;
      if (isCut(nodes[value])) saved.push_back(value);
      if (!members.contains(value) || !graph.isOnSinkSide(nodes[value].in)) continue;
      Snapshot& snapshot = members[value].group->snapshot;
      snapshot.before = std::max(snapshot.before, -members[value].distance);
      snapshot.after = std::max(snapshot.after, members[value].distance);
    }
    // Reals first, which keeps them aligned once they are tiles.
    llvm::stable_sort(saved, [](const Value* x, const Value* y) { return x->type.isReal() && !y->type.isReal(); });
    for (Group& group : groups)
      if (isCut(group.node)) group.snapshot.take(b.module);
  }

  void saveAndRestore() {
    llvm::SmallVector<Push*> pushes;
    b.within(forward, [&] {
      b.location = forward->parent ? forward->parent->location : nullptr;
      for (std::size_t first = 0; first < saved.size(); first += mostInOnePush)
        pushes.push_back(
            b.create<Push>(llvm::ArrayRef(saved).slice(first).take_front(mostInOnePush), {}, b.module.freshNumber()));
    });
    for (const Push* push : llvm::reverse(pushes)) {
      b.location = push->location;
      Op* pop = b.create<Pop>({}, {}, push->pair);
      if (forward->parent && forward->parent->is<For>())
        for (const Block* body : {forward, reverse}) body->parent->as<For>()->pairs.push_back(push->pair);
      for (const Value* value : push->operands) copies.map(value, b.module.addResult(pop, value->type, value->name));
    }
  }

  Value* materialize(Value* value) {
    if (value->block() != forward || copies[value] != value) return copies[value];
    if (const auto found = members.find(value); found != members.end()) {
      const auto& [group, distance] = found->second;
      b.location = value->op->location;
      Value* address = group->snapshot.address(b, [&](Value* index) { return copies[index]; }, distance);
      copies.map(value, b.load(address, value->type));
      return copies[value];
    }
    for (Value* operand : value->op->operands) materialize(operand);
    if (const Load* load = value->definedBy<Load>())
      reloading.keep(shadows.original(load), shadows.original(load)->address());
    return copies.clone(value->op, reverse)->result();
  }

  Builder b;
  Cloner copies;
  Block *forward, *reverse;
  const Shadows& shadows;
  Reloading& reloading;
  const Snapshots& snapshots;
  llvm::DenseSet<const Value*> needed;
  MinCut graph;
  llvm::DenseMap<const Value*, Node> nodes;
  std::deque<Group> groups;
  llvm::DenseMap<const Value*, Member> members; // of the loads that a snapshot could serve
  Values saved;
};

} // namespace

void saveForwardValues(Module& module, Block* block, const ForwardBlocks& forwardBlocks, const Shadows& shadows,
                       Reloading& reloading, const Snapshots& snapshots) {
  // Inner blocks first: what they recompute needs more of the outer ones.
  for (const Op* op : std::vector(block->ops))
    for (Block* nested : op->blocks) saveForwardValues(module, nested, forwardBlocks, shadows, reloading, snapshots);
  if (Block* forward = forwardBlocks.lookup(block))
    BlockSaver(module, forward, block, shadows, reloading, snapshots).run();
}

} // namespace sgc
