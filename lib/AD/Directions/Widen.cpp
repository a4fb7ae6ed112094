// Nothing narrow depends on anything wide. So the wide ops of a block can wait, and share one loop over the directions,
// until an op comes that holds blocks or works on whole arrays. A wide value that outlives its loop has a home: an
// array with an entry for each direction.
#include "AD/Directions/Widen.h"

namespace sgc {
namespace {

constexpr std::int64_t mostDirections = 32;

class Widener {
public:
  Widener(Module& module, const Wideness& wideness, Value* count)
      : b(module, nullptr), wideness(wideness), count(count) {}

  llvm::DenseMap<const Value*, Value*> homes;

  // `targets` has a home for each of the last yields that is wide, which it then no longer yields.
  void widenBlock(Block* block, llvm::ArrayRef<Value*> targets) {
    widenOps(block, [&] {
      const Values last(llvm::ArrayRef(block->yields).take_back(targets.size()));
      if (!endsInThrow(block)) storeAll(targets, last);
      block->yields.pop_back_n(targets.size());
      for (const auto [target, yield] : llvm::zip(targets, last))
        if (!target) block->yields.push_back(yield);
    });
  }

private:
  bool isWide(const Value* value) const { return wideness.isWideNumber(value); }

  void widenOps(Block* block, llvm::function_ref<void()> finish) {
    b.rewrite(block, [&](Op* op) { visit(op); });
    b.within(block, [&] { finish(), closeLoop(); });
  }

  void forEachDirection(llvm::function_ref<void()> fill) {
    if (!loop) {
      b.within(b.module.addBlock(nullptr), [&] { loop = b.createFor(count, "direction"); });
      loop->independent = true;
    }
    b.within(loop->body(), fill);
  }

  void closeLoop() {
    if (loop) b.block->append(std::exchange(loop, nullptr));
  }

  Value* entryOf(Value* array, Type type) { return b.index(array, b.block->arguments[0], type.size()); }

  Value* newHome(const Value* value) {
    Value* home = b.local(mostDirections * value->type.size())->result();
    home->name = value->name;
    return home;
  }

  // Its loop must be closed.
  Value* homeOf(Value* value) {
    if (Value* known = homes.lookup(value)) return known;
    Op* its = value->block()->parent;
    Block made;
    b.within(&made, [&] { homes[value] = newHome(value); });
    its->parent->take(llvm::find(its->parent->ops, its), made);
    b.within(its->body(), [&] { b.store(entryOf(homes[value], value->type), value); });
    return homes[value];
  }

  // Within the open loop.
  Value* inDirection(Value* value) {
    if (!isWide(value) || value->block() == loop->body()) return value;
    return b.load(entryOf(homeOf(value), value->type), value->type);
  }

  // All at once, since one of the values may live in another's target. A null target is passed over.
  void storeAll(llvm::ArrayRef<Value*> targets, llvm::ArrayRef<Value*> values) {
    if (llvm::count(targets, nullptr) == std::ssize(targets)) return;
    forEachDirection([&] {
      Values each;
      for (const auto [target, value] : llvm::zip(targets, values)) each.push_back(target ? inDirection(value) : value);
      for (const auto [target, value] : llvm::zip(targets, each))
        if (target) b.store(entryOf(target, value->type), value);
    });
  }

  // Gives the op's wide results homes in their place. Returns those, with null for the others.
  Values moveResultsToHomes(Op* op) {
    Values targets;
    for (const Value* result : op->results)
      targets.push_back(isWide(result) ? homes[result] = newHome(result) : nullptr);
    llvm::erase_if(op->results, [&](const Value* result) { return isWide(result); });
    return targets;
  }

  bool involvesWide(const Op* op) const {
    const auto reachesWide = [&](const Op* each) {
      return wideness.touches(each) || each->is<Call, ApplyFused>() ||
             (each->is<Stage>() && each->as<Stage>()->adjoint) || (each->is<Push>() && hasWideSlot(each->as<Push>()));
    };
    return reachesWide(op) || llvm::any_of(op->blocks, [&](const Block* block) {
             return anyOp(block, reachesWide) || llvm::any_of(block->yields, [&](Value* x) { return isWide(x); });
           });
  }

  bool hasWideSlot(const Push* push) const {
    return llvm::any_of(llvm::enumerate(push->operands), [&](const auto& each) {
      return !each.value()->type.isPointer() && wideness.isWideSlot(push, each.index());
    });
  }

  void visit(Op* op) {
    if (op->effects().neverReturns) closeLoop();
    if (!involvesWide(op)) return b.block->append(op);
    for (Value* result : op->results) result->pointee = wideness.isWidePointer(result) ? nullptr : result->pointee;
    const ScalarAccess* access = op->as<ScalarAccess>();
    if (access ? !access->type().isPointer() : op->isPure() ? isWide(op->result()) : failureOf(op) != nullptr)
      return moveIntoLoop(op);
    if (access || op->isPure() || op->is<Allocation>()) return scaleLayout(op);
    if (op->is<Loop>()) return widenLoop(op->as<Loop>());
    if (op->is<Push>()) return widenPush(op->as<Push>());
    if (op->is<Call>()) return widenCall(op->as<Call>());
    closeLoop();
    if (op->is<If>()) return widenIf(op->as<If>());
    if (op->is<Stage>()) return widenStage(op->as<Stage>());
    if (op->is<Pop>()) return widenPop(op->as<Pop>());
    if (op->is<Contract>()) return widenContraction(op->as<Contract>());
    if (op->is<MatrixOp>()) return widenMatrices(op->as<MatrixOp>());
    if (op->is<BeginReduction>() || isCallOf(op, {RuntimeFunction::clear_bytes}))
      op->operands[1] = b.mul(op->operands[1], count);
    b.block->append(op);
  }

  void moveIntoLoop(Op* op) {
    forEachDirection([&] {
      for (Value*& operand : op->operands) operand = inDirection(operand);
      if (ScalarAccess* access = op->as<ScalarAccess>(); access && wideness.isWidePointer(access->address())) {
        Index* entry = b.create<Index>({access->address(), b.cast(loop->index(), Scalar::I64)}, Type(Scalar::Ptr),
                                       access->type().size());
        entry->nullable = access->nullable;
        access->address() = entry->result();
      }
      loop->independent &= op->blocks.empty();
      b.block->append(op);
    });
  }

  Value* scaled(Value* offset) { return b.mul(b.cast(offset, Scalar::I64), b.cast(count, Scalar::I64)); }

  void scaleLayout(Op* op) {
    if (const Field* field = op->as<Field>(); field && field->offset != 0) {
      Index* index = b.create<Index>({field->base(), scaled(b.integer(Scalar::I64, field->offset < 0 ? -1 : 1))}, {},
                                     std::abs(field->offset), field->nullable);
      return b.module.handOverResults(op, index);
    }
    if (Index* index = op->as<Index>()) index->position() = scaled(index->position());
    if (Allocate* memory = op->as<Allocate>()) memory->operands = {b.mul(memory->countOrOne(b), count)};
    if (Adopt* memory = op->as<Adopt>()) memory->count() = b.mul(memory->count(), count);
    b.block->append(op);
  }

  void widenIf(If* op) {
    if (isWide(op->condition())) op->condition() = b.boolean(true); // a shortcut
    const Values targets = moveResultsToHomes(op);
    for (Block* arm : op->blocks) widenBlock(arm, targets);
    b.block->append(op);
  }

  // What it carries lives in the home of its result.
  void widenLoop(Loop* op) {
    const Values carried(llvm::ArrayRef(op->body()->arguments).take_back(op->carriedCount()));
    const Values initials(llvm::ArrayRef(op->operands).take_back(op->carriedCount()));
    const Values targets = moveResultsToHomes(op);
    storeAll(targets, initials);
    closeLoop();
    op->operands.pop_back_n(initials.size());
    for (const auto [target, argument, initial] : llvm::zip(targets, carried, initials)) {
      if (target) homes[argument] = target, llvm::erase(op->body()->arguments, argument);
      else op->operands.push_back(initial);
      if (wideness.isWidePointer(argument)) argument->pointee = nullptr;
    }
    widenBlock(op->body(), targets);
    b.block->append(op);
  }

  void widenStage(Stage* op) {
    const Values sums(op->sums()), targets = moveResultsToHomes(op);
    const auto forEachWideSum = [&](llvm::function_ref<void(unsigned k, Value* position)> fill) {
      op->spareSums = 0;
      for (const unsigned k : llvm::seq<unsigned>(sums.size()))
        if (targets[k + 1]) {
          forEachDirection([&] { fill(k, b.add(loop->index(), b.size(op->spareSums))); });
          op->spareSums += mostDirections;
        }
    };
    Values& terms = op->body()->yields;
    widenOps(op->body(), [&] {
      forEachWideSum([&](unsigned k, Value* position) {
        b.create<AddToSpareSum>({position, inDirection(std::exchange(terms[k], nullptr))});
      });
      llvm::erase(terms, nullptr);
    });
    b.block->append(op);
    forEachWideSum([&](unsigned k, Value* position) {
      b.store(entryOf(targets[k + 1], Scalar::F64),
              b.create<SpareSum>({op->record(), position}, Type(Scalar::F64))->result());
    });
  }

  void widenCall(Call* op) {
    const auto parameters = op->callee->body->arguments;
    for (const auto [operand, parameter] : llvm::zip(op->operands, parameters)) {
      if (!isWide(parameter) && parameter->type == operand->type) continue;
      Value* home = newHome(operand);
      storeAll(home, std::exchange(operand, home));
    }
    closeLoop();
    llvm::copy_if(moveResultsToHomes(op), std::back_inserter(op->operands), std::identity());
    op->operands.push_back(count);
    b.block->append(op);
  }

  // Takes the wide numbers out of what a push takes or a pop gives.
  Values takeWideSlots(const TapeTransfer* op, Values& slots) const {
    Values taken, left;
    for (const auto [k, value] : llvm::enumerate(slots))
      (!value->type.isPointer() && wideness.isWideSlot(op, k) ? taken : left).push_back(value);
    slots = left;
    return taken;
  }

  // The wide part of a pair has its number negated.
  void widenPush(Push* op) {
    const Values numbers = takeWideSlots(op, op->operands);
    if (!op->operands.empty()) b.block->append(op);
    if (numbers.empty()) return;
    forEachDirection([&] {
      b.create<Push>(llvm::map_to_vector(numbers, [&](Value* each) { return inDirection(each); }), {}, -op->pair);
      loop->pairs = {-op->pair};
      loop->independent = false;
    });
    closeLoop();
  }

  void widenPop(Pop* op) {
    const Values numbers = takeWideSlots(op, op->results);
    for (const Value* each : numbers) homes[each] = newHome(each);
    if (!numbers.empty())
      forEachDirection([&] {
        Pop* pop = b.create<Pop>({}, {}, -op->pair);
        for (const Value* each : numbers)
          b.store(entryOf(homes[each], each->type), b.module.addResult(pop, each->type, each->name));
        loop->pairs = {-op->pair};
        loop->reversed = true;
        loop->independent = false;
      });
    closeLoop();
    if (!op->results.empty()) b.block->append(op);
  }

  // That of direction k.
  template <class M> M sliceOf(M x, Value* k) {
    if (!wideness.isWidePointer(x.pointer)) return x;
    x.pointer = b.index(x.pointer, k, x.type.size());
    x.rowStep = scaled(x.rowStep), x.columnStep = scaled(x.columnStep);
    return x;
  }

  // The directions are contiguous, so they make the best rows. But a narrow matrix is best multiplied whole.
  void widenContraction(Contract* op) {
    const auto isNarrowMatrix = [&](Contract::Role role) {
      const MatrixRef x = op->matrix(role);
      return !wideness.isWidePointer(x.pointer) && x.rowStep->integer() != 0 && x.columnStep->integer() != 0;
    };
    const bool keepsShape = op->rows()->integer() != 1 && llvm::any_of(Contract::factors, isNarrowMatrix);
    Value* turns = keepsShape ? count : std::exchange(op->rows(), count);
    b.forEach(turns, [&](Value* turn) {
      for (const Contract::Role role : Contract::roles) {
        const bool hasDirections = wideness.isWidePointer(op->matrix(role).pointer);
        MatrixRef x = sliceOf(op->matrix(role), keepsShape ? turn : b.size(0));
        if (!keepsShape) {
          x.pointer = entryAt(b, x, turn, b.size(0));
          x.rowStep = b.integer(Scalar::I64, hasDirections ? 1 : 0);
        }
        op->setMatrix(role, x);
      }
      b.block->append(op);
    });
  }

  void widenMatrices(MatrixOp* op) {
    forEachDirection([&] {
      for (const unsigned k : llvm::seq(op->matrixCount()))
        llvm::copy(sliceOf(op->matrix(k), loop->index()).operands(),
                   &op->operands[std::size_t{k} * Matrix::operandCount]);
      op->operands.back() = inDirection(op->operands.back()); // a product's factor
      loop->independent = false;
      b.block->append(op);
    });
    closeLoop();
  }

  Builder b;
  const Wideness& wideness;
  Value* count;
  For* loop = nullptr; // that is still open, and so in no block
};

void forgetTypesOfWideParameters(const Function& function, const Wideness& wideness) {
  for (Value* parameter : function.body->arguments)
    if (wideness.isWidePointer(parameter)) parameter->pointee = nullptr;
}

} // namespace

void widenSweep(Module& module, const Function& sweep, const Wideness& wideness, Value* count) {
  forgetTypesOfWideParameters(sweep, wideness);
  Widener(module, wideness, count).widenBlock(sweep.body, {});
}

void widenCallee(Module& module, const Function& callee, const Wideness& wideness) {
  forgetTypesOfWideParameters(callee, wideness);
  Block* body = callee.body;
  const Values parameters = std::exchange(body->arguments, {});
  llvm::DenseMap<const Value*, Value*> homes;
  for (Value* parameter : parameters)
    if (wideness.isWideNumber(parameter)) homes[parameter] = module.addArgument(body, Scalar::Ptr, parameter->name);
    else body->arguments.push_back(parameter);
  const Values targets = llvm::map_to_vector<4>(body->yields, [&](const Value* result) {
    return wideness.isWideNumber(result) ? module.addArgument(body, Scalar::Ptr, "result") : nullptr;
  });
  Widener widener(module, wideness, module.addArgument(body, Scalar::U64, "directions"));
  widener.homes = std::move(homes);
  widener.widenBlock(body, targets);
}

} // namespace sgc
