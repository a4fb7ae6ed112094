#include "Analysis/Aliasing.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopedHashTable.h>

namespace sgc {
namespace {

// Compares pure ops by what they compute.
struct SameComputation : llvm::DenseMapInfo<const Op*> {
  static unsigned getHashValue(const Op* op) {
    return llvm::hash_combine(op->kind, op->imm, llvm::hash_combine_range(op->operands.begin(), op->operands.end()));
  }
  static bool isEqual(const Op* a, const Op* b) {
    const auto isMarker = [](const Op* op) { return op == getEmptyKey() || op == getTombstoneKey(); };
    if (a == b || isMarker(a) || isMarker(b)) return a == b;
    return a->kind == b->kind && a->imm == b->imm && a->operands == b->operands && a->text == b->text &&
           a->flags == b->flags && a->numbers == b->numbers && a->callee == b->callee &&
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
      hasThrown |= op->has(Flag::NoReturn);
    });
    for (Value*& yield : block->yields) applyFacts(yield);
  }

private:
  // The latest accesses whose value is still in memory. Few enough to search.
  using Accesses = llvm::SmallVector<const Op*, 8>;
  static constexpr std::size_t mostAccesses = 48;

  void replace(Value* old, Value* with) {
    if (with->name.empty() && !with->isConstant()) with->name = old->name;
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

  void visit(Op* op) {
    for (Value*& operand : op->operands) applyFacts(operand);
    if (op->info().effect == Effect::None) return visitPure(op);
    if (op->is(Kind::If)) return visitIf(op);
    if (op->is(Kind::Load) || op->is(Kind::Store) || op->is(Kind::Accumulate)) return visitAccess(op);
    if (op->is(Kind::Delete) && op->operands[0]->isConstant()) return discard(op);
    if (const Op* target = op->has(Flag::Indirect) ? op->operands[0]->definedBy(Kind::FunctionRef) : nullptr;
        target && target->callee) {
      *op = Op{.kind = Kind::Call,
               .operands = Values(llvm::drop_begin(op->operands)),
               .results = op->results,
               .callee = target->callee,
               .location = op->location};
      changed = true;
    }
    forgetClobbered(op);
    for (Block* body : op->blocks) {
      const Accesses outside = accesses;
      simplifyBlock(body);
      accesses = outside;
    }
    if (!op->isLoop() || !replaceLoop(op)) b.block->append(op);
  }

  void visitPure(Op* op) {
    if (Value* simpler = b.fold(*op)) return replace(op->result(), simpler);
    if (Value* earlier = computed.lookup(op)) return replace(op->result(), earlier);
    if (const Op* choice = op->is(Kind::Field) ? choiceOfLocals(op->operands[0]) : nullptr)
      return replace(op->result(), b.select(choice->operands[0], b.field(choice->operands[1], op->imm),
                                            b.field(choice->operands[2], op->imm)));
    computed.insert(op, op->result());
    b.block->append(op);
  }

  // As std::max and `c ? a : b` give. Accessing each side apart lets the locals be promoted.
  static const Op* choiceOfLocals(const Value* pointer) {
    const Op* choice = pointer->type.lanes ? nullptr : pointer->definedBy(Kind::Select);
    if (!choice) return nullptr;
    const auto isLocal = [](Value* side) {
      return splitOffset(side).first->definedBy(Kind::Local) || choiceOfLocals(side);
    };
    return isLocal(choice->operands[1]) || isLocal(choice->operands[2]) ? choice : nullptr;
  }

  void accessEachSide(Op* op, const Op* choice) {
    Op* branch = b.createIf(choice->operands[0]);
    for (const unsigned side : {0, 1})
      b.within(branch->blocks[side], [&] {
        Op* copy = b.create(op->kind, op->operands);
        copy->operands[0] = choice->operands[side + 1];
        copy->flags = op->flags;
        if (op->is(Kind::Load)) b.block->yields = {b.module.addResult(copy, op->accessType())};
      });
    if (op->is(Kind::Load)) replace(op->result(), b.module.addResult(branch, op->accessType()));
    forgetClobbered(op);
    changed = true;
  }

  void visitAccess(Op* op) {
    Value* pointer = op->operands[0];
    if (const Value* mask = op->mask()) {
      if (mask->integer() == 0) return discard(op);
      if (mask->integer() ||
          (op->is(Kind::Load) && !op->has(Flag::Nullable) && aliasing.isSafeToLoad(pointer, op->accessType()))) {
        op->operands.pop_back();
        changed = true;
      }
    }
    if (const Op* choice = choiceOfLocals(pointer)) return accessEachSide(op, choice);
    if (op->is(Kind::Load))
      for (const Op* earlier : llvm::reverse(accesses))
        if (earlier->operands[0] == pointer && earlier->accessType() == op->accessType() &&
            (!earlier->mask() || earlier->mask() == op->mask()))
          return replace(op->result(), resolved(earlier->is(Kind::Load) ? earlier->result() : earlier->operands[1]));
    if (op->is(Kind::Store)) makeAccumulate(op);
    forgetClobbered(op);
    b.block->append(op);
    if (op->is(Kind::Accumulate) || op->has(Flag::Nullable)) return;
    if (accesses.size() == mostAccesses) accesses.erase(accesses.begin());
    accesses.push_back(op);
  }

  // `*p = *p + x` has a cheaper adjoint as an accumulate. But lanes that share an address would each add to it.
  void makeAccumulate(Op* store) {
    if (store->address()->type.lanes) return;
    const Op* sum = store->operands[1]->op;
    if (!store->accessType().isReal() || store->flags != 0 || !sum || !(sum->is(Kind::Add) || sum->is(Kind::Sub)))
      return;
    const Op* old = sum->operands[0]->definedBy(Kind::Load);
    if (!old || old->operands[0] != store->operands[0] || old->mask() || !llvm::is_contained(accesses, old)) return;
    store->kind = Kind::Accumulate;
    store->operands[1] = sum->is(Kind::Add) ? sum->operands[1] : b.neg(sum->operands[1]);
    changed = true;
  }

  void forgetClobbered(const Op* writer) {
    llvm::erase_if(accesses, [&](const Op* access) { return aliasing.mayClobber(writer, access); });
  }

  void splice(Block* block, llvm::ArrayRef<Value*> results, llvm::ArrayRef<Value*> yields) {
    for (Op* op : block->ops) b.block->append(op);
    for (const auto [result, yield] : llvm::zip(results, yields)) replace(result, yield);
    changed = true;
  }

  void visitIf(Op* op) {
    Value*& condition = op->operands[0];
    if (const Op* inverted = condition->definedBy(Kind::Not)) {
      condition = inverted->operands[0];
      applyFacts(condition);
      std::swap(op->blocks[0], op->blocks[1]);
      op->set(Flag::Reversed, !op->has(Flag::Reversed));
    }
    if (const auto known = condition->integer()) {
      Block* arm = op->blocks[*known != 0 ? 0 : 1];
      simplifyBlock(arm);
      return splice(arm, op->results, arm->yields);
    }
    for (const unsigned side : {0, 1}) {
      const Accesses outside = accesses;
      facts[condition] = b.boolean(side == 0);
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
  void selectResults(Op* op) {
    Values &first = op->blocks[0]->yields, &second = op->blocks[1]->yields;
    for (unsigned k = op->results.size(); k-- > 0;) {
      Value *a = endsInThrow(op->blocks[0]) ? second[k] : first[k],
            *c = endsInThrow(op->blocks[1]) ? first[k] : second[k];
      if (isInside(a, op) || isInside(c, op)) continue;
      replace(op->results[k], b.select(op->operands[0], a, c));
      op->results.erase(op->results.begin() + k);
      for (Values* yields : {&first, &second}) yields->erase(yields->begin() + k);
    }
    if (endsInThrow(op->blocks[0]) == endsInThrow(op->blocks[1])) return;
    // What follows a check that throws needs no branch.
    Block* normal = op->blocks[endsInThrow(op->blocks[0]) ? 1 : 0];
    if (normal->ops.empty()) return;
    Op* check = b.createIf(op->operands[0]);
    const unsigned throwing = normal == op->blocks[0] ? 1 : 0;
    for (Op* inner : std::exchange(op->blocks[throwing]->ops, {})) check->blocks[throwing]->append(inner);
    splice(normal, op->results, normal->yields);
    normal->ops.clear();
  }

  // Joins two ifs on one condition, which is what an early exit leaves.
  bool mergeWithPrevious(Op* op) {
    std::vector<Op*>& ops = b.block->ops;
    const auto found =
        std::find_if(ops.rbegin(), ops.rend(), [](const Op* each) { return each->info().effect != Effect::None; });
    if (found == ops.rend() || !(*found)->is(Kind::If) || (*found)->operands[0] != op->operands[0]) return false;
    Op* previous = *found;
    const auto needsPrevious = [&](const Op* each) {
      return llvm::any_of(each->operands, [&](const Value* x) { return x->op == previous; }) ||
             (mayTrap(each) && mayThrow(previous));
    };
    if (std::any_of(ops.rbegin(), found, needsPrevious) || llvm::any_of(previous->blocks, endsInThrow) ||
        llvm::any_of(op->blocks, endsInThrow))
      return false;
    // A tile takes both arms, so what they push and pop must keep its order.
    const auto usesTape = [](const Block* arm) {
      return anyOp(arm,
                   [](const Op* each) { return each->is(Kind::Push) || each->is(Kind::Pop) || each->is(Kind::Call); });
    };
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

  bool replaceLoop(Op* loop) {
    for (unsigned k = 0; k < loop->results.size(); ++k) {
      if (loop->next(k) != loop->carried(k) && loop->next(k) != loop->initial(k)) continue;
      loop->carried(k)->replacement = loop->initial(k);
      replace(loop->results[k], loop->initial(k));
      b.module.removeCarried(loop, k--);
    }
    const bool isReplaced = unroll(b, loop) || (loop->is(Kind::Loop) && makeCounted(b, loop));
    changed |= isReplaced || (loop->is(Kind::For) && (hoistGrowth(b, loop) || solveInductions(b, loop)));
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
         {simplify, removeIdleGuards, removeLateWrites, removeDeadCode, hoistInvariants, scopeAllocations})
      changed |= pass(module, function);
    if (!changed) break;
  }
}

} // namespace sgc
