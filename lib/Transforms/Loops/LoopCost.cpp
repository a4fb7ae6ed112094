#include "Transforms/Loops/LoopCost.h"

#include "Analysis/Footprint.h"
#include "Analysis/Sums.h"
#include "Transforms/Loops/LoopNest.h"

namespace sgc {
namespace {

constexpr double mathCall = 20, division = 4, usualCount = 32;

bool readsEarlierStore(const For* loop) {
  const auto footprintOf = [](const Op* op) { return Footprint(op, op->effects().accesses[0]); };
  return anyOp(loop->body(), [&](const Op* store) {
    return store->is<Store>() && anyOp(loop->body(), [&](const Op* load) {
             return load->is<Load>() && rootOf(load->operands[0]) == rootOf(store->operands[0]) &&
                    mayMeetInLaterIteration(footprintOf(store), footprintOf(load), loop);
           });
  });
}

} // namespace

double costOf(const Op* op) {
  if (const Math* math = op->as<Math>()) return math->shape() >= MathShape::PiecewiseLinear ? 1 : mathCall;
  if (op->is<Special>()) return mathCall;
  if (op->is<ScalarAccess>()) return 1;
  if (!op->isPure() || !op->result()->type.isReal()) return 0;
  return op->is<Div>() ? division : 1;
}

double likelyCount(const Value* count) {
  return count->integer() ? static_cast<double>(*count->integer()) : usualCount;
}

double likelyRuns(const Op* op) {
  return op->is<For>() ? likelyCount(op->as<For>()->count()) : op->is<While>() ? usualCount : 1;
}

double likelyWork(const Block* block) {
  double work = 0;
  for (const Op* op : endsInThrow(block) ? std::vector<Op*>() : block->ops) {
    const Contract* product = op->as<Contract>();
    work += product ? 2 * likelyCount(product->rows()) * likelyCount(product->columns()) : costOf(op);
    for (const Block* nested : op->blocks) work += likelyRuns(op) * likelyWork(nested);
  }
  return work;
}

bool isProductLoop(const Op* op) {
  if (!op->is<For>() || likelyRuns(op) < 8) return false;
  double cost = 0;
  bool multiplies = false;
  for (const Op* each : op->body()->ops) {
    if (!each->blocks.empty()) return false;
    cost += costOf(each);
    multiplies |= each->is<Mul>() && llvm::all_of(each->operands, [](Value* x) { return x->definedBy<Load>(); });
  }
  return multiplies && cost <= 4;
}

bool isVectorLoop(Module& module, const Op* op) {
  constexpr std::size_t mostOps = 400;
  const For* loop = op->as<For>();
  if (!loop || likelyRuns(op) < usualCount || loop->body()->ops.size() > mostOps) return false;
  Block discarded;
  Builder b(module, &discarded);
  const auto suits = [&](const Op* each) {
    const ScalarAccess* access = each->as<ScalarAccess>();
    if (!access) return (each->blocks.empty() && !each->is<Special, Contract>()) || isProductLoop(each);
    const auto place = Nest(b, nullptr, loop).address(access->address(), access->type().size());
    return place && std::abs(place->strides[1]->integer().value_or(2)) <= 1;
  };
  return llvm::all_of(loop->body()->ops, suits) && !readsEarlierStore(loop) &&
         llvm::all_of(llvm::seq(loop->carriedCount()), [&](unsigned k) { return isOnlyAddedTo(loop, k); });
}

} // namespace sgc
