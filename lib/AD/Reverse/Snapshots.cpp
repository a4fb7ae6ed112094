#include "AD/Reverse/Snapshots.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {
namespace {

using Atom = Polynomial::Atom;

// A checkpointed loop keeps nothing for all its steps.
bool runsToItsEnd(const Op* loop) {
  return loop->is<For>() && !mayThrow(loop) && !containsOp<Checkpoint>(loop->body());
}

// Whether all of it can be had in front of the loop.
bool isKnownBefore(const Snapshot& snapshot, const Op* loop) {
  const auto varies = [&](Atom atom) { return isInside(atom.value, loop); };
  const auto isKnown = [&](const Polynomial& x) { return !x.anyAtom(varies) && x.isModest(); };
  return !isInside(snapshot.root, loop) && isKnown(snapshot.start) &&
         llvm::none_of(snapshot.repeats, [&](const Value* count) { return isInside(count, loop); }) &&
         llvm::all_of(snapshot.axes,
                      [&](const Snapshot::Axis& axis) { return !isInside(axis.count, loop) && isKnown(axis.stride); });
}

std::size_t degreeOf(const Polynomial& x) {
  std::size_t degree = 0;
  for (const Polynomial::Term& term : x.terms()) degree = std::max(degree, term.atoms.size());
  return degree;
}

// Whether a step of `stride` goes about as far as all the steps along the inner axis.
bool follows(const Polynomial& stride, const Snapshot::Axis& inner) {
  const Polynomial gap = stride - inner.stride * Footprint::Axis{inner.index, inner.count}.bound();
  if (const auto whole = stride.constant()) return gap.constant() && 4 * std::abs(*gap.constant()) <= *whole;
  return degreeOf(gap) < degreeOf(stride);
}

Value* leastOf(Builder& b, Value* x, Value* y) { return b.select(b.lt(y, x), y, x); }
Value* greatestOf(Builder& b, Value* x, Value* y) { return b.select(b.lt(x, y), y, x); }

} // namespace

std::optional<Polynomial> Snapshot::distanceTo(const Snapshot& other) const {
  const auto isSame = [](const Axis& x, const Axis& y) { return x.index == y.index && x.stride == y.stride; };
  const auto distance = (other.start - start).exactQuotient(type.size());
  if (first != other.first || root != other.root || type != other.type || isWhole != other.isWhole || !distance ||
      !std::ranges::equal(axes, other.axes, isSame))
    return std::nullopt;
  Polynomial rest = *distance;
  for (const Axis& axis : llvm::reverse(llvm::ArrayRef(axes).take_front(isWhole ? axes.size() : 1))) {
    const auto count = isWhole || axis.stride == 1 ? rest.roundedQuotient(axis.stride).constant() : 0;
    if (count && std::abs(*count) <= farthestNeighbour) rest = rest - axis.stride * *count;
  }
  return rest == 0 ? distance : std::nullopt;
}

void Snapshot::take(Module& module) {
  Block copying;
  Builder b(module, &copying, first->location);
  const auto valueOf = [&](const Polynomial& x) { return x.build(b, std::identity()); };
  Value* isRead = b.boolean(true);
  for (Value* count : repeats) isRead = b.both(isRead, b.isPositive(count));
  for (const Axis& axis : axes) isRead = b.both(isRead, b.isPositive(axis.count));

  Value *zero = b.zero(Scalar::I64), *lowest = zero, *highest = zero;
  for (const Polynomial& distance : neighbours)
    lowest = leastOf(b, lowest, valueOf(distance)), highest = greatestOf(b, highest, valueOf(distance));
  Values counts; // of the loops that copy
  Value* entries = b.size(1);
  for (const Axis& axis : axes) {
    steps.push_back(isWhole ? valueOf(axis.stride) : b.cast(entries, Scalar::I64));
    if (isWhole) {
      Value* reach = b.mul(b.cast(b.sub(axis.count, b.size(1)), Scalar::I64), steps.back());
      lowest = b.add(lowest, leastOf(b, zero, reach)), highest = b.add(highest, greatestOf(b, zero, reach));
    }
    Value* spread = b.cast(b.sub(highest, lowest), Scalar::U64);
    if (isWhole) counts = {entries = b.add(spread, b.size(1))};
    else entries = b.mul(entries, counts.emplace_back(counts.empty() ? b.add(axis.count, spread) : axis.count));
  }
  origin = b.neg(lowest);
  copy = b.allocate(Region::tape, b.select(isRead, entries, b.size(0)), type.size())->result();
  copy->definedBy<Allocate>()->isCopy = true;
  copy->name = module.keep("saved_" + (root->name.empty() ? "values" : root->name).str());

  const auto copyWithin = [&](const auto& self, std::size_t depth, Value* from, Value* to) -> void {
    if (depth-- == 0) return void(b.store(to, b.load(from, type)));
    b.forEach(counts[depth], [&](Value* index) {
      Value* i = b.cast(index, Scalar::I64);
      Value* source = b.index(from, b.mul(i, valueOf(axes[depth].stride)), type.size());
      self(self, depth, source, b.index(to, b.mul(i, steps[depth]), type.size()));
    });
  };
  b.onlyIf(isRead, [&] {
    const auto whole = start.exactQuotient(type.size());
    Value* from = b.index(root, valueOf(whole.value_or(start)), whole ? type.size() : 1);
    copyWithin(copyWithin, counts.size(), b.index(from, lowest, type.size()), copy);
  });
  first->parent->take(llvm::find(first->parent->ops, first) + (first->is<For>() ? 0 : 1), copying);
}

Value* Snapshot::address(Builder& b, llvm::function_ref<Value*(Value*)> indexFor, const Polynomial& distance) const {
  Value* position = b.add(origin, distance.build(b, std::identity()));
  for (const auto [axis, step] : llvm::zip(axes, steps))
    if (Value* index = indexFor(axis.index)) position = b.add(b.mul(b.cast(index, Scalar::I64), step), position);
  return b.index(copy, position, type.size());
}

Value* Snapshot::stepAlong(Builder& b, const Value* index) const {
  const auto* found = llvm::find_if(axes, [&](const Axis& axis) { return axis.index == index; });
  return found == axes.end() ? b.zero(Scalar::I64) : steps[found - axes.begin()];
}

Snapshots::Snapshots(const PointsTo& pointsTo) {
  for (const Function* function : pointsTo.functions()) {
    if (!containsOp<For>(function->body)) continue;
    Aliasing aliasing(*function);
    llvm::DenseSet<const Op*> whole;
    walk(function->body, [&](const Op* op) {
      if (runsToItsEnd(op)) whole.insert(op);
      if (op->is<ScalarWrite, Delete>() || (op->is<Load>() && op->result()->type.isPointer())) return;
      // A tile would copy what its elements share once for each lane.
      const Stage* stage = enclosingStage(op->parent);
      for (Access access : op->effects().accesses) {
        if (access.scalar && stage && stage->schedule == Schedule::chunks && !isInside(rootOf(access.pointer), stage))
          continue;
        access.mode = Access::Read;
        unsigned count = 0;
        for (const Op* loop = op->parent->parent; whole.contains(loop) && !aliasing.mayClobber(loop, access);
             loop = loop->parent->parent)
          ++count;
        unsigned& known = quietLoops.try_emplace({op, access.pointer}, count).first->second;
        known = std::min(known, count);
      }
    });
  }
}

Snapshot Snapshots::describe(Op* reader, const Access& access, bool isWhole) const {
  const Footprint footprint(reader, access);
  Snapshot best{reader, access.pointer, 0, access.type}, wider{reader, footprint.root, footprint.offset, access.type};
  const auto widen = [&](Value* index, Value* count) {
    const auto bytes = wider.start.factorOf(Atom{index});
    const auto stride = bytes ? bytes->exactQuotient(footprint.size) : std::nullopt;
    if (!stride) return false;
    wider.start = wider.start.with(index, 0);
    if (*stride == 0) wider.repeats.push_back(count);
    else wider.axes.push_back({index, count, *stride});
    return true;
  };

  // A matrix alone needs no analysis of its pointer.
  llvm::ArrayRef<Footprint::Axis> axes = footprint.axes;
  if (const std::optional<MatrixRef>& x = access.matrix) {
    const bool goesByRows = x->columnStep->integer() == 1 || x->rowStep->integer() != 1;
    for (const int k : goesByRows ? std::array{0, 1} : std::array{1, 0}) {
      Value* step = k == 0 ? x->columnStep : x->rowStep;
      if (step->integer() == 0) best.repeats.push_back(axes[k].count);
      else best.axes.push_back({axes[k].index, axes[k].count, Polynomial::of(step)});
      widen(axes[k].index, axes[k].count);
    }
    axes = axes.drop_front(2);
  }

  // Scalars gain from further loops only if those read them again. A product may then join the others of its loop.
  for (const Footprint::Axis& axis : axes.take_front(quietLoops.lookup({reader, access.pointer}))) {
    const std::size_t repeats = wider.repeats.size();
    wider.first = const_cast<Op*>(axis.loop);
    if (!widen(axis.index, axis.count) || !isKnownBefore(wider, axis.loop)) break;
    if (isWhole) {
      const std::size_t depth = wider.axes.size();
      if (!wider.repeats.empty() ||
          !(depth == 1 ? wider.axes[0].stride == 1 : follows(wider.axes[depth - 1].stride, wider.axes[depth - 2])))
        break;
      wider.isWhole = depth > 1;
    }
    if (isWhole || access.matrix || best.first == reader || wider.repeats.size() > repeats) best = wider;
  }
  return best;
}

std::optional<Snapshot> Snapshots::of(Load* load) const {
  const Type type = load->type();
  if (!quietLoops.lookup({load, load->address()}) || load->mask() || !load->isPlain() || type.isBool())
    return std::nullopt;
  const Snapshot snapshot = describe(load, load->effects().accesses[0]);
  return snapshot.first != load ? std::optional(snapshot) : std::nullopt;
}

std::optional<Snapshot> Snapshots::wholeOf(Load* load) const {
  if (!of(load)) return std::nullopt;
  const Snapshot snapshot = describe(load, load->effects().accesses[0], true);
  return snapshot.isWhole ? std::optional(snapshot) : std::nullopt;
}

MatrixRef Snapshots::take(Builder& b, Op& reader, const MatrixRef& matrix) const {
  const Access access{Access::Read, matrix.pointer, matrix.type, nullptr, matrix};
  Snapshot snapshot = describe(&reader, access);
  snapshot.take(b.module);
  const Footprint footprint(&reader, access);
  const Value *column = footprint.axes[0].index, *row = footprint.axes[1].index;
  MatrixRef copy = matrix;
  copy.pointer = snapshot.address(b, [&](Value* index) { return index == row || index == column ? nullptr : index; });
  copy.rowStep = snapshot.stepAlong(b, row);
  copy.columnStep = snapshot.stepAlong(b, column);
  return copy;
}

} // namespace sgc
