#include "Analysis/Footprint.h"

#include "Analysis/Constraints.h"

namespace sgc {
namespace {

using Atom = Polynomial::Atom;

// Atoms that no op defines.
Value rowIndex{.type = Scalar::U64}, columnIndex{.type = Scalar::U64};

bool isIndexOfMatrix(const Value* value) { return value == &rowIndex || value == &columnIndex; }

// The second access sees values of its own for all that is within `apart`.
bool mayMeet(const Footprint& first, const Footprint& second, const Op* apart, Constraints known) {
  if (first.root != second.root || isInside(first.root, apart) || first.size != second.size ||
      first.row.has_value() != second.row.has_value())
    return true;
  const auto later = [&](const Polynomial& x) {
    return x.substituted([&](Atom atom) {
      return Polynomial(Atom{atom.value, isInside(atom.value, apart) || isIndexOfMatrix(atom.value)});
    });
  };
  const auto distance = (later(second.offset) - first.offset).exactQuotient(first.size);
  if (!distance) return true;

  llvm::SmallVector<Polynomial> strides;
  const auto noteAxis = [&](const Polynomial& index, const Polynomial& bound) {
    known.requireAtLeast(index, 0).requireAtLeast(bound, index + 1);
    const auto stride = distance->factorOf(index.terms()[0].atoms[0]);
    if (stride && !stride->terms().empty())
      strides.push_back(stride->terms()[0].coefficient < 0 ? 0 - *stride : *stride);
  };
  for (const Footprint::Axis& axis : first.axes) noteAxis(Atom{axis.index}, axis.bound());
  for (const Footprint::Axis& axis : second.axes) noteAxis(later(Atom{axis.index}), later(axis.bound()));
  if (first.row && second.row) {
    known.requireAtLeast(*first.row, later(*second.row));
    known.requireAtLeast(later(*second.row), *first.row);
  }
  return known.mayBeZero(*distance, strides);
}

const Op* ancestorIn(const Block* block, const Op* op) {
  while (op && op->parent != block) op = op->parent->parent;
  return op;
}

} // namespace

Polynomial Footprint::Axis::bound() const {
  Value* most = resolved(count);
  for (const Select* choice = nullptr; (choice = most->definedBy<Select>()) && choice->ifFalse()->integer() == 0;)
    most = resolved(choice->ifTrue());
  return Polynomial::of(most);
}

Footprint::Footprint(const Op* op, const Access& access)
    : op(op), root(rootOf(access.pointer)), offset(Polynomial::offsetOf(access.pointer)), size(access.type.size()) {
  if (const std::optional<MatrixRef>& x = access.matrix) {
    axes = {{&columnIndex, x->columns}, {&rowIndex, x->rows}};
    offset = offset +
             (Polynomial::of(x->rowStep) * Atom{&rowIndex} + Polynomial::of(x->columnStep) * Atom{&columnIndex}) * size;
  }
  for (const Op* outer = op->parent->parent; outer; outer = outer->parent->parent)
    if (outer->is<For, Stage>()) axes.push_back({outer->body()->arguments[0], outer->as<BlockOp>()->decision(), outer});
}

Footprint& Footprint::throughRows(const PointsTo& pointsTo) {
  const Load* load = root->definedBy<Load>();
  const Places places = load ? pointsTo.of(load->address()) : Places();
  if (places.size() != 1 || places[0].object->isCollapsed() || !places[0].object->escaped.empty()) return *this;
  const std::vector<const Op*>& writers = PointsTo::cellAt(places[0])->writers;
  const Store* store = writers.size() == 1 ? writers[0]->as<Store>() : nullptr;
  if (!store || !store->value()->definedBy<Allocate>() || store->value()->block() != store->parent) return *this;
  row = Polynomial::offsetOf(load->address());
  root = rootOf(load->address());
  return *this;
}

bool mayMeetInLaterIteration(const Footprint& first, const Footprint& second, const Op* loop) {
  if (!loop->is<For>() || loop->as<For>()->reversed) return mayMeet(first, second, loop, {});
  Value* index = loop->as<For>()->index();
  return mayMeet(first, second, loop, Constraints().requireAtLeast(Atom{index, true}, Polynomial(Atom{index}) + 1));
}

bool mayMeetLater(const Footprint& first, const Footprint& second) {
  const Block* common = first.op->parent;
  while (common && !ancestorIn(common, second.op)) common = common->outer();
  if (!common) return true;
  const Op* holder = ancestorIn(common, second.op);
  const auto after = llvm::find(common->ops, ancestorIn(common, first.op)) + 1;
  if (std::find(after, common->ops.end(), holder) != common->ops.end() && mayMeet(first, second, holder, {}))
    return true;
  for (const Op* outer = common->parent; outer; outer = outer->parent->parent) {
    const bool isFreshEachTime = first.root->definedBy<Allocate>() && isInside(first.root, outer);
    if (repeats(outer) && !(isFreshEachTime && first.root == second.root) &&
        mayMeetInLaterIteration(first, second, outer))
      return true;
  }
  return false;
}

} // namespace sgc
