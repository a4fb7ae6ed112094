// In a loop along each element's row, a tile would gather and scatter an entry at a time. It can move blocks of entries
// as whole vectors instead, which reads a few iterations early and writes a few late.
#include "Target/Simd/OutsideArrays.h"
#include "Target/Simd/Passes.h"
#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// As in <shardgrad/simd/rows.h>.
constexpr std::int64_t rowBlock = 8;
constexpr std::int64_t fewestEntries = 2;

class RowJoiner {
public:
  // The builder is in front of the loop, which is in no block.
  RowJoiner(Builder& b, const For* loop, const Stage* stage) : b(b), loop(loop), stage(stage) {}

  bool run() {
    // A check in the loop may guard the later reads.
    if (loop->count()->integer().value_or(fewestEntries) < fewestEntries || containsOp<Bail>(loop->body()))
      return false;
    llvm::DenseMap<const Op*, Values> joined; // the first operands of what replaces each
    const OutsideArrays arrays(stage, loop->body());
    for (const Users& users : arrays.all()) {
      const Values rows = llvm::map_to_vector<4>(users, [&](const Op* op) { return rowsOf(op->as<ScalarAccess>()); });
      if (llvm::is_contained(rows, nullptr) || !mayReorder(users)) continue;
      for (const auto [op, start] : llvm::zip(users, rows)) joined[op] = operandsFor(op->as<ScalarAccess>(), start);
    }
    b.rewrite(loop->body(), [&](Op* op) {
      if (const auto found = joined.find(op); found != joined.end()) replace(op->as<ScalarAccess>(), found->second);
      else b.block->append(op);
    });
    return !joined.empty();
  }

private:
  using Users = OutsideArrays::Users;

  // For each lane, the address in iteration 0. Null unless it goes on from there an entry at a time.
  Value* rowsOf(const ScalarAccess* op) {
    if (!op) return nullptr;
    const bool isMaskKnown = !op->mask() || !isInside(op->mask(), loop);
    if (op->parent != loop->body() || !op->isPlain() || !op->type().isReal() || usesLongDouble(op) || !isMaskKnown)
      return nullptr;
    return op->address()->type.lanes ? startOf(op->address(), op->type().size()) : nullptr;
  }

  Value* startOf(Value* pointer, std::int64_t size) {
    const AddressOp* op = pointer->definedBy<AddressOp>();
    if (!op || !op->isPlain() || !isInside(pointer, loop)) return nullptr;
    const Index* index = op->as<Index>();
    if (op->is<Field>() || (index && index->position()->isConstant())) {
      Value* start = startOf(op->base(), size);
      return start ? b.field(start, index ? index->position()->bits * index->stride : op->as<Field>()->offset)
                   : nullptr;
    }
    const Splat* splat = index && index->stride == size ? index->position()->definedBy<Splat>() : nullptr;
    if (!splat || isInside(op->base(), loop)) return nullptr;
    const auto offset = Nest(b, nullptr, loop).integer(splat->scalar());
    if (!offset || offset->strides[1]->integer() != 1) return nullptr;
    return b.index(op->base(), b.compute<Splat>(offset->base, {Scalar::I64, true}), size);
  }

  // All read, all add, or they take one entry and write it once at the end.
  static bool mayReorder(const Users& users) {
    const auto comesFirst = [&](const Op* op) {
      return op->is<Load>() && op->operands[0] == users.back()->operands[0];
    };
    return llvm::all_of(users, std::mem_fn(&Op::is<Load>)) || llvm::all_of(users, std::mem_fn(&Op::is<Accumulate>)) ||
           llvm::all_of(llvm::drop_end(users), comesFirst);
  }

  Values operandsFor(const ScalarAccess* op, Value* rows) {
    Allocate* block = b.local(rowBlock * op->type().size());
    block->interleaved = true;
    block->result()->name = "block";
    return {rows, block->result(), loop->index(), loop->count(),
            op->mask() ? op->mask() : b.integer({Scalar::Bool, true}, 1)};
  }

  void replace(const ScalarAccess* op, Values operands) {
    b.location = op->location;
    if (op->is<Load>()) {
      op->result()->replacement = b.create<ReadRow>(operands, op->type(), loop->reversed)->result();
      op->result()->replacement->name = op->result()->name;
    } else {
      operands.push_back(op->scalar());
      b.create<WriteRow>(operands, {}, loop->reversed, op->is<Accumulate>());
    }
  }

  Builder& b;
  const For* loop;
  const Stage* stage;
};

} // namespace

bool joinRows(Module& module, Function& function) {
  Builder b(module, nullptr);
  bool changed = false;
  walkEach<Stage>(function.body, [&](const Stage* stage) {
    if (stage->blocks.size() < 2) return;
    b.rewriteAll(stage->blocks[1], [&](Op* op) {
      if (const For* loop = op->as<For>()) changed |= RowJoiner(b, loop, stage).run();
      b.block->append(op);
    });
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
