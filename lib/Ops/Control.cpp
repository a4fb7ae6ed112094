#include "Ops/Builder.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

DEFINE_OP(If, "if");
DEFINE_OP(For, "for");
DEFINE_OP(While, "while");
DEFINE_OP(Outlined, "outlined");
DEFINE_OP(Bail, "bail");
DEFINE_OP(Fail, "fail");

const Fail* failureOf(const Op* op) {
  if (!op->is<If>() || !op->results.empty() || op->blocks[0]->ops.empty() == op->blocks[1]->ops.empty()) return nullptr;
  const llvm::ArrayRef<Op*> ops = op->blocks[op->blocks[0]->ops.empty() ? 1 : 0]->ops;
  return llvm::all_of(ops.drop_back(), std::mem_fn(&Op::isPure)) ? ops.back()->as<Fail>() : nullptr;
}

bool haveSameTypes(llvm::ArrayRef<Value*> left, llvm::ArrayRef<Value*> right) {
  return std::ranges::equal(left, right, {}, &Value::type, &Value::type);
}

// A stage has one more result than it yields, in front.
void BlockOp::forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> flow) const {
  for (const Block* block : blocks)
    for (const auto [yield, result] : llvm::zip(llvm::reverse(block->yields), llvm::reverse(results)))
      flow(yield, result);
}

void BlockOp::addCompanions(Builder& b, Companions& companions) {
  const unsigned unyielded = results.size() - body()->yields.size();
  llvm::SmallVector<unsigned> positions;
  for (const auto [k, result] : llvm::enumerate(Values(results)))
    if (companions.needsOne(result)) {
      positions.push_back(k - unyielded);
      companions.define(result, b.module.addResult(this, result->type));
    }
  for (Block* block : blocks) {
    companions.addWithin(block);
    for (const unsigned k : positions) block->yields.push_back(companions.of(block->yields[k]));
  }
}

bool Outlined::isWellFormed() const {
  return blocks.size() == 1 && body()->arguments.empty() && haveSameTypes(body()->yields, results);
}

bool If::isWellFormed() const {
  return blocks.size() == 2 && !condition()->type.lanes && llvm::all_of(blocks, [&](const Block* arm) {
           return arm->arguments.empty() && haveSameTypes(arm->yields, results);
         });
}

// The same arm runs backward, and yields what it adds to the cotangents of outer values.
void If::reverse(Adjoints& d) {
  const auto seeds = llvm::map_to_vector(results, [&](Value* result) { return d.of(result); });
  If* adjoint = d.b.createIf(condition());
  adjoint->reversed = !reversed;
  const std::array arms{d.reverseBlock(blocks[0], adjoint->blocks[0], seeds),
                        d.reverseBlock(blocks[1], adjoint->blocks[1], seeds)};
  llvm::SetVector<Value*> outer;
  for (const Adjoints::Cotangents& arm : arms)
    for (const auto& [primal, cotangent] : arm) outer.insert(primal);
  for (Value* primal : outer) {
    for (const auto [arm, block] : llvm::zip(arms, adjoint->blocks))
      block->yields.push_back(arm.contains(primal) ? arm.lookup(primal) : d.b.zero(primal->type));
    d.add(primal, d.b.module.addResult(adjoint, primal->type, cotangentName(d.b.module, primal)));
  }
}

unsigned Loop::addCarried(Module& module, Value* initial, llvm::StringRef name) {
  operands.push_back(initial);
  body()->yields.push_back(module.addArgument(body(), initial->type, name));
  module.addResult(this, initial->type, name);
  return carriedCount() - 1;
}

void Loop::removeCarried(unsigned k) {
  const unsigned fromEnd = carriedCount() - k;
  for (Values* list : {&operands, &body()->arguments, &body()->yields, &results}) list->erase(list->end() - fromEnd);
}

void Loop::forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> flow) const {
  for (unsigned k = carriedCount(); k-- > 0;)
    for (const Value* to : {results[k], carried(k)}) {
      flow(next(k), to);
      flow(initial(k), to);
    }
}

void Loop::addCompanions(Builder& b, Companions& companions) {
  llvm::SmallVector<std::pair<unsigned, unsigned>> added;
  for (const unsigned k : llvm::seq(carriedCount())) {
    if (!companions.needsOne(results[k])) continue;
    const unsigned companion = addCarried(b.module, companions.of(initial(k)));
    added.emplace_back(k, companion);
    companions.define(carried(k), carried(companion));
    companions.define(results[k], results[companion]);
  }
  companions.addWithin(body());
  for (const auto& [k, companion] : added) next(companion) = companions.of(next(k));
}

// As many iterations run backward. They carry the cotangents of the carried values, and sums for the outer ones.
void Loop::reverse(Adjoints& d) {
  Builder& b = d.b;
  const For* counted = as<For>();
  Value* count = counted ? counted->count() : nullptr;
  if (!counted) {
    const unsigned k = addCarried(b.module, b.size(0), "iterations");
    b.within(body(), [&] { next(k) = b.add(carried(k), b.size(1)); });
    count = results[k];
  }
  const std::function<void(For*)> finishReplay = d.beginReplay(*this, count);

  For* adjoint = b.createFor(count, counted ? counted->index()->name : "");
  adjoint->reversed = true;
  const auto carry = [&](Value* primal) {
    Value* start = d.of(primal) ? d.of(primal) : b.zero(primal->type);
    return adjoint->carried(adjoint->addCarried(b.module, start, cotangentName(b.module, primal)));
  };
  Values seeds(counted ? 0 : 1), inside, initials; // the last two for each active carried value
  for (const auto [k, result] : llvm::enumerate(results)) {
    seeds.push_back(d.isActive(result) ? carry(result) : nullptr);
    if (!d.isActive(result)) continue;
    inside.push_back(carried(k));
    initials.push_back(initial(k));
  }
  // Each term goes straight into its sum. Adding them up at the end of an iteration would keep them all in registers.
  Adjoints::Cotangents sums;
  forEachUse(body(), [&](Value*& use, Block*) {
    if (d.isActive(use) && !isInside(use, this) && !sums.contains(use)) sums[use] = carry(use);
  });

  const Adjoints::Cotangents inner = d.reverseBlock(body(), adjoint->body(), seeds, sums);
  unsigned k = 0;
  for (Value* primal : inside)
    adjoint->next(k++) = inner.contains(primal) ? inner.lookup(primal) : b.zero(primal->type);
  for (const auto& [primal, before] : sums) {
    if (Value* after = inner.lookup(primal); after && after != before) {
      adjoint->next(k) = after;
      d.replace(primal, adjoint->results[k]);
    }
    ++k;
  }
  const Values totals = adjoint->results;
  if (finishReplay) finishReplay(adjoint);
  for (const auto [start, total] : llvm::zip(initials, totals)) d.add(start, total);
}

bool For::isWellFormed() const {
  return blocks.size() == 1 && !count()->type.lanes && haveSameTypes(body()->arguments, operands) &&
         haveSameTypes(initials(), results) && haveSameTypes(body()->yields, results);
}

bool While::isWellFormed() const {
  return blocks.size() == 1 && haveSameTypes(body()->arguments, initials()) && haveSameTypes(initials(), results) &&
         !body()->yields.empty() && again()->type.isBool() &&
         haveSameTypes(llvm::ArrayRef(body()->yields).drop_front(), results);
}

} // namespace sgc
