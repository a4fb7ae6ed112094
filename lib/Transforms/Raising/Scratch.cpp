#include "Transforms/Raising/Scratch.h"

#include "Analysis/Footprint.h"
#include "Analysis/Precomputer.h"

namespace sgc {
namespace {

using Atom = Polynomial::Atom;

// Bytes of the array that are sure to have been written.
struct Range {
  Polynomial begin, end;
};
using Ranges = llvm::SmallVector<Range, 0>;

void include(Ranges& ranges, Range range) {
  const auto isBefore = [](const Polynomial& x, const Polynomial& y) { return (y - x).constant().value_or(-1) >= 0; };
  const auto join = [&](const Range& first, const Range& second) {
    if (first.end == second.begin) return range = {first.begin, second.end}, true;
    if (!isBefore(first.begin, second.begin) || !isBefore(second.begin, first.end)) return false;
    const bool goesOn = isBefore(first.end, second.end);
    return (goesOn || isBefore(second.end, first.end)) && (range = {first.begin, (goesOn ? second : first).end}, true);
  };
  llvm::erase_if(ranges, [&](const Range& each) { return join(each, Range(range)) || join(Range(range), each); });
  ranges.push_back(range);
}

// What the first `count` iterations write, if each writes `range` and those abut.
std::optional<Range> overIterations(const Range& range, const For* loop, const Polynomial& count) {
  const Range first{range.begin.with(loop->index(), 0), range.end.with(loop->index(), 0)};
  const auto varies = [&](Atom atom) { return isInside(atom.value, loop); };
  const Polynomial length = first.end - first.begin;
  const auto step = range.begin.factorOf(Atom{loop->index()});
  if (first.begin.anyAtom(varies) || first.end.anyAtom(varies) || !step || range.end - range.begin != length)
    return std::nullopt;
  if (*step == length) return Range{first.begin, first.begin + length * count};
  if (*step == 0 - length) return Range{first.end - length * count, first.end};
  return *step == 0 && count.constant() > 0 ? std::optional(first) : std::nullopt;
}

class ScratchChecker {
public:
  ScratchChecker(Builder& b, const PointsTo& pointsTo, const For* loop, const Allocate* array)
      : b(b), pointsTo(pointsTo), loop(loop), array(array->result()), start(startOf(loop, array)),
        before(b, [this](Value* value) { return precedes(value, start) ? value : nullptr; }),
        bytes(Polynomial::of(array->countOrOne(b)) * array->size) {}

  Value* run() {
    const std::vector<Op*>& ops = start->parent->ops;
    Ranges written;
    for (auto op = llvm::find(ops, start); op != ops.end(); ++op) check(*op, written);
    return holds;
  }

private:
  // A loop around the one in question may come back to what precedes that.
  static const Op* startOf(const Op* op, const Allocate* array) {
    return op->parent == array->parent ? op : startOf(op->parent->parent, array);
  }
  bool holdsLoop(const Op* op) const { return op == loop || isInside(loop->parent, op); }

  // What one run of the op is sure to write.
  Ranges writtenBy(const Op* op) {
    Ranges ranges;
    if (const Store* store = op->as<Store>(); store && rootOf(store->address()) == array && !store->mask()) {
      const Polynomial offset = Polynomial::offsetOf(store->address());
      ranges.push_back({offset, offset + store->type().size()});
    } else if (const For* inner = op->as<For>()) {
      ranges = writtenByIterations(inner, Polynomial::of(inner->count()));
    } else if (op->is<If>()) {
      const Ranges others = writtenIn(op->blocks[1]);
      for (const Range& x : writtenIn(op->blocks[0]))
        if (llvm::any_of(others, [&](const Range& y) { return x.begin == y.begin && x.end == y.end; }))
          ranges.push_back(x);
    }
    return ranges;
  }

  Ranges writtenIn(const Block* block) {
    Ranges ranges;
    for (const Op* op : block->ops)
      for (const Range& range : writtenBy(op)) include(ranges, range);
    return ranges;
  }

  Ranges writtenByIterations(const For* inner, const Polynomial& count) {
    Ranges ranges;
    for (const Range& range : inner->reversed ? Ranges() : writtenIn(inner->body()))
      if (const auto all = overIterations(range, inner, count)) ranges.push_back(*all);
    return ranges;
  }

  Value* isNonNegativeThroughout(const Polynomial& x, llvm::ArrayRef<Footprint::Axis> axes) {
    if (axes.empty() || (axes[0].loop && axes[0].loop != start && !isInside(axes[0].loop->parent, start))) {
      Value* value = before(x);
      return value ? b.le(b.zero(Scalar::I64), value) : b.boolean(false);
    }
    const Footprint::Axis& axis = axes.front();
    const auto step = x.factorOf(Atom{axis.index});
    if (!step || *step == 0) return step ? isNonNegativeThroughout(x, axes.drop_front()) : b.boolean(false);
    const auto holdsAt = [&](const Polynomial& index) {
      return isNonNegativeThroughout(x.with(axis.index, index), axes.drop_front());
    };
    // It is linear, so its least value is at one end.
    Value* first = step->constant().value_or(0) < 0 ? b.boolean(true) : holdsAt(0);
    if (step->constant() > 0) return first;
    Value* last = holdsAt(Polynomial::of(axis.count) - 1);
    return b.both(first, last->integer() == 0 ? holdsAt(axis.bound() - 1) : last);
  }

  Value* isWritten(const Footprint& read, const Ranges& written) {
    Value* found = b.boolean(false);
    for (const Range& range : written) {
      const auto holds = [&](const Polynomial& begin, const Polynomial& end) {
        return b.both(isNonNegativeThroughout(begin - range.begin, read.axes),
                      isNonNegativeThroughout(range.end - end, read.axes));
      };
      found = b.either(found, holds(0, bytes));
      if (read.root == array && found->integer() != 1)
        found = b.either(found, holds(read.offset, read.offset + read.size));
    }
    return found;
  }

  void check(const Op* op, Ranges& written) {
    if (holds->integer() == 0) return;
    for (const Access& access : op->effects().accesses)
      if ((access.mode == Access::Read || access.mode == Access::Add) && pointsTo.mayShareObject(access.pointer, array))
        holds = b.both(holds, isWritten(Footprint(op, access), written));
    if (holdsLoop(op)) written.clear();
    for (const Block* block : op->blocks) {
      Ranges inside = written;
      if (const For* inner = op->as<For>(); inner && !holdsLoop(op))
        for (const Range& range : writtenByIterations(inner, Atom{inner->index()})) include(inside, range);
      for (const Op* each : block->ops) check(each, inside);
    }
    for (const Range& range : holdsLoop(op) ? Ranges() : writtenBy(op)) include(written, range);
  }

  Builder& b;
  const PointsTo& pointsTo;
  const For* loop;
  Value* array;
  const Op* start;
  Precomputer before;
  Polynomial bytes;
  Value* holds = b.boolean(true);
};

} // namespace

Value* buildIsScratch(Builder& b, const PointsTo& pointsTo, const For* loop, const Allocate* array) {
  const bool endsInSight = endsWithBlock(array) || !array->parent->parent;
  if (!endsInSight || !pointsTo.isConfined(array->result())) return b.boolean(false);
  return ScratchChecker(b, pointsTo, loop, array).run();
}

} // namespace sgc
