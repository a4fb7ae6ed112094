#include "Analysis/Aliasing.h"
#include "Transforms/Loops/LoopRewrites.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopedHashTable.h>

namespace sgc {
namespace {

// Compares pure ops by what they compute.
struct SameComputation : llvm::DenseMapInfo<const Op*> {
  static unsigned getHashValue(const Op* op) {
    return llvm::hash_combine(op->info().number, op->info().hashAttributes(*op),
                              llvm::hash_combine_range(op->operands.begin(), op->operands.end()));
  }
  static bool isEqual(const Op* a, const Op* b) {
    const auto isMarker = [](const Op* op) { return op == getEmptyKey() || op == getTombstoneKey(); };
    if (a == b || isMarker(a) || isMarker(b)) return a == b;
    return &a->info() == &b->info() && a->operands == b->operands && a->info().haveSameAttributes(*a, *b) &&
           a->result()->type == b->result()->type;
  }
};

class Simplifier {
public:
  Simplifier(Module& module, Function& function) : b(module, function.body), aliasing(function) {}

  bool changed = false;

  void simplifyBlock(Block* block) {
    const llvm::ScopedHashTableScope scope(computed);
    bool hasThrown = false;
    b.rewrite(block, [&](Op* op) {
      if (!hasThrown) visit(op);
      else discard(op);
      hasThrown |= op->effects().neverReturns;
    });
    for (Value*& yield : block->yields) applyFacts(yield);
  }

private:
  // The latest accesses whose value is still in memory. Few enough to search.
  using Accesses = llvm::SmallVector<const ScalarAccess*, 8>;
  static constexpr std::size_t mostAccesses = 48;

  void replace(Value* old, Value* with) {
    with->nameIfUnnamed(old->name);
    old->replacement = with;
    changed = true;
  }

  void discard(const Op* op) {
    for (Value* result : op->results) result->replacement = b.zero(result->type);
    changed = true;
  }

  void applyFacts(Value*& use) {
    if (Value* known = use->type.isBool() ? facts.lookup(use) : nullptr) {
      use = known;
      changed = true;
    }
  }

  static Function* knownTarget(const Op* op) {
    const NativeCall* call = op->as<NativeCall>();
    const FunctionRef* target =
        call && call->binds(Symbol::Pointer) ? call->operands[0]->definedBy<FunctionRef>() : nullptr;
    return target ? target->lowered : nullptr;
  }

  void visit(Op* op) {
    for (Value*& operand : op->operands) applyFacts(operand);
    if (op->isPure()) return visitPure(op);
    if (If* branch = op->as<If>()) return visitIf(branch);
    if (ScalarAccess* access = op->as<ScalarAccess>()) return visitAccess(access);
    if (const Delete* release = op->as<Delete>(); release && release->address()->isConstant()) return discard(op);
    if (const Pop* pop = op->as<Pop>(); pop && cancelsPush(pop)) return;
    if (Function* callee = knownTarget(op)) {
      const Op* call = op->as<NativeCall>()->callInstead(b, callee);
      for (const auto [old, result] : llvm::zip(op->results, call->results)) replace(old, result);
      changed = true;
      return forgetClobbered(call);
    }
    forgetClobbered(op);
    for (Block* body : op->blocks) {
      const Accesses outside = accesses;
      simplifyBlock(body);
      accesses = outside;
    }
    if (!op->is<Loop>() || !replaceLoop(op->as<Loop>())) b.block->append(op);
  }

  // They meet once a branch of a fused body is merged with its adjoint.
  bool cancelsPush(const Pop* pop) {
    std::vector<Op*>& ops = b.block->ops;
    const auto found = std::find_if(ops.rbegin(), ops.rend(), [](const Op* each) { return !each->isPure(); });
    const Push* push = found == ops.rend() ? nullptr : (*found)->as<Push>();
    if (!push || push->pair != pop->pair) return false;
    for (const auto [result, value] : llvm::zip(pop->results, push->operands)) replace(result, value);
    ops.erase(std::prev(found.base()));
    return true;
  }

  void visitPure(Op* op) {
    if (Value* simpler = op->fold(b)) return replace(op->result(), simpler);
    if (Value* earlier = computed.lookup(op)) return replace(op->result(), earlier);
    const Field* field = op->as<Field>();
    if (const Select* choice = field ? choiceOfLocals(field->base()) : nullptr)
      return replace(op->result(), b.select(choice->condition(), b.field(choice->ifTrue(), field->offset),
                                            b.field(choice->ifFalse(), field->offset)));
    computed.insert(op, op->result());
    b.block->append(op);
  }

  // As std::max and `c ? a : b` give. Accessing each side apart lets the locals be promoted.
  static const Select* choiceOfLocals(const Value* pointer) {
    const Select* choice = pointer->type.lanes ? nullptr : pointer->definedBy<Select>();
    if (!choice) return nullptr;
    const auto isLocal = [](Value* side) { return localAt(splitOffset(side).first) || choiceOfLocals(side); };
    return isLocal(choice->ifTrue()) || isLocal(choice->ifFalse()) ? choice : nullptr;
  }

  void accessEachSide(const ScalarAccess* op, const Select* choice) {
    If* branch = b.createIf(choice->condition());
    for (const unsigned side : {0, 1})
      b.within(branch->blocks[side], [&] {
        ScalarAccess* copy = b.createLike(op, op->operands);
        copy->address() = side == 0 ? choice->ifTrue() : choice->ifFalse();
        b.block->yields = copy->results;
      });
    if (op->is<Load>()) replace(op->result(), b.module.addResult(branch, op->type()));
    forgetClobbered(op);
    changed = true;
  }

  void visitAccess(ScalarAccess* op) {
    Value* pointer = op->address();
    if (const Value* mask = op->mask()) {
      if (mask->integer() == 0) return discard(op);
      if (mask->integer() || (op->is<Load>() && !op->nullable && aliasing.isSafeToLoad(pointer, op->type()))) {
        op->operands.pop_back();
        changed = true;
      }
    }
    if (const Select* choice = choiceOfLocals(pointer)) return accessEachSide(op, choice);
    if (!op->is<Accumulate>() && !op->untyped)
      for (const ScalarAccess* earlier : llvm::reverse(accesses)) {
        if (earlier->address() != pointer || earlier->type() != op->type() ||
            (earlier->mask() && earlier->mask() != op->mask()))
          continue;
        if (op->is<Load>()) return replace(op->result(), resolved(earlier->scalar()));
        if (earlier->is<Load>() && earlier->result() == op->scalar() && !pointer->type.lanes) return discard(op);
      }
    const bool accumulates = op->is<Store>() && makeAccumulate(op->as<Store>());
    forgetClobbered(op);
    if (accumulates) return;
    b.block->append(op);
    if (op->is<Accumulate>() || op->nullable || op->untyped) return;
    if (accesses.size() == mostAccesses) accesses.erase(accesses.begin());
    accesses.push_back(op);
  }

  // `*p = *p + x` has a cheaper adjoint as an accumulate. But lanes that share an address would each add to it.
  bool makeAccumulate(const Store* store) {
    const BinaryOp* sum = store->value()->definedBy<BinaryOp>();
    if (store->address()->type.lanes || !store->type().isReal() || !store->isPlain() || !sum || !sum->is<Add, Sub>())
      return false;
    const Load* old = sum->left()->definedBy<Load>();
    if (!old || old->address() != store->address() || old->mask() || !llvm::is_contained(accesses, old)) return false;
    Accumulate* addition = b.accumulate(store->address(), sum->is<Add>() ? sum->right() : b.neg(sum->right()));
    addition->locked = store->locked;
    if (store->mask()) addition->operands.push_back(store->mask());
    return changed = true;
  }

  void forgetClobbered(const Op* writer) {
    if (writer->effect() < Effect::Write) return;
    llvm::erase_if(accesses, [&](const ScalarAccess* access) { return aliasing.mayClobber(writer, access); });
  }

  void splice(Block* block, llvm::ArrayRef<Value*> results, llvm::ArrayRef<Value*> yields) {
    for (Op* op : block->ops) b.block->append(op);
    for (const auto [result, yield] : llvm::zip(results, yields)) replace(result, yield);
    changed = true;
  }

  void visitIf(If* op) {
    Value*& condition = op->condition();
    if (const Not* inverted = condition->definedBy<Not>(); inverted && !op->shortcut) {
      condition = inverted->input();
      applyFacts(condition);
      std::swap(op->blocks[0], op->blocks[1]);
      op->reversed = !op->reversed;
    }
    if (const auto known = condition->integer()) {
      Block* arm = op->blocks[*known != 0 ? 0 : 1];
      simplifyBlock(arm);
      return splice(arm, op->results, arm->yields);
    }
    for (const unsigned side : {0, 1}) {
      const Accesses outside = accesses;
      if (!op->shortcut) facts[condition] = b.boolean(side == 0);
      simplifyBlock(op->blocks[side]);
      facts.erase(condition);
      accesses = outside;
    }
    forgetClobbered(op);
    selectResults(op);
    if (op->blocks[0]->ops.empty() && op->blocks[1]->ops.empty()) changed = true;
    else if (!mergeWithPrevious(op)) b.block->append(op);
  }

  // A result that neither arm computes is a select.
  void selectResults(If* op) {
    Values &first = op->blocks[0]->yields, &second = op->blocks[1]->yields;
    for (unsigned k = op->results.size(); k-- > 0;) {
      Value *a = endsInThrow(op->blocks[0]) ? second[k] : first[k],
            *c = endsInThrow(op->blocks[1]) ? first[k] : second[k];
      if (isInside(a, op) || isInside(c, op)) continue;
      replace(op->results[k], b.select(op->condition(), a, c));
      op->results.erase(op->results.begin() + k);
      for (Values* yields : {&first, &second}) yields->erase(yields->begin() + k);
    }
    if (endsInThrow(op->blocks[0]) == endsInThrow(op->blocks[1])) return;
    // What follows a check that throws needs no branch.
    Block* normal = op->blocks[endsInThrow(op->blocks[0]) ? 1 : 0];
    if (normal->ops.empty()) return;
    If* check = b.createIf(op->condition());
    const unsigned throwing = normal == op->blocks[0] ? 1 : 0;
    for (Op* inner : std::exchange(op->blocks[throwing]->ops, {})) check->blocks[throwing]->append(inner);
    splice(normal, op->results, normal->yields);
    normal->ops.clear();
  }

  // Joins two ifs on one condition, which is what an early exit leaves.
  bool mergeWithPrevious(const If* op) {
    std::vector<Op*>& ops = b.block->ops;
    const auto found = std::find_if(ops.rbegin(), ops.rend(), [](const Op* each) { return !each->isPure(); });
    If* previous = found == ops.rend() ? nullptr : (*found)->as<If>();
    if (!previous || previous->condition() != op->condition() || previous->shortcut || op->shortcut) return false;
    const auto needsPrevious = [&](const Op* each) {
      return llvm::any_of(each->operands, [&](const Value* x) { return x->op == previous; }) ||
             (each->effects().mayTrap && mayThrow(previous));
    };
    if (std::any_of(ops.rbegin(), found, needsPrevious) || llvm::any_of(previous->blocks, endsInThrow) ||
        llvm::any_of(op->blocks, endsInThrow))
      return false;
    // A tile takes both arms, so what they push and pop must keep its order.
    const auto usesTape = containsOp<TapeTransfer, Call>;
    const auto eitherUsesTape = [&](int side) {
      return usesTape(previous->blocks[side]) || usesTape(op->blocks[side]);
    };
    if (eitherUsesTape(0) && eitherUsesTape(1)) return false;
    std::rotate(std::prev(found.base()), found.base(), ops.end());
    for (const unsigned side : {0, 1}) {
      Block *into = previous->blocks[side], *from = op->blocks[side];
      forEachUse(from, [&](Value*& use, Block*) {
        use = resolved(use);
        if (use->op == previous) use = into->yields[llvm::find(previous->results, use) - previous->results.begin()];
      });
      for (Op* inner : from->ops) into->append(inner);
      llvm::append_range(into->yields, from->yields);
    }
    for (Value* result : op->results) replace(result, b.module.addResult(previous, result->type));
    aliasing.forget(previous);
    return changed = true;
  }

  bool replaceLoop(Loop* loop) {
    for (unsigned k = 0; k < loop->carriedCount(); ++k) {
      if (loop->next(k) != loop->carried(k) && loop->next(k) != loop->initial(k)) continue;
      loop->carried(k)->replacement = loop->initial(k);
      replace(loop->results[k], loop->initial(k));
      loop->removeCarried(k--);
    }
    For* counted = loop->as<For>();
    const bool isReplaced = unroll(b, loop) || (!counted && makeCounted(b, loop->as<While>()));
    changed |= isReplaced || (counted && (reserveBeforeLoop(b, counted) || solveInductions(b, counted)));
    return isReplaced;
  }

  Builder b;
  Aliasing aliasing;
  llvm::ScopedHashTable<const Op*, Value*, SameComputation> computed;
  llvm::DenseMap<const Value*, Value*> facts;
  Accesses accesses;
};

} // namespace

bool simplify(Module& module, Function& function) {
  Simplifier simplifier(module, function);
  simplifier.simplifyBlock(function.body);
  resolveUses(function.body);
  return simplifier.changed;
}

void optimize(Module& module, Function& function) {
  constexpr int mostRounds = 24;
  for (int round = 0; round < mostRounds; ++round) {
    bool changed = false;
    while (promoteLocals(module, function)) changed = true;
    for (const auto pass :
         {simplify, removeIdleGuards, removeLateWrites, removeDeadCode, hoistInvariants, hoistChecks, scopeAllocations})
      changed |= pass(module, function);
    if (!changed) break;
  }
}

} // namespace sgc
