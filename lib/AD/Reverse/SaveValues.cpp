#include "AD/Reverse/SaveValues.h"

#include "AD/Reverse/MinCut.h"
#include "Analysis/Sums.h"
#include "IR/Clone.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>

namespace sgc {
namespace {

constexpr std::size_t mostInOnePush = 16;

// Saving a byte costs as much as one op on reals. A snapshot takes a loop of its own, unless it serves many reads.
constexpr std::int64_t perByte = 4, perOp = 4, perQuotient = 16, perCopiedByte = 5, perReusedValue = 2;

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
    if (op->is<Div>() && op->result()->type.isReal()) return recomputesQuotients;
    if (op->result()->type.isReal()) return isInLoop(op->parent) && !op->is<Math, Special>();
    return llvm::none_of(op->operands, [](const Value* operand) { return operand->type.isReal(); });
  }

  // As the innermost loop of a nest does, unless it is part of an element, whose tape stays in the cache. Its
  // iterations overlap, so even a division then costs less than the traffic.
  bool savesToMemory() const {
    const For* loop = forward->parent ? forward->parent->as<For>() : nullptr;
    const Stage* stage = enclosingStage(forward);
    return loop && isInLoop(loop->parent) && (!stage || stage->schedule == Schedule::blocks) &&
           !loop->count()->isConstant() &&
           llvm::all_of(llvm::seq(loop->carriedCount()), [&](unsigned k) { return isOnlyAddedTo(loop, k); }) &&
           llvm::all_of(forward->ops, [](const Op* op) { return op->blocks.empty(); });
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
    Polynomial distance;
  };

  Node addNode(std::int64_t costToSave, std::int64_t costToCompute) {
    const Node node{graph.addNode(), graph.addNode()};
    graph.addEdge(node.in, node.out, costToSave);
    graph.addEdge(MinCut::source, node.in, costToCompute);
    return node;
  }
  bool isCut(Node node) const { return !graph.isOnSinkSide(node.in) && graph.isOnSinkSide(node.out); }

  // One copy of a whole array serves the reads of several rows. Otherwise each row is best copied as it is read.
  void findWholeSnapshots() {
    std::vector<std::pair<const Op*, Snapshot>> all;
    for (Op* op : forward->ops)
      if (const auto whole = op->is<Load>() ? snapshots.wholeOf(op->as<Load>()) : std::nullopt)
        all.emplace_back(op, *whole);
    for (const auto& [load, snapshot] : all)
      for (const auto& [other, beside] : all) {
        const auto distance = snapshot.distanceTo(beside);
        if (distance && std::abs(distance->constant().value_or(INT64_MAX)) > farthestNeighbour)
          wholeSnapshots.try_emplace(load, snapshot);
      }
  }

  std::optional<Member> joinSnapshot(Op* op) {
    if (!op->is<Load>()) return std::nullopt;
    const auto snapshot = wholeSnapshots.contains(op) ? wholeSnapshots.at(op) : snapshots.of(op->as<Load>());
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
    const std::int64_t costToCompute = inputs.empty() ? MinCut::unlimited
                                       : canCompute && value->type.isReal()
                                           ? (value->definedBy<Div>() ? perQuotient : perOp)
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
    findWholeSnapshots();
    for (Value* value : values) addToGraph(value);
    graph.solve();

    for (Value* value : values) {
      if (!nodes.contains(value)) continue;
      if (isCut(nodes[value])) saved.push_back(value);
      if (!members.contains(value) || !graph.isOnSinkSide(nodes[value].in)) continue;
      members[value].group->snapshot.neighbours.push_back(members[value].distance);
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
  llvm::DenseMap<const Op*, Snapshot> wholeSnapshots;
  std::deque<Group> groups;
  llvm::DenseMap<const Value*, Member> members; // of the loads that a snapshot could serve
  Values saved;
  const bool recomputesQuotients = savesToMemory();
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
