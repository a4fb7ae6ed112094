// The region is cut into phases, each a loop over the threads. What a thread keeps from one phase to the next is in an
// array with a place for each. A branch or a loop that holds a barrier is taken alike by all, so it stays outside.
#include "Transforms/Teams/SpreadTeam.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/MathExtras.h>

namespace sgc {
namespace {

bool holdsBarrier(const Op* op) { return llvm::any_of(op->blocks, containsOp<Barrier>); }
bool holdsLoop(const Op* op) { return op->is<Loop>() || llvm::any_of(op->blocks, containsOp<Loop>); }

// The `is_mine` that decides whether an iteration does anything at all, if its pieces are the iterations.
const IsMine* guardOf(const For* loop) {
  const auto effects = llvm::to_vector(llvm::make_filter_range(loop->body()->ops, std::not_fn(&Op::isPure)));
  const IsMine* guard = effects.empty() ? nullptr : effects[0]->as<IsMine>();
  if (!guard || guard->ordinal() != loop->index() || guard->chunk()->integer() != 0 || effects.size() > 2)
    return nullptr;
  const If* work = effects.size() == 2 ? effects[1]->as<If>() : nullptr;
  if (effects.size() == 2 && (!work || work->condition() != guard->result() || !work->blocks[1]->ops.empty()))
    return nullptr;
  const auto staysOtherwise = [&](unsigned k) {
    const Value* next = loop->next(k);
    if (const Select* choice = next->definedBy<Select>())
      return choice->condition() == guard->result() && choice->ifFalse() == loop->carried(k);
    return work && next->op == work &&
           work->blocks[1]->yields[llvm::find(work->results, next) - work->results.begin()] == loop->carried(k);
  };
  return guard->isOfLoop && llvm::all_of(llvm::seq(loop->carriedCount()), staysOtherwise) ? guard : nullptr;
}

class Spreader {
public:
  Spreader(Builder& b, Value* size, const Aliasing& aliasing) : b(b), size(size), aliasing(aliasing) {}

  void spread(Block* block) {
    std::vector<Op*> ops = std::exchange(block->ops, {});
    prepareMemory(ops);
    int locks = 0;
    for (Op* op : ops) {
      locks += op->is<BeginExclusive>() ? 1 : op->is<EndExclusive>() ? -1 : 0;
      b.location = op->location;
      if (op->is<MeetingOp>()) endPhase();
      else if (holdsBarrier(op)) spreadWithin(op->as<BlockOp>());
      else if (holdsLoop(op) && locks == 0) addInOwnPhase(op);
      else add(op);
    }
  }

  // Memory that others can reach must outlast its phase, even if no later one names it.
  void finish() {
    endPhase();
    for (Allocate* local : reachable) moveToArray(local);
  }

private:
  // Memory of a varying size goes back to the heap. No exception leaves a region, so nothing in it needs a guard.
  void prepareMemory(std::vector<Op*>& ops) {
    std::erase_if(ops, [](const Op* op) { return op->is<Guard, Dismiss>(); });
    Block releases;
    for (Op* op : ops) {
      Allocate* memory = endsWithBlock(op) ? op->as<Allocate>() : nullptr;
      if (memory && !memory->count() && !aliasing.isPrivate(memory->result())) reachable.push_back(memory);
      if (!memory || !memory->count()) continue;
      memory->region = memory->zeroed ? Region::tape : Region::heap;
      if (!memory->zeroed)
        b.within(&releases, [&] { b.create<Delete>(memory->result(), {}, Region::heap, memory->layout); });
    }
    llvm::append_range(ops, releases.ops);
  }

  For* phaseOf(const Value* value) const {
    Op* holder = value->block() ? value->block()->parent : nullptr;
    return phases.contains(holder) ? holder->as<For>() : nullptr;
  }
  bool isUniform(Value* value) const { return !phaseOf(resolved(value)) && !homes.contains(resolved(value)); }

  void inPhase(llvm::function_ref<void()> fill) {
    if (!phase) phases.insert(phase = b.createFor(size, "thread"));
    b.within(phase->body(), fill);
  }

  void endPhase() {
    phase = nullptr;
    fetched.clear();
  }

  void inFrontOf(const Op* op, llvm::function_ref<void()> fill) {
    Block added;
    b.within(&added, fill);
    op->parent->take(llvm::find(op->parent->ops, op), added);
  }

  Value* placeIn(Value* array, Value* thread) { return b.index(array, thread, array->definedBy<Allocate>()->size); }
  Value* addArray(Type type) { return b.allocate(Region::block, size, type.size())->result(); }

  void moveToArray(Allocate* local) {
    if (local->result()->replacement) return;
    For* own = phaseOf(local->result());
    constexpr std::int64_t cacheLine = 64;
    Allocate* array = nullptr;
    inFrontOf(own, [&] { array = b.createLike(local, size); });
    array->size = static_cast<std::int64_t>(llvm::alignTo(local->size, cacheLine));
    inFrontOf(local, [&] { local->result()->replacement = placeIn(array->result(), own->index()); });
    std::erase(own->body()->ops, local);
  }

  // The array that holds each thread's value.
  Value* homeOf(Value* value) {
    if (Value* home = homes.lookup(value)) return home;
    const For* own = phaseOf(value);
    Value* home = nullptr;
    inFrontOf(own, [&] { home = addArray(value->type); });
    b.within(own->body(), [&] { b.store(placeIn(home, own->index()), value); });
    return homes[value] = home;
  }

  // What stands for a value in the open phase.
  Value* fetch(Value* value) {
    value = resolved(value);
    if (isUniform(value) || phaseOf(value) == phase) return value;
    if (phaseOf(value) && value == phaseOf(value)->index()) return phase->index();
    if (Allocate* local = localAt(value)) return moveToArray(local), fetch(value);
    if (Value* known = fetched.lookup(value)) return known;
    Value* copy = nullptr;
    if (phaseOf(value) && value->op->isPure())
      copy = b.createLike(value->op, llvm::map_to_vector(value->op->operands, [&](Value* x) { return fetch(x); }))
                 ->result();
    else copy = b.load(placeIn(homeOf(value), phase->index()), value->type);
    copy->nameIfUnnamed(value->name);
    return fetched[value] = copy;
  }

  void keep(llvm::ArrayRef<Value*> values, llvm::ArrayRef<Value*> arrays) {
    if (!arrays.empty())
      inPhase([&] {
        const Values own = llvm::map_to_vector<4>(values, [&](Value* value) { return fetch(value); });
        for (const auto [value, array] : llvm::zip(own, arrays)) b.store(placeIn(array, phase->index()), value);
      });
    endPhase();
  }

  // The first thread's value, which all have. The array is read once no phase is open.
  std::function<Value*()> decide(Value* value) {
    if (isUniform(value)) return [value] { return resolved(value); };
    return [this, value, home = homeOf(resolved(value))] { return b.load(home, value->type); };
  }

  void spreadWithin(BlockOp* op) {
    Values arrays;
    for (Value* result : op->results) {
      if (phase) inFrontOf(phase, [&] { arrays.push_back(addArray(result->type)); });
      else arrays.push_back(addArray(result->type));
      homes[result] = arrays.back();
    }
    const std::function<Value*()> decision = op->is<While>() ? nullptr : decide(op->decision());
    Loop* loop = op->as<Loop>();
    for (unsigned k = 0; loop && k < loop->carriedCount(); ++k) homes[loop->carried(k)] = arrays[k];
    keep(llvm::ArrayRef(op->operands).take_back(loop ? arrays.size() : 0), loop ? arrays : Values());

    Op* shell = b.createLike(op, decision ? Values{decision()} : Values());
    shell->results.clear();
    for (Block* block : op->blocks)
      b.within(b.module.addBlock(shell), [&] {
        if (op->is<For>())
          block->arguments[0]->replacement = b.module.addArgument(b.block, Scalar::U64, block->arguments[0]->name);
        spread(block);
        if (op->is<While>()) b.block->yields = {block->yields[0]};
        Value* again = op->is<While>() && !isUniform(block->yields[0]) ? addAgain(block->yields[0]) : nullptr;
        keep(llvm::ArrayRef(block->yields).take_back(arrays.size()), arrays);
        if (again) b.block->yields = {b.load(again, Scalar::Bool)};
      });
  }

  // In an array of its own, since that of a carried value is about to change.
  Value* addAgain(Value* again) {
    Value* array = nullptr;
    inPhase([&] {
      inFrontOf(phase, [&] { array = addArray(Scalar::Bool); });
      b.store(placeIn(array, phase->index()), fetch(again));
    });
    return array;
  }

  // So that what sets it up cannot keep it from running on real threads.
  void addInOwnPhase(Op* op) {
    endPhase();
    add(op);
    phase->parallel = Parallel::threads;
    endPhase();
  }

  void add(Op* op) {
    if (op->isPure() && llvm::all_of(op->operands, [&](Value* x) { return isUniform(x); }))
      return phase ? inFrontOf(phase, [&] { b.block->append(op); }) : b.block->append(op);
    inPhase([&] {
      for (Value*& operand : op->operands) operand = fetch(operand);
      for (Block* nested : op->blocks) forEachUse(nested, [&](Value*& use, Block*) { use = fetch(use); });
      answer(op);
    });
  }

  // As OpenMP's libraries cut a loop: the first threads take one iteration more.
  std::pair<Value*, Value*> ownRun(Value* total) {
    Value *thread = phase->index(), *least = b.div(total, size), *longer = b.binary<Rem>(total, size);
    Value* isLonger = b.lt(thread, longer);
    return {b.add(b.mul(thread, least), b.select(isLonger, thread, longer)),
            b.add(least, b.cast(isLonger, Scalar::U64))};
  }

  Value* isMine(const IsMine* op) {
    if (op->chunk()->integer() != 0)
      return b.eq(b.binary<Rem>(b.div(op->ordinal(), op->chunk()), size), phase->index());
    const auto [first, count] = ownRun(op->total());
    return b.lt(b.sub(op->ordinal(), first), count);
  }

  // In place of passing over the other threads' iterations.
  void keepToOwnRun(For* loop) {
    const IsMine* guard = guardOf(loop);
    if (!guard) return;
    const auto [first, count] = ownRun(loop->count());
    guard->result()->replacement = b.boolean(true);
    std::erase(loop->body()->ops, guard);
    Value* whole = loop->index();
    loop->body()->arguments[0] = b.module.addArgument(loop->body(), Scalar::U64);
    loop->body()->arguments.pop_back();
    b.atStartOf(loop->body(), [&] { whole->replacement = b.add(first, loop->index()); });
    loop->count() = count;
  }

  // Appends the op, or what it comes to for the phase's thread.
  void answer(Op* op) {
    if (const AskTeam* ask = op->as<AskTeam>()) {
      Value* answer = ask->question == Question::get_thread_num    ? phase->index()
                      : ask->question == Question::get_num_threads ? size
                                                                   : b.lt(b.size(1), size);
      op->result()->replacement = b.cast(answer, op->result()->type.scalar);
    } else if (const IsMine* piece = op->as<IsMine>()) {
      op->result()->replacement = isMine(piece);
    } else if (!op->is<MeetingOp>()) {
      if (Loop* loop = op->as<Loop>()) loop->parallel = Parallel::no;
      if (For* loop = op->as<For>()) keepToOwnRun(loop);
      for (Block* nested : op->blocks) b.rewrite(nested, [&](Op* inner) { answer(inner); });
      b.block->append(op);
    }
  }

  Builder& b;
  Value* size;
  const Aliasing& aliasing;
  For* phase = nullptr;
  llvm::DenseSet<const Op*> phases;
  llvm::DenseMap<const Value*, Value*> homes, fetched;
  std::vector<Allocate*> reachable;
};

} // namespace

void spreadTeam(Builder& b, Block* region, Value* size, const Aliasing& aliasing) {
  Spreader spreader(b, size, aliasing);
  spreader.spread(region);
  spreader.finish();
}

} // namespace sgc
