// Where an element loads an index or a pointer, and then uses the memory that it leads to, each body gets a loop in
// front that computes the same addresses for later elements. <shardgrad/ad/lookout.h> fetches them, if that is worth
// it.
#include "Analysis/Polynomial.h"
#include "Target/Simd/Passes.h"
#include "Target/Simd/Stream.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// As in <shardgrad/ad/lookout.h>.
constexpr std::size_t mostTargets = 8;

const For* loopAround(const Op* op, const Stage* stage) {
  do op = op->parent->parent;
  while (op != stage && !op->is<For>());
  return op->as<For>();
}

// Which of a plain body's values could be computed for another element, with no harm.
class Foresight {
public:
  explicit Foresight(const Stage* stage) : stage(stage) {
    walk(stage->body(), [&](const Op* op) {
      for (Value* pointer : op->writtenPointers()) written.insert(rootOf(pointer));
      mayStop |= !stage->adjoint && (op->effects().mayThrow || op->effects().neverReturns);
    });
    known.insert(stage->body()->arguments[0]), own.insert(stage->body()->arguments[0]);
    walk(stage->body(), [&](const Op* op) { visit(op); });
  }

  bool knows(const Value* value) const { return !isInside(value, stage) || known.contains(value) || isIndex(value); }
  // Whether it depends on something that the element loads.
  bool isLookedUp(const Value* value) const { return known.contains(value) && lookedUp.contains(value); }
  // The loop whose every iteration loads a part of it, if there is one.
  const For* listOf(const Value* value) const { return lists.lookup(value); }

private:
  bool isIndex(const Value* value) const {
    const For* loop = value->owner ? value->owner->parent->as<For>() : nullptr;
    return loop && value == loop->index();
  }

  // A check in the body may be all that keeps any other address valid.
  bool isInOwnRecord(Value* pointer) const {
    const Value* base = splitOffset(pointer).first;
    const Index* index = base->definedBy<Index>();
    if (!index || !splitOffset(index->base()).first->definedBy<Elements>()) return false;
    const Cast* cast = index->position()->definedBy<Cast>();
    return (cast ? cast->input() : index->position()) == stage->body()->arguments[0];
  }

  bool isSafe(const Load* load) const {
    if (load->mask() || !load->isPlain() || written.contains(rootOf(load->address()))) return false;
    if (isInOwnRecord(load->address())) return true;
    const For* loop = load->parent->parent->as<For>();
    return !mayStop && (loop ? loop->parent == stage->body() && knows(loop->count()) : load->parent == stage->body());
  }

  void visit(const Op* op) {
    const Load* load = op->as<Load>();
    const bool isCheap = op->is<AddressOp, BinaryOp, Cast, Select, Distance, ThreadCopy>() && op->isPure() &&
                         !op->effects().mayTrap && !op->result()->type.isReal();
    if (!(load ? isSafe(load) : isCheap) || !llvm::all_of(op->operands, [&](Value* x) { return knows(x); })) return;
    const For* list = load ? load->parent->parent->as<For>() : nullptr;
    for (const Value* operand : op->operands) {
      if (listOf(operand) && list && listOf(operand) != list) return;
      list = list ? list : listOf(operand);
    }
    const Value* result = op->result();
    known.insert(result);
    lists[result] = list;
    if (llvm::any_of(op->operands, [&](Value* x) { return own.contains(x); })) own.insert(result);
    if ((load && own.contains(result)) || llvm::any_of(op->operands, [&](Value* x) { return lookedUp.contains(x); }))
      lookedUp.insert(result);
  }

  const Stage* stage;
  bool mayStop = false;
  llvm::DenseSet<const Value*> written, known, own, lookedUp;
  llvm::DenseMap<const Value*, const For*> lists;
};

// Appends the loop for one body.
class LookoutWriter {
public:
  LookoutWriter(Builder& b, const Stage* stage, const Foresight& foresight)
      : b(b), stage(stage), foresight(foresight) {}

  // Returns whether there is anything to fetch. A plain body overlaps the waits for single numbers by itself.
  bool write(Value* element, bool needsRows) {
    const For* later = b.createFor(b.create<LaterCount>(element, Type(Scalar::U64))->result());
    b.within(later->body(), [&] {
      laterElement = b.create<LaterElement>({element, later->index()}, Type(Scalar::U64))->result();
      laterElement->name = "later";
      walkUnlessThrown(stage->body(), [&](const Op* op) {
        for (const Access& access : op->effects().accesses)
          if (access.mode != Access::Free && foresight.isLookedUp(access.pointer)) add(op, access);
      });
      for (const auto [number, target] : llvm::enumerate(targets))
        b.within(target.block, [&, number = number, &target = target] {
          Value* bytes = b.add(target.rowBytes ? target.rowBytes : b.size(0), b.size(target.last - target.first));
          b.create<FetchLater>(
              {b.size(static_cast<std::int64_t>(number)), b.field(target.address, target.first), bytes});
        });
      for (For* list : llvm::make_second_range(lists)) b.block->append(list);
    });
    const auto isRow = [](const Target& each) { return each.rowBytes || each.last - each.first >= cacheLine; };
    return needsRows ? llvm::any_of(targets, isRow) : !targets.empty();
  }

private:
  struct Target {
    Block* block;
    Value* address;
    std::int64_t first, last;  // of the bytes from there
    Value* rowBytes = nullptr; // more, for a loop or a product
  };

  // An index that loads nothing stays at zero, where its row begins.
  Value* copyOf(Value* value, const For* list) {
    if (!isInside(value, stage)) return value;
    if (value == stage->body()->arguments[0]) return laterElement;
    if (!value->op) return list && value == list->index() ? lists[list]->index() : b.size(0);
    Values operands;
    for (Value* operand : value->op->operands) operands.push_back(copyOf(operand, list));
    const bool isInList = list && isInside(value, list);
    Value*& copy = made[{value, isInList ? list : nullptr}];
    if (!copy)
      b.within(isInList ? lists[list]->body() : b.block, [&] { copy = b.createLike(value->op, operands)->result(); });
    return copy;
  }

  // Its copy goes after all else, so that it can use the rest.
  Block* blockFor(const For* list) {
    if (!list) return b.block;
    if (!lists.contains(list)) {
      For* copy = b.createFor(copyOf(list->count(), nullptr));
      b.block->ops.pop_back();
      lists[list] = copy;
    }
    return lists[list]->body();
  }

  Value* rowBytesOf(const Op* op, const Access& access) {
    const For* loop = loopAround(op, stage);
    Value* count = loop && isInside(access.pointer, loop) ? loop->count() : nullptr;
    if (const auto& x = access.matrix) count = x->columnStep->integer() == 0 ? x->rows : x->columns;
    if (!count || !foresight.knows(count) || foresight.listOf(count)) return nullptr;
    return b.mul(b.sub(copyOf(count, nullptr), b.size(1)), b.size(access.type.size()));
  }

  void add(const Op* op, const Access& access) {
    const For* list = foresight.listOf(access.pointer);
    Block* block = blockFor(list);
    Value *address = copyOf(access.pointer, list),
          *rowBytes = loopAround(op, stage) == list && !access.matrix ? nullptr : rowBytesOf(op, access);
    for (Target& each : targets) {
      if (each.block != block || rootOf(each.address) != rootOf(address)) continue;
      const auto offset = (Polynomial::offsetOf(address) - Polynomial::offsetOf(each.address)).constant();
      if (!offset || std::abs(*offset) > 4 * cacheLine) continue;
      each.first = std::min(each.first, *offset), each.last = std::max(each.last, *offset + access.type.size());
      each.rowBytes = each.rowBytes ? each.rowBytes : rowBytes;
      return;
    }
    if (targets.size() < mostTargets) targets.push_back({block, address, 0, access.type.size(), rowBytes});
  }

  Builder& b;
  const Stage* stage;
  const Foresight& foresight;
  Value* laterElement = nullptr;
  llvm::DenseMap<std::pair<const Value*, const For*>, Value*> made;
  llvm::MapVector<const For*, For*> lists;
  llvm::SmallVector<Target> targets;
};

} // namespace

bool lookAhead(Module& module, Function& function) {
  bool changed = false;
  walkEach<Stage>(function.body, [&](const Stage* stage) {
    if (stage->schedule != Schedule::chunks || stage->isNested()) return;
    const Foresight foresight(stage);
    for (Block* body : llvm::reverse(stage->blocks)) {
      Block start;
      Builder b(module, &start, stage->location);
      if (!LookoutWriter(b, stage, foresight).write(body->arguments[0], body == stage->body())) continue;
      body->take(body->ops.begin(), start);
      changed = true;
    }
  });
  return changed;
}

} // namespace sgc
