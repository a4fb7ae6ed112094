// Lets the C++ compiler vectorise the innermost loops of both sweeps.
//
// A stencil reads u[i - 1] and u[i + 1], so its adjoint adds to du[i - 1] and du[i + 1], and each iteration depends on
// the last. But additions may be reordered. So a segment of iterations keeps the terms for such neighbours, and one
// loop adds them afterwards. A sum over all iterations is deferred in the same way. What is left has no dependence
// between nearby iterations, provided that the arrays which it writes overlap no others. That is checked at run time,
// and otherwise the loop runs as it was.
#include "Analysis/Aliasing.h"
#include "Analysis/Sums.h"
#include "IR/Clone.h"
#include "Target/Simd/Passes.h"
#include "Target/Simd/SegmentTerms.h"
#include "Target/Simd/UnguardedVectors.h"
#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sgc {
namespace {

// A short loop should not pay for the checks.
constexpr std::int64_t fewestIterations = 12;
static_assert(fewestIterations > widestGroup);
// An adjoint goes down through memory, as the processor can foresee, in blocks of iterations that go up, as vectors do.
// Saved values come from far away, so they are fetched ahead.
constexpr std::int64_t blockLength = 16, fetchAhead = 2048, fetchAheadOfMany = 512;
constexpr std::size_t mostChecks = 256, mostKeptTerms = 32;

// The reverse sweep reads, and never writes, what it has a pointer to on the tape. Most of that are saved copies.
bool isSaved(const Stream& stream) {
  const Value* root = rootOf(stream.base);
  return !stream.writes() && (root->definedBy<Pop>() || allocatedIn(Region::tape, root));
}

class LoopSplitter {
public:
  // The builder is in front of the loop, which is in no block.
  LoopSplitter(Builder& b, For* loop, bool mayUseLanes)
      : b(b), loop(loop), count(loop->count()), usesLanes(mayUseLanes) {}

  // Appends what replaces the loop and returns true, or leaves only dead code.
  bool run() {
    if (count->integer().value_or(fewestIterations) < fewestIterations || !canVectorizeMath(loop) || !findStreams() ||
        !carriesOnlySums())
      return false;
    chooseDeferred();
    if (keptTerms() > mostKeptTerms) return false;
    Value* isSafe = checkOverlaps(false);
    if (!isSafe) isSafe = checkOverlaps(true);
    if (!isSafe) return false;
    isSafe->nameIfUnnamed("are_apart");
    const auto isConsecutive = [](const auto& each) { return each.second.stride == 0 || each.second.stride == 1; };
    usesLanes = usesLanes && llvm::all_of(streams, isConsecutive) && gainsFromUnguardedVectors(loop);

    b.within(b.createAlternative(isSafe, loop), [&] { b.block->yields = writeSegments(); });
    return true;
  }

private:
  bool isAdjoint() const { return loop->reversed; }

  bool findStreams() {
    Nest nest(b, nullptr, loop);
    for (const Op* each : loop->body()->ops) {
      if (each->isPure()) continue;
      const ScalarAccess* op = each->as<ScalarAccess>();
      if (!op || op->mask() || !op->isPlain()) return false;
      Stream& stream = streams[op->address()];
      if (!stream.base) {
        const auto affine = nest.address(op->address(), op->type().size());
        const auto stride = affine ? affine->strides[1]->integer() : std::nullopt;
        if (!stride) return false;
        stream = {affine->base, *stride, op->type()};
      }
      (op->is<Load>() ? stream.isLoaded : op->is<Store>() ? stream.isStored : stream.isAddedTo) = true;
      if (stream.type != op->type() || (stream.stride == 0 && stream.writes() && !stream.onlyAdds())) return false;
    }
    return loop->carriedCount() > 0 || llvm::any_of(streams, [](const auto& each) { return each.second.writes(); });
  }

  bool carriesOnlySums() const {
    return llvm::all_of(llvm::seq(loop->carriedCount()), [&](unsigned k) { return isOnlyAddedTo(loop, k); });
  }

  void chooseDeferred() {
    for (auto& each : streams) {
      const auto isNeighbour = [&](const auto& other) {
        const auto distance = other.second.bytesTo(each.second);
        return &other != &each && other.second.writes() && distance && !areApart(other, each) &&
               std::abs(*distance) < blockLength * each.second.step();
      };
      each.second.isDeferred =
          each.second.onlyAdds() && (each.second.stride == 0 || llvm::any_of(streams, isNeighbour));
    }
  }

  std::size_t keptTerms() const {
    return loop->results.size() + llvm::count_if(streams, [](const auto& each) { return each.second.isDeferred; });
  }

  // As members of the elements of one array are, and distinct allocations.
  static bool areApart(const std::pair<Value*, Stream>& x, const std::pair<Value*, Stream>& y) {
    const Value *xRoot = rootOf(x.first), *yRoot = rootOf(y.first);
    if (xRoot != yRoot) return isAllocation(xRoot) && isAllocation(yRoot);
    const auto distance = x.second.bytesTo(y.second);
    const std::int64_t step = x.second.step();
    if (!distance || x.second.stride != y.second.stride || x.second.type != y.second.type || step == 0) return false;
    return *distance % step != 0;
  }

  using Extent = std::array<Value*, 2>;

  Extent extentOf(const Stream& stream, Value* iterations) {
    Extent ends{stream.base, stream.at(b, b.sub(iterations, b.size(1)))};
    if (stream.stride < 0) std::swap(ends[0], ends[1]);
    return {ends[0], b.index(ends[1], b.size(1), stream.type.size())};
  }

  // Of all the streams in one array.
  Extent extentOf(const Value* root) {
    Extent whole{};
    for (const auto& [address, stream] : streams) {
      if (rootOf(address) != root) continue;
      const auto [first, end] = extentOf(stream, count);
      whole = whole[0] ? Extent{b.select(b.le(first, whole[0]), first, whole[0]),
                                b.select(b.le(end, whole[1]), whole[1], end)}
                       : Extent{first, end};
    }
    return whole;
  }

  // Null if it would take too many comparisons. Whole arrays take fewer, but more often seem to overlap.
  Value* checkOverlaps(bool byArrays) {
    Value* isSafe = b.le(b.size(fewestIterations), count);
    std::size_t checks = 0;
    const auto require = [&](const Extent& one, const Extent& other) {
      isSafe = b.both(isSafe, b.either(b.le(one[1], other[0]), b.le(other[1], one[0])));
      ++checks;
    };
    llvm::DenseSet<std::pair<const Value*, const Value*>> compared;
    for (auto x = streams.begin(); x != streams.end(); ++x)
      for (auto y = streams.begin(); y != x; ++y) {
        const Stream &first = x->second, &second = y->second;
        const bool commute = first.onlyAdds() && second.onlyAdds();
        if ((!first.writes() && !second.writes()) || (commute && (first.isDeferred || second.isDeferred)) ||
            areApart(*x, *y))
          continue;
        // Additions that move together need only keep apart within a block.
        Value* iterations = commute && isAdjoint() && first.stride == second.stride && first.type == second.type
                                ? b.size(blockLength)
                                : count;
        const Value *xRoot = rootOf(x->first), *yRoot = rootOf(y->first);
        if (!byArrays || xRoot == yRoot) require(extentOf(first, iterations), extentOf(second, iterations));
        else if (compared.insert(std::minmax(xRoot, yRoot)).second) require(extentOf(xRoot), extentOf(yRoot));
        if (checks > mostChecks) return nullptr;
      }
    return isSafe;
  }

  // The pieces of a loop go the way that it did. But g++ forgets that a loop is independent if the one around it counts
  // down, so a loop over them counts up.
  Value* startOfPiece(const For* pieces, std::int64_t length) {
    Value* turn = pieces->index();
    return b.mul(isAdjoint() ? b.sub(b.sub(pieces->count(), b.size(1)), turn) : turn, b.size(length));
  }

  // Whole vectors run until one needs its guards. The loop's own body takes the iterations that are then left.
  Values writeVectors(Value* first, Value* length) {
    Value* width = b.compute<VectorWidth>({}, Scalar::U64);
    If* hasOne = b.createIf(b.le(width, length));
    hasOne->blocks[1]->yields = {length};
    for (const Value* sum : loop->results) hasOne->blocks[1]->yields.push_back(b.real(sum->type, -0.0));
    b.within(hasOne->body(), [&] { b.block->yields = writeWholeVectors(first, length, width); });
    Value* left = b.module.addResult(hasOne, Scalar::U64, "left");
    For* rest = writeIterations(first, isAdjoint() ? b.size(0) : b.sub(length, left), left);
    rest->independent = false;
    for (const auto [k, sum] : llvm::enumerate(loop->results))
      rest->initial(k) = b.module.addResult(hasOne, sum->type, sum->name);
    return rest->results;
  }

  // Returns how many iterations are left, and then the sums.
  Values writeWholeVectors(Value* first, Value* length, Value* width) {
    While* vectors = b.create<While>({});
    b.module.addBlock(vectors)->yields = {nullptr};
    Value* left = vectors->carried(vectors->addCarried(b.module, length, "left"));
    Values sums;
    for (const Value* sum : loop->results)
      sums.push_back(
          vectors->carried(vectors->addCarried(b.module, b.real({sum->type.scalar, true}, -0.0), sum->name)));
    b.within(vectors->body(), [&] {
      Value *fewer = b.sub(left, width), *start = isAdjoint() ? fewer : b.sub(length, left);
      if (isAdjoint()) fetchAllStreams(first, start);
      const Values outcome = replaceWithVector(b, writeIterations(first, start, width), sums);
      b.block->yields = {b.both(outcome[0], b.le(width, fewer)), b.select(outcome[0], fewer, left)};
      llvm::append_range(b.block->yields, llvm::drop_begin(outcome));
    });
    Values results = vectors->results;
    for (Value*& sum : llvm::drop_begin(results)) sum = b.cast(b.compute<LaneSum>(sum, Scalar::F64), sum->type.scalar);
    return results;
  }

  // Returns what the iterations add to each carried sum.
  Values writeBlocks(Value* first, Value* length) {
    if (usesLanes) return writeVectors(first, length);
    if (isAdjoint()) writeBlocksDownward(first, length);
    else writeIterations(first, b.size(0), length);
    return llvm::map_to_vector<4>(loop->results, [&](Value* sum) { return terms.sumFor(sum, sum->type, length); });
  }

  void writeBlocksDownward(Value* first, Value* length) {
    Value *whole = b.div(length, b.size(blockLength)), *rest = b.mul(whole, b.size(blockLength));
    fetchSavedValues(first, rest);
    writeIterations(first, rest, b.sub(length, rest));
    const For* blocks = b.createFor(whole, "block");
    b.within(blocks->body(), [&] {
      Value* start = startOfPiece(blocks, blockLength);
      start->nameIfUnnamed("block_offset");
      whole->nameIfUnnamed("blocks");
      fetchSavedValues(first, start);
      writeIterations(first, start, b.size(blockLength));
    });
  }

  // Returns the loop's results.
  Values writeSegments() {
    forEachUse(loop->body(), [&](Value*& use, Block*) {
      if (use->type.isReal() && !use->isConstant() && !isInside(use, loop) && invariants[use] == use)
        invariants.map(use, b.create<OwnCopy>(use, use->type)->result());
    });
    if (!isAdjoint() && keptTerms() == 0) return writeBlocks(b.size(0), count);
    For* segments = b.createFor(b.div(b.add(count, b.size(segmentLength - 1)), b.size(segmentLength)), "segment");
    b.within(segments->body(), [&] {
      Value *first = startOfPiece(segments, segmentLength), *rest = b.sub(count, first);
      Value* length = b.select(b.lt(rest, b.size(segmentLength)), rest, b.size(segmentLength));
      segments->count()->nameIfUnnamed("segments");
      first->nameIfUnnamed("start");
      length->nameIfUnnamed("length");
      const Values sums = writeBlocks(first, length);
      terms.addToDeferred(streams, first, length);
      for (const auto [k, result] : llvm::enumerate(loop->results)) {
        segments->addCarried(b.module, loop->initial(k), result->name);
        segments->next(k) = b.add(segments->carried(k), sums[k]);
      }
    });
    terms.declareArrays();
    return segments->results;
  }

  void fetchSavedValues(Value* first, Value* start) {
    llvm::SmallPtrSet<const Value*, 4> fetched;
    for (const auto& [address, stream] : streams) {
      const Value* root = rootOf(address);
      const bool isInArray = isCallOf(root->op, {RuntimeFunction::push_array, RuntimeFunction::pop_array});
      if (!isInArray && !(isSaved(stream) && fetched.insert(root).second)) continue;
      for (std::int64_t offset = 0; offset < blockLength * stream.step(); offset += cacheLine)
        b.create<FetchBelow>({stream.at(b, first, start), b.size(fetchAhead - offset)});
    }
  }

  // The processor follows only so many by itself.
  void fetchAllStreams(Value* first, Value* start) {
    llvm::SmallVector<Stream> fetched;
    for (const Stream& stream : llvm::make_second_range(streams)) {
      const auto isNear = [&](const Stream& other) {
        return std::abs(other.bytesTo(stream).value_or(cacheLine)) < cacheLine;
      };
      if (stream.stride == 0 || llvm::any_of(fetched, isNear)) continue;
      b.create<FetchBelow>({stream.at(b, first, start), b.size(fetchAheadOfMany)});
      fetched.push_back(stream);
    }
  }

  // Each address is read at most once, and written once at the end. They begin `start` into the segment that begins at
  // `first`. A C++ compiler would not vectorise a sum, so the loop carries those only for explicit vectors.
  For* writeIterations(Value* first, Value* start, Value* length) {
    terms.beginCopy();
    // g++ vectorises best from an address for each block. Otherwise those cost more than the work.
    Value *origin = usesLanes ? b.size(0) : start, *shift = usesLanes ? start : b.size(0);
    first = b.add(first, origin);
    For* written = b.createFor(length);
    written->independent = true;
    b.within(written->body(), [&] {
      Value* position = b.add(shift, written->index());
      Value* iteration = b.add(first, position);
      Cloner copies = invariants;
      copies.map(loop->index(), iteration);
      for (const auto [k, sum] : llvm::enumerate(loop->results)) copies.map(loop->carried(k), b.real(sum->type, -0.0));
      llvm::DenseMap<const Value*, Value*> contents; // or, if it is deferred, the term
      const auto read = [&](Value* address) {
        Value*& value = contents[address];
        return value = value ? value : b.load(streams[address].at(b, first, position), streams[address].type);
      };
      for (const Op* op : loop->body()->ops) {
        b.location = op->location;
        if (const Load* load = op->as<Load>()) {
          copies.map(load->result(), read(load->address()));
        } else if (const ScalarWrite* write = op->as<ScalarWrite>()) {
          Value *address = write->address(), *value = copies[write->value()];
          if (op->is<Accumulate>() && (!streams[address].isDeferred || contents.contains(address)))
            value = b.add(read(address), value);
          contents[address] = value;
        } else {
          copies.clone(op, b.block);
        }
      }
      for (const auto& [address, stream] : streams) {
        if (stream.isDeferred) terms.keep(address, contents[address], origin, position);
        else if (stream.writes()) b.store(stream.at(b, first, position), contents[address]);
      }
      for (const auto [k, sum] : llvm::enumerate(loop->results)) {
        Value* term = copies[loop->next(k)];
        if (usesLanes) {
          written->addCarried(b.module, b.zero(sum->type), sum->name);
          written->next(k) = b.add(written->carried(k), term);
        } else {
          terms.keep(sum, term, origin, position);
        }
      }
    });
    return written;
  }

  Builder& b;
  For* loop;
  Value* count;
  bool usesLanes;
  Cloner invariants{b.module};
  llvm::MapVector<Value*, Stream> streams;
  SegmentTerms terms{b};
};

// Such a loop may as well count up, and g++ then makes a `memset` of it.
bool onlyFills(const For* loop) {
  const auto isImpure = [](const Op* op) { return !op->isPure(); };
  const std::vector<Op*>& ops = loop->body()->ops;
  const Store* store = llvm::count_if(ops, isImpure) == 1 ? (*llvm::find_if(ops, isImpure))->as<Store>() : nullptr;
  return store && store->value()->isConstant() && loop->carriedCount() == 0;
}

} // namespace

bool splitLoops(Module& module, Function& function, bool mayUseLanes) {
  Builder b(module, function.body);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    For* loop = op->as<For>();
    if (loop && loop->reversed && onlyFills(loop)) loop->reversed = false, changed = true;
    const bool isSplittable = loop && std::exchange(loop->splittable, false);
    changed |= isSplittable;
    if (!isSplittable || !LoopSplitter(b, loop, mayUseLanes).run()) b.block->append(op);
  });
  return changed;
}

} // namespace sgc
