// Uniform values stay scalar. Where elements take different paths, the tile takes each path that any of them does,
// under a mask. The last tile is padded with copies of a real element, whose cotangents are zero.
#include "Target/Simd/WriteTile.h"

#include "IR/Clone.h"
#include "Ops/Ops.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace sgc {
namespace {

class TileWriter {
public:
  TileWriter(Module& module, Stage* stage, const Uniformity& uniformity)
      : b(module, nullptr), copies(module), stage(stage), uniformity(uniformity) {}

  void run() {
    const Block* body = stage->body();
    Block* tile = b.module.addBlock(stage);
    copies.map(body->arguments[0], b.module.addArgument(tile, {Scalar::U64, true}, body->arguments[0]->name));
    valid = b.module.addArgument(tile, {Scalar::Bool, true}, "valid");
    // A fused stage only adds to its own buffers, so it can simply run again if a NaN shows.
    b.within(tile, [&] {
      batchOps(body);
      for (Value* term : body->yields) tile->yields.push_back(orZero(valid, wide(term)));
    });
  }

private:
  Value* splat(Value* value) { return value->type.lanes ? value : b.compute<Splat>(value, {value->type.scalar, true}); }
  Value* wide(Value* original) { return splat(copies[original]); }
  Value* like(const Value* target, Value* original) {
    return uniformity.varies(target) ? wide(original) : copies[original];
  }
  Value* orZero(Value* condition, Value* value) {
    return condition ? b.select(condition, value, b.zero(value->type)) : value;
  }
  Value* both(Value* first, Value* second) {
    return first && second ? b.both(splat(first), splat(second)) : first ? first : second;
  }
  Value* any(Value* lanes) { return lanes->type.lanes ? b.compute<AnyLane>(lanes, Scalar::Bool) : lanes; }

  // A copy of `op` on these operands, whose results are lanes where the original's vary.
  template <class T> T* copyWith(const T* op, llvm::ArrayRef<Value*> operands) {
    T* copy = copies.clone(op, b.block);
    copy->operands.assign(operands.begin(), operands.end());
    for (const auto [result, original] : llvm::zip(copy->results, op->results))
      result->type.lanes = uniformity.varies(original);
    return copy;
  }

  Values copiesOf(llvm::ArrayRef<Value*> originals) {
    return llvm::to_vector<4>(llvm::map_range(originals, [&](Value* each) { return copies[each]; }));
  }

  void batchOps(const Block* block) {
    if (endsInThrow(block)) {
      // An adjoint stage repeats a run that did not throw.
      if (!stage->adjoint) b.create<Bail>({});
      return;
    }
    for (const Op* op : block->ops) {
      b.location = op->location;
      if (op->is<RequireData, Checkpoint>()) continue;
      if (const RequireUnchanged* claim = op->as<RequireUnchanged>(); claim && !claim->checksCopy) continue;
      if (uniformity.runsByLane(op)) runByLane(op);
      else if (const If* branch = op->as<If>()) batchIf(branch);
      else if (const Allocate* allocation = op->as<Allocate>()) batchAllocation(allocation);
      else if (const Delete* release = op->as<Delete>()) batchDelete(release);
      else if (const Loop* loop = op->as<Loop>()) batchLoop(loop);
      else if (const Load* load = op->as<Load>()) batchLoad(load);
      else if (const ScalarWrite* write = op->as<ScalarWrite>()) batchWrite(write);
      else if (op->isPure()) batchArithmetic(op);
      else batchOther(op);
    }
  }

  // An index as the sum of what varies, what the body computes for all lanes, and what is known before it runs.
  struct Terms {
    Value *varying, *uniform, *outside, *constant;
  };

  void sortTerms(Value* term, Terms& terms) {
    const Op* op = term->op;
    const bool isWide = op && op->is<Cast>() && op->operands[0]->type.size() == 8 && op->operands[0]->type.isInteger();
    if (uniformity.varies(term) && op && (isWide || op->is<Add>())) {
      for (Value* operand : op->operands) sortTerms(operand, terms);
      return;
    }
    Value*& sum = uniformity.varies(term) ? terms.varying
                  : term->isConstant()    ? terms.constant
                  : isInside(term, stage) ? terms.uniform
                                          : terms.outside;
    sum = b.add(sum, b.cast(copies[term], Scalar::I64));
  }

  // Each lane's address comes early and common offsets last, so that loops and neighbours share the former.
  void batchIndex(const Index* op) {
    Value* zero = b.zero(Scalar::I64);
    Terms terms{b.zero({Scalar::I64, true}), zero, zero, zero};
    sortTerms(op->position(), terms);
    Value* pointer = copies[op->base()];
    pointer = splat(b.index(pointer, pointer->type.lanes ? splat(terms.outside) : terms.outside, op->stride));
    for (Value* term : {terms.varying, terms.uniform, terms.constant})
      pointer = b.index(pointer, splat(term), op->stride);
    copies.map(op->result(), pointer);
  }

  void batchArithmetic(const Op* op) {
    if (op->is<Index>() && uniformity.varies(op->result()) && !memory.isInterleaved(op->result()))
      return batchIndex(op->as<Index>());
    if (op->is<Seed>()) return copies.map(op->result(), orZero(valid, wide(op->operands[0])));
    if (op->is<StopGradient, Varying>() || op->is<DataOnly, Adjacent, Narrow, Retype>())
      return copies.map(op->result(), copies[op->operands[0]]);
    if (op->is<FusedSeed>()) return copies.map(op->result(), splat(b.real(Scalar::F64, 1)));
    if (op->is<Limit>() && !op->as<Limit>()->crossesStages && stage->fused)
      return copies.map(op->result(), like(op->result(), op->operands[0]));
    Values operands;
    for (Value* operand : op->operands) operands.push_back(like(op->result(), operand));
    const bool mayTrap = op->is<Div, Rem>() && op->result()->type.isInteger() && !operands[1]->isConstant();
    if (mayTrap && mask && operands[1]->type.lanes)
      operands[1] = b.select(mask, operands[1], b.integer(operands[1]->type, 1));
    if (op->is<MulOrZero>() && stage->fused) {
      Value* product = b.create<Mul>(operands, operands[0]->type)->result();
      product->name = op->result()->name;
      return copies.map(op->result(), product);
    }
    Op* copy = copyWith(op, operands);
    const bool isInterleaved = llvm::any_of(op->operands, [&](const Value* x) { return memory.isInterleaved(x); });
    if (AddressOp* address = copy->as<AddressOp>()) address->interleaved = isInterleaved;
    if (Distance* distance = copy->as<Distance>()) distance->interleaved = isInterleaved;
  }

  void batchOther(const Op* op) {
    Values operands = copiesOf(op->operands);
    if (const Push* push = op->as<Push>(); push && !memory.pointsTo.popsOf(push).empty())
      for (const auto [operand, result] : llvm::zip(operands, memory.pointsTo.popsOf(push).front()->results))
        operand = uniformity.varies(result) ? splat(operand) : operand;
    if (op->is<AddToSpareSum>()) operands[1] = b.compute<LaneSum>(orZero(valid, splat(operands[1])), Scalar::F64);
    Contract* product = copyWith(op, operands)->as<Contract>();
    if (!product) return;
    for (const Contract::Role role : Contract::roles)
      product->interleaved.push_back(memory.isInterleaved(op->as<Contract>()->matrix(role).pointer) ? 1 : 0);
    product->orZero &= !stage->fused;
  }

  Value* laneNumbers() { return b.compute<LaneNumbers>(valid, {Scalar::U64, true}); }
  Value* extract(Value* value, Value* lane) {
    return value->type.lanes ? b.compute<Extract>({value, lane}, value->type.scalar) : value;
  }

  // The padding repeats a real element, so it must not add to that element's result or to a total. But it must add to
  // its own memory, or it would go on to store a different result.
  Value* lanesThatWrite(const Op* op) {
    if (op->is<Transpose>()) return both(mask, valid); // a pullback need not be linear
    const Accumulate* addition = op->as<Accumulate>();
    if (!addition) return mask;
    const Value* root = rootOf(addition->address());
    const bool isShared = root->definedBy<ThreadCopy>() ? stage->addsToTotals : !isInside(root, stage);
    return isShared ? both(mask, valid) : mask;
  }

  void runByLane(const Op* op) {
    Value* running = lanesThatWrite(op);
    For* loop = b.createFor(b.add(b.compute<LaneMax>(laneNumbers(), Scalar::U64), b.size(1)), "lane");
    loop->reversed = op->is<Transpose>() || (op->is<Call>() && op->as<Call>()->reversed);
    Value* lane = loop->index();
    Op *guard = nullptr, *copy = nullptr;
    b.within(loop->body(), [&] { guard = b.createIf(running ? extract(running, lane) : b.boolean(true)); });
    b.within(guard->body(), [&] {
      Values operands;
      for (Value* operand : op->operands) operands.push_back(extract(copies[operand], lane));
      copy = copies.clone(op, b.block);
      copy->operands = operands;
    });
    for (const auto [result, original] : llvm::zip(copy->results, op->results)) {
      const Type type{result->type.scalar, true};
      const unsigned k = loop->addCarried(b.module, b.zero(type), result->name);
      b.within(guard->body(), [&, &result = result] {
        b.block->yields.push_back(b.compute<Insert>({loop->carried(k), lane, result}, type));
      });
      guard->blocks[1]->yields.push_back(loop->carried(k));
      loop->next(k) = b.module.addResult(guard, type);
      copies.map(original, loop->results[k]);
    }
  }

  // One allocation serves the tile. If it is not interleaved, each lane points to its own stretch of it.
  void batchAllocation(const Allocate* op) {
    Values counts = copiesOf(op->operands);
    for (Value*& count : counts) count = count->type.lanes ? largest(count) : count;
    Allocate* copy = copyWith(op, counts);
    copy->interleaved = true;
    Value* start = copy->result();
    start->type.lanes = false;
    if (memory.isInterleaved(op->result())) return;
    Value* firsts = counts.empty() ? laneNumbers() : b.mul(laneNumbers(), splat(counts[0]));
    copies.map(op->result(), b.index(splat(start), firsts, std::max<std::int64_t>(op->size, 1)));
  }

  // Memory that another lane may still be using stays in the pool until the tile ends.
  void batchDelete(const Delete* op) {
    if (!mask && !uniformity.varies(op->address())) copyWith(op, copies[op->address()]);
  }

  bool isInLoopOfBody(const Op* op) const {
    for (const Block* block = op->parent; block->parent != stage; block = block->outer())
      if (block->parent->is<Loop>()) return true;
    return false;
  }

  Value* largest(Value* count) { return b.compute<LaneMax>(orZero(mask, count), Scalar::U64); }

  ScalarAccess* copyAccess(const ScalarAccess* op, Values operands, Value* condition) {
    if (condition) operands.push_back(condition);
    ScalarAccess* copy = copyWith(op, operands);
    copy->interleaved = memory.isInterleaved(op->address());
    return copy;
  }

  void batchLoad(const Load* op) {
    Value *pointer = copies[op->address()], *own = op->mask() ? copies[op->mask()] : nullptr;
    Value* condition = pointer->type.lanes      ? both(mask, own ? splat(own) : nullptr)
                       : own && own->type.lanes ? any(both(mask, own))
                                                : own;
    Value* loaded = copyAccess(op, {pointer}, condition)->result();
    loaded->type.lanes |= memory.isInterleaved(op->address());
    if (loaded->type == Type(Scalar::Bool, true)) {
      loaded->type.scalar = Scalar::U8; // a mask is wider than the bools in memory
      loaded = b.cast(loaded, Scalar::Bool);
    }
    copies.map(op->result(), uniformity.varies(op->result()) ? loaded : extract(loaded, b.size(0)));
  }

  void batchWrite(const ScalarWrite* op) {
    Value *pointer = copies[op->address()], *value = wide(op->value()),
          *own = op->mask() ? copies[op->mask()] : nullptr;
    if (value->type.isBool()) value = b.cast(value, Scalar::U8);
    const bool isInterleaved = memory.isInterleaved(op->address()), adds = op->is<Accumulate>();
    if (pointer->type.lanes) {
      copyAccess(op, {pointer, value}, both(lanesThatWrite(op), own ? splat(own) : nullptr));
      return;
    }
    Value* lanes = isInterleaved && !uniformity.sparesIdleLanes(op, op->address()) ? nullptr : lanesThatWrite(op);
    if (own && own->type.lanes) lanes = both(lanes, own);
    if (adds) value = orZero(lanes, value);
    else if (lanes)
      value = b.select(lanes, value,
                       b.create<Load>(pointer, value->type, /*nullable=*/false, /*interleaved=*/true)->result());
    // In a loop the tile is added as it is, to be summed once at the end.
    if (!isInterleaved && !isInLoopOfBody(op)) value = b.compute<LaneSum>(value, value->type.scalar);
    copyAccess(op, {pointer, value}, own ? any(own->type.lanes ? lanes : own) : nullptr);
  }

  // Fills an arm of `branch` from `arm`, or with zeros.
  void fillArm(Block* into, const Op* op, const Block* arm) {
    b.within(into, [&] {
      if (arm) batchOps(arm);
      for (const auto [k, result] : llvm::enumerate(op->results))
        into->yields.push_back(arm && !endsInThrow(arm) ? like(result, arm->yields[k])
                                                        : b.zero({result->type.scalar, uniformity.varies(result)}));
    });
  }

  Op* branchOn(Value* condition, const Op* op, const Block* first, const Block* second) {
    If* branch = b.createIf(condition);
    fillArm(branch->blocks[0], op, first);
    fillArm(branch->blocks[1], op, second);
    for (const auto [result, yield] : llvm::zip(op->results, branch->body()->yields))
      b.module.addResult(branch, yield->type, result->name);
    return branch;
  }

  void batchIf(const If* op) {
    Value* condition = copies[op->condition()];
    if (op->shortcut && condition->type.lanes) condition = any(both(mask, condition));
    std::array<Values, 2> results;
    if (!uniformity.diverges(op)) results[0] = branchOn(condition, op, op->blocks[0], op->blocks[1])->results;
    else
      for (const int side : op->reversed ? std::array{1, 0} : std::array{0, 1}) {
        const llvm::SaveAndRestore narrowed(mask, both(mask, side == 0 ? condition : b.invert(condition)));
        const Block* arm = op->blocks[side];
        if (arm->ops.empty())
          llvm::transform(arm->yields, std::back_inserter(results[side]), [&](Value* yield) { return wide(yield); });
        else results[side] = branchOn(any(mask), op, arm, nullptr)->results;
      }
    for (const auto [k, result] : llvm::enumerate(op->results))
      copies.map(result, uniformity.diverges(op) ? b.select(condition, results[0][k], results[1][k]) : results[0][k]);
  }

  void batchLoop(const Loop* op) {
    const For* counted = op->as<For>();
    const bool diverges = uniformity.diverges(op);
    Value* count = counted ? copies[counted->count()] : nullptr;
    Values initials;
    for (unsigned k = 0; k < op->results.size(); ++k) initials.push_back(like(op->carried(k), op->initial(k)));
    Values wideInitials;
    for (Value* initial : initials) wideInitials.push_back(diverges ? splat(initial) : nullptr);
    Loop* loop = b.createLike(op, counted ? Values{diverges ? largest(count) : count} : Values());
    loop->results.clear();
    if (counted) loop->as<For>()->independent = false; // its values are vectors already
    b.module.addBlock(loop);
    if (counted) copies.map(counted->index(), b.module.addArgument(loop->body(), Scalar::U64, counted->index()->name));
    else loop->body()->yields = {nullptr};
    for (const auto [k, initial] : llvm::enumerate(initials)) {
      loop->addCarried(b.module, initial, op->carried(k)->name);
      copies.map(op->carried(k), loop->carried(k));
      copies.map(op->results[k], loop->results[k]);
    }

    const llvm::SaveAndRestore outerMask(mask);
    b.within(loop->body(), [&] {
      if (diverges && counted) mask = both(mask, b.lt(splat(b.block->arguments[0]), count));
      else if (diverges)
        mask = loop->carried(loop->addCarried(b.module, mask ? mask : b.integer({Scalar::Bool, true}, 1), "running"));
      batchOps(op->body());
      for (unsigned k = 0; k < initials.size(); ++k) {
        Value* next = endsInThrow(op->body()) ? loop->carried(k) : like(op->carried(k), op->next(k));
        loop->next(k) = next;
        if (!diverges) continue;
        // Each lane's result is the value that it left with.
        const unsigned last = next->type.lanes ? k : loop->addCarried(b.module, wideInitials[k]);
        Value* latest = b.select(mask, splat(next), loop->carried(last));
        loop->next(last) = latest;
        copies.map(op->results[k], loop->results[last]);
      }
      if (counted) return;
      Value* again = endsInThrow(op->body()) ? b.boolean(false) : copies[op->decision()];
      if (diverges) again = loop->next(initials.size()) = both(mask, again);
      b.block->yields[0] = any(again);
    });
  }

  Builder b;
  Cloner copies;
  Stage* stage;
  const Uniformity& uniformity;
  const TileMemory& memory = uniformity.memory;
  Value* mask = nullptr; // the lanes that are running, or null for all
  Value* valid = nullptr;
};

} // namespace

void addTileBody(Module& module, Stage* stage, const Uniformity& uniformity) {
  TileWriter(module, stage, uniformity).run();
}

} // namespace sgc
