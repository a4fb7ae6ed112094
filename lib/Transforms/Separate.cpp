// Lets the C++ compiler vectorise the loops that the reverse pass makes.
//
// A stencil reads u[i - 1] and u[i + 1], so its adjoint adds to du[i - 1] and du[i + 1], and each pass depends on the
// last. But additions may be reordered. So a strip of passes keeps the terms for such neighbours, and a loop for each
// adds them afterwards. A sum over all passes is put off in the same way. What is left has no dependence between nearby
// passes, provided that the arrays which it writes overlap no others. That is checked at run time, and otherwise the
// loop runs as it was.
#include "Analysis/Aliasing.h"
#include "IR/Clone.h"
#include "Transforms/Nest.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <map>

namespace sgc {
namespace {

// A strip's terms should stay in the first-level cache, and a short loop should not pay for the checks.
constexpr std::int64_t stripLength = 256, fewestPasses = 12;
// An adjoint goes down through memory, as the processor can foresee, in blocks of passes that go up, as vectors do.
// Saved values come from far away, so they are fetched ahead.
constexpr std::int64_t blockLength = 16, fetchAhead = 2048, cacheLine = 64;
constexpr std::size_t mostChecks = 256, mostKeptTerms = 32;

// All that a pass does at one address.
struct Stream {
  Value* base = nullptr;   // the address in pass 0
  std::int64_t stride = 0; // in elements
  Type type;
  bool isLoaded = false, isStored = false, isAddedTo = false;
  bool isPutOff = false;

  std::int64_t step() const { return std::abs(stride) * type.size(); }
  bool writes() const { return isStored || isAddedTo; }
  bool onlyAdds() const { return !isLoaded && !isStored; }
};

// An address or an integer, as a constant plus multiples of other values.
struct LinearSum {
  std::map<const Value*, std::int64_t> terms;
  std::int64_t constant = 0;

  void add(const Value* value, std::int64_t factor) {
    const Op* op = value->type.size() == 8 ? value->op : nullptr;
    if (const auto number = value->integer()) {
      constant += factor * *number;
    } else if (op && (op->is(Kind::Add) || op->is(Kind::Sub) || op->is(Kind::Index))) {
      add(op->operands[0], factor);
      add(op->operands[1], factor * (op->is(Kind::Index) ? op->imm : op->is(Kind::Sub) ? -1 : 1));
    } else if (op && (op->is(Kind::Field) || (op->is(Kind::Cast) && op->operands[0]->type.isInteger()))) {
      constant += factor * op->imm;
      add(op->operands[0], factor);
    } else if ((terms[value] += factor) == 0) {
      terms.erase(value);
    }
  }
};

// In bytes, if it is the same in every pass and every run.
std::optional<std::int64_t> distanceBetween(const Value* x, const Value* y) {
  LinearSum difference;
  difference.add(y, 1);
  difference.add(x, -1);
  return difference.terms.empty() ? std::optional(difference.constant) : std::nullopt;
}

class LoopSeparator {
public:
  // The builder is in front of the loop, which is in no block.
  LoopSeparator(Builder& b, Op* loop) : b(b), loop(loop), count(loop->operands[0]) {}

  // Appends what replaces the loop and returns true, or leaves only dead code.
  bool run() {
    if (count->integer().value_or(fewestPasses) < fewestPasses || !mathsSuitStrips(loop) || !findStreams() ||
        !carriesOnlySums())
      return false;
    choosePutOff();
    Value* isSafe = keptTerms() <= mostKeptTerms ? checkOverlaps() : nullptr;
    if (!isSafe) return false;

    Op* choice = b.createIf(isSafe);
    b.within(choice->blocks[0], [&] { b.block->yields = writeStrips(); });
    choice->blocks[1]->append(loop);
    choice->results = std::exchange(loop->results, {});
    for (Value* result : choice->results) {
      result->op = choice;
      choice->blocks[1]->yields.push_back(b.module.addResult(loop, result->type, result->name));
    }
    return true;
  }

private:
  bool isAdjoint() const { return loop->has(Flag::Reversed); }

  bool findStreams() {
    Nest nest(b, nullptr, loop);
    for (const Op* op : loop->body()->ops) {
      if (op->info().effect == Effect::None) continue;
      const bool isAccess = op->is(Kind::Load) || op->is(Kind::Store) || op->is(Kind::Accumulate);
      if (!isAccess || op->mask() || op->flags != 0) return false;
      Stream& stream = streams[op->address()];
      if (!stream.base) {
        const auto affine = nest.address(op->address(), op->accessType().size());
        const auto stride = affine ? affine->strides[1]->integer() : std::nullopt;
        if (!stride) return false;
        stream = {affine->base, *stride, op->accessType()};
      }
      (op->is(Kind::Load) ? stream.isLoaded : op->is(Kind::Store) ? stream.isStored : stream.isAddedTo) = true;
      if (stream.type != op->accessType() || (stream.stride == 0 && stream.writes() && !stream.onlyAdds()))
        return false;
    }
    return llvm::any_of(streams, [](const auto& each) { return each.second.writes(); });
  }

  // The function's own sums keep their order, and so their rounding.
  bool carriesOnlySums() const {
    llvm::DenseMap<const Value*, int> uses;
    forEachUse(loop->body(), [&](Value*& use, Block*) { ++uses[use]; });
    return llvm::all_of(llvm::seq<unsigned>(loop->results.size()), [&](unsigned k) {
      const Value* sum = loop->next(k);
      while (uses[sum] == 1 && isInside(sum, loop) && (sum->definedBy(Kind::Add) || sum->definedBy(Kind::Sub)))
        sum = sum->op->operands[0];
      return isAdjoint() && sum->type.isReal() && sum == loop->carried(k) && uses[sum] == 1;
    });
  }

  // Of neighbours, the first is added to at once.
  void choosePutOff() {
    for (auto each = streams.begin(); each != streams.end(); ++each) {
      const auto isNeighbour = [&](const auto& earlier) {
        const auto distance = distanceBetween(earlier.second.base, each->second.base);
        return !earlier.second.isPutOff && earlier.second.writes() && distance && !areApart(earlier, *each) &&
               std::abs(*distance) < blockLength * each->second.step();
      };
      each->second.isPutOff =
          each->second.onlyAdds() && (each->second.stride == 0 || std::any_of(streams.begin(), each, isNeighbour));
    }
  }

  std::size_t keptTerms() const {
    return loop->results.size() + llvm::count_if(streams, [](const auto& each) { return each.second.isPutOff; });
  }

  // As members of the elements of one array are, and distinct allocations.
  static bool areApart(const std::pair<Value*, Stream>& x, const std::pair<Value*, Stream>& y) {
    const Value *xRoot = rootOf(x.first), *yRoot = rootOf(y.first);
    if (xRoot != yRoot) return isAllocation(xRoot) && isAllocation(yRoot);
    const auto distance = distanceBetween(x.second.base, y.second.base);
    const std::int64_t step = x.second.step();
    if (!distance || x.second.stride != y.second.stride || x.second.type != y.second.type || step == 0) return false;
    return *distance % step != 0;
  }

  Value* at(const Stream& stream, Value* pass) {
    return b.index(stream.base, b.mul(b.cast(pass, Scalar::I64), b.integer(Scalar::I64, stream.stride)),
                   stream.type.size());
  }

  // Folded into one index, the two steps would be too much for g++ to see through.
  Value* within(const Stream& stream, Value* first, Value* position) {
    Value* offset = b.mul(b.cast(position, Scalar::I64), b.integer(Scalar::I64, stream.stride));
    return b.create(Kind::Index, {at(stream, first), offset}, Type(Scalar::Ptr), stream.type.size())
        ->set(Flag::Independent)
        ->result();
  }

  // Null if it would take too many comparisons.
  Value* checkOverlaps() {
    const auto extentOf = [&](const Stream& stream, Value* passes) {
      std::array ends{stream.base, at(stream, b.sub(passes, b.size(1)))};
      if (stream.stride < 0) std::swap(ends[0], ends[1]);
      return std::array{ends[0], b.index(ends[1], b.size(1), stream.type.size())};
    };
    Value* isSafe = b.binary(Kind::Le, b.size(fewestPasses), count);
    std::size_t checks = 0;
    for (auto x = streams.begin(); x != streams.end(); ++x)
      for (auto y = streams.begin(); y != x; ++y) {
        const Stream &first = x->second, &second = y->second;
        const bool commute = first.onlyAdds() && second.onlyAdds();
        if ((!first.writes() && !second.writes()) || (commute && (first.isPutOff || second.isPutOff)) ||
            areApart(*x, *y))
          continue;
        if (++checks > mostChecks) return nullptr;
        // Additions that move together need only keep apart within a block.
        Value* passes = commute && isAdjoint() && first.stride == second.stride && first.type == second.type
                            ? b.size(blockLength)
                            : count;
        const std::array one = extentOf(first, passes), other = extentOf(second, passes);
        isSafe =
            b.binary(Kind::And, isSafe,
                     b.binary(Kind::Or, b.binary(Kind::Le, one[1], other[0]), b.binary(Kind::Le, other[1], one[0])));
      }
    return isSafe;
  }

  // The pieces of a loop go the way that it did. But g++ forgets that a loop is independent if the one around it counts
  // down, so a loop over them counts up.
  Value* startOfPiece(const Op* pieces, std::int64_t length) {
    Value* turn = pieces->body()->arguments[0];
    return b.mul(isAdjoint() ? b.sub(b.sub(pieces->operands[0], b.size(1)), turn) : turn, b.size(length));
  }

  // Returns the terms of each carried sum.
  Values writeBlocks(Value* first, Value* length) {
    if (!isAdjoint()) return writePasses(first, b.size(0), length);
    Value *whole = b.div(length, b.size(blockLength)), *rest = b.mul(whole, b.size(blockLength));
    fetchSavedValues(b.add(first, rest));
    Values sums = writePasses(b.add(first, rest), rest, b.sub(length, rest));
    const Op* blocks = b.createFor(whole, "block");
    b.within(blocks->body(), [&] {
      Value* start = startOfPiece(blocks, blockLength);
      fetchSavedValues(b.add(first, start));
      writePasses(b.add(first, start), start, b.size(blockLength));
    });
    return sums;
  }

  // Returns the loop's results.
  Values writeStrips() {
    if (!isAdjoint() && keptTerms() == 0) return writePasses(b.size(0), b.size(0), count);
    Op* strips = b.createFor(b.div(b.add(count, b.size(stripLength - 1)), b.size(stripLength)), "strip");
    b.within(strips->body(), [&] {
      Value *first = startOfPiece(strips, stripLength), *rest = b.sub(count, first);
      Value* length = b.select(b.binary(Kind::Lt, rest, b.size(stripLength)), rest, b.size(stripLength));
      const Values sums = writeBlocks(first, length);
      for (const auto& [address, stream] : streams)
        if (stream.isPutOff) addTerms(stream, termsFor[address], first, length);
      for (const auto [k, result] : llvm::enumerate(loop->results)) {
        b.module.addCarried(strips, loop->initial(k), result->name);
        strips->next(k) = b.add(strips->carried(k), sumOf(sums[k], length, result->type));
      }
    });
    for (const Value* array : termArrays) b.block->prepend(array->op);
    return strips->results;
  }

  void fetchSavedValues(Value* pass) {
    for (const auto& [address, stream] : streams) {
      const Op* source = rootOf(address)->definedBy(Kind::Opaque);
      if (!source || !source->has(Flag::Derived)) continue;
      for (std::int64_t offset = 0; offset < blockLength * stream.step(); offset += cacheLine) {
        Op* fetch = b.create(Kind::Opaque, at(stream, pass))->set(Flag::Contained);
        fetch->text = b.module.keep("fetch_below($0, " + std::to_string(fetchAhead - offset) + ")");
        fetch->numbers = {0};
      }
    }
  }

  // Returns the array that it goes to, which equal terms share.
  Value* keep(Value* term, Value* start, Value* position) {
    Value*& array = kept[term];
    if (array) return array;
    if (termArrays.size() < kept.size()) {
      Op* local = b.module.makeOp(Kind::Local);
      local->imm = stripLength * term->type.size();
      termArrays.push_back(b.module.addResult(local, Scalar::Ptr, "terms"));
    }
    array = termArrays[kept.size() - 1];
    b.store(within({array, 1, term->type}, start, position), term);
    return array;
  }

  // Each address is read at most once, and written once at the end. Returns the terms of each carried sum.
  Values writePasses(Value* first, Value* firstInStrip, Value* length) {
    Values sums;
    kept.clear();
    b.within(b.createFor(length)->set(Flag::Independent)->body(), [&] {
      Value *position = b.block->arguments[0], *pass = b.add(first, position);
      Cloner copies(b.module);
      copies.map(loop->body()->arguments[0], pass);
      for (const auto [k, sum] : llvm::enumerate(loop->results)) copies.map(loop->carried(k), b.real(sum->type, -0.0));
      llvm::DenseMap<const Value*, Value*> contents; // or, if it is put off, the term
      const auto read = [&](Value* address) {
        Value*& value = contents[address];
        return value = value ? value : b.load(within(streams[address], first, position), streams[address].type);
      };
      for (const Op* op : loop->body()->ops) {
        b.location = op->location;
        if (op->is(Kind::Load)) {
          copies.map(op->result(), read(op->address()));
        } else if (op->effect() == Effect::Write) {
          Value* value = copies[op->operands[1]];
          if (op->is(Kind::Accumulate) && (!streams[op->address()].isPutOff || contents.contains(op->address())))
            value = b.add(read(op->address()), value);
          contents[op->address()] = value;
        } else {
          copies.clone(op, b.block)->set(Flag::Independent, op->is(Kind::MulOrZero) || op->is(Kind::Limit));
        }
      }
      for (const auto& [address, stream] : streams) {
        if (stream.isPutOff) termsFor[address] = keep(contents[address], firstInStrip, position);
        else if (stream.writes()) b.store(within(stream, first, position), contents[address]);
      }
      for (Value* sum : loop->body()->yields) sums.push_back(keep(copies[sum], firstInStrip, position));
    });
    return sums;
  }

  Value* sumOf(Value* terms, Value* length, Type type) {
    Op* sum = b.create(Kind::Opaque, {terms, length}, type)->set(Flag::Pure)->set(Flag::Contained);
    sum->text = type == Scalar::F64 ? "sum_of_terms<double>($0, $1)" : "sum_of_terms<float>($0, $1)";
    sum->numbers = {-terms->op->imm, 0};
    return sum->result();
  }

  void addTerms(const Stream& stream, Value* terms, Value* first, Value* length) {
    if (stream.stride == 0) {
      b.create(Kind::Accumulate, {stream.base, sumOf(terms, length, stream.type)});
      return;
    }
    b.within(b.createFor(length)->set(Flag::Independent)->body(), [&] {
      Value* position = b.block->arguments[0];
      Value* term = b.load(b.index(terms, position, stream.type.size()), stream.type);
      b.create(Kind::Accumulate, {within(stream, first, position), term});
    });
  }

  Builder& b;
  Op* loop;
  Value* count;
  llvm::MapVector<Value*, Stream> streams;
  Values termArrays;
  llvm::DenseMap<const Value*, Value*> kept; // in the passes being written
  llvm::DenseMap<const Value*, Value*> termsFor;
};

bool separateWithin(Builder& b, Block* block) {
  bool changed = false;
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= separateWithin(b, nested);
    const bool isDerived = op->is(Kind::For) && op->has(Flag::Derived);
    changed |= isDerived;
    if (!isDerived || !LoopSeparator(b, op->set(Flag::Derived, false)).run()) block->append(op);
  });
  return changed;
}

} // namespace

bool separateIterations(Module& module, Function& function) {
  Builder b(module, function.body);
  return separateWithin(b, function.body);
}

} // namespace sgc
