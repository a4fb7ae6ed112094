// Raises sums of products of two loads, over one or two counted loops, to `contract` ops.
#include "Analysis/Aliasing.h"
#include "Analysis/Footprint.h"
#include "Transforms/Loops/LoopNest.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// Below this, a loop of known length is better left to unroll.
constexpr std::int64_t shortestProduct = 8;

// The padding of a tile must be kept from what a body writes outside itself, and a product has no mask.
bool isOutsideItsBody(const ScalarWrite* write) {
  const Stage* stage = enclosingStage(write->parent);
  return stage && !isInside(rootOf(write->address()), stage);
}

unsigned countUses(Block* block, const Value* value) {
  unsigned uses = 0;
  forEachUse(block, [&](Value*& use, Block*) { uses += use == value ? 1 : 0; });
  return uses;
}

class Raiser {
public:
  Raiser(Module& module, Function& function, Diagnostics& diagnostics)
      : b(module, function.body), aliasing(function), diagnostics(diagnostics) {}

  bool changed = false;

  void raiseWithin(Block* block) {
    b.rewrite(block, [&](Op* op) {
      raise(op);
      for (const auto& finish : std::exchange(afterLoop[op], {})) finish();
    });
  }

private:
  using Factors = std::array<Affine, 2>;

  void raise(Op* op) {
    if (For* loop = op->as<For>(); loop && !mayThrow(loop)) {
      if (raiseUpdate(loop)) return;
      for (Op* each : std::vector(loop->body()->ops))
        if (For* inner = each->as<For>()) carrySum(inner);
      for (Op* each : loop->body()->ops)
        if (For* inner = each->as<For>(); inner && !isInside(inner->count(), loop)) raiseSums(loop, inner);
      raiseSums(nullptr, loop);
    }
    for (Block* nested : op->blocks) raiseWithin(nested);
    b.block->append(op);
  }

  std::optional<Factors> factorsOf(const Value* product, const For* outer, const For* inner) {
    const auto length = inner->count()->integer();
    if (!product->definedBy<Mul>() || product->type == Scalar::F80 || (length && *length < shortestProduct))
      return std::nullopt;
    Factors factors{};
    for (const int k : {0, 1}) {
      const Load* load = product->op->operands[k]->definedBy<Load>();
      const Op* outermost = outer ? outer : inner;
      if (!load || !isInside(load->parent, outermost) || aliasing.mayClobber(outermost, load)) return std::nullopt;
      const auto place = Nest(b, outer, inner).address(load->address(), product->type.size());
      if (!place) return std::nullopt;
      factors[k] = *place;
    }
    return factors;
  }

  void emit(const For* outer, const For* inner, const Affine& target, const Factors& factors, const Value* product) {
    const auto matrix = [&](const Affine& x) {
      return MatrixRef{x.base,         x.strides[0], x.strides[1], outer ? outer->count() : b.size(1),
                       inner->count(), product->type};
    };
    Contract::create(b, matrix(target), matrix(factors[0]), matrix(factors[1]));
    diagnostics.remark(product->op->location,
                       outer ? "these loops run as a matrix product" : "this loop runs as a dot product");
    changed = true;
  }

  // for i, for j: c[...] += a[...] * b[...], and nothing else.
  bool raiseUpdate(const For* outer) {
    const Op *loop = nullptr, *other = nullptr;
    const bool isMore = anyOp(outer->body(), [&](const Op* op) {
      const Op*& only = op->is<For>() ? loop : other;
      return !op->isPure() && !op->is<Load>() && std::exchange(only, op) != nullptr;
    });
    if (isMore || !loop || !other) return false;
    const For* inner = loop->as<For>();
    const Accumulate* update = other->as<Accumulate>();
    if (!update || update->parent != inner->body() || !outer->results.empty() || !inner->results.empty() ||
        isInside(inner->count(), outer))
      return false;
    if (isOutsideItsBody(update)) return false;
    const auto factors = factorsOf(update->value(), outer, inner);
    const auto target = Nest(b, outer, inner).address(update->address(), update->type().size());
    if (factors && target) emit(outer, inner, *target, *factors, update->value());
    return factors && target;
  }

  // for j: *c += a[...] * b[...], and nothing else, becomes a sum that the loop carries.
  void carrySum(For* loop) {
    const auto isMore = [](const Op* op) { return !op->isPure() && !op->is<Load>(); };
    std::vector<Op*>& ops = loop->body()->ops;
    Accumulate* update = llvm::count_if(ops, isMore) == 1 ? (*llvm::find_if(ops, isMore))->as<Accumulate>() : nullptr;
    if (!update || !update->isPlain() || update->mask() || isInside(update->address(), loop) ||
        llvm::any_of(ops, [&](Op* op) { return op->is<Load>() && aliasing.mayClobber(update, op->as<Load>()); }))
      return;
    Block discarded;
    bool isProduct = false;
    b.within(&discarded, [&] { isProduct = factorsOf(update->value(), nullptr, loop).has_value(); });
    if (!isProduct) return;

    std::erase(ops, update);
    const unsigned k = loop->addCarried(b.module, b.zero(update->type()));
    b.within(loop->body(), [&] { loop->next(k) = b.add(loop->carried(k), update->value()); });
    update->value() = loop->results[k];
    Block after;
    b.within(&after, [&] {
      if (Value* runs = b.isPositive(loop->count()); runs->integer() != 1) update->operands.push_back(runs);
      after.append(update);
    });
    loop->parent->take(llvm::find(loop->parent->ops, loop) + 1, after);
    aliasing.forget(loop);
  }

  // The product that a loop adds to carried value k, if it does nothing else with that value.
  static const Value* termOf(const For* loop, unsigned k) {
    const BinaryOp* sum = loop->next(k)->definedBy<BinaryOp>();
    if (!loop->carried(k)->type.isReal() || !sum || !sum->is<Add, Sub>()) return nullptr;
    if (countUses(loop->body(), loop->carried(k)) + countUses(loop->body(), loop->next(k)) != 2) return nullptr;
    if (sum->left() == loop->carried(k)) return sum->right();
    return sum->is<Add>() && sum->right() == loop->carried(k) ? sum->left() : nullptr;
  }

  // Where the outer loop puts each of those sums, if it does nothing else with them or with that memory.
  std::optional<Affine> destinationOf(const For* outer, const For* inner, unsigned k) {
    const auto isStore = [](const Op* op) { return op->is<Store>(); };
    const auto found = llvm::find_if(outer->body()->ops, isStore);
    const Store* store = found == outer->body()->ops.end() ? nullptr : (*found)->as<Store>();
    if (!store || store->value() != inner->results[k] || countUses(outer->body(), store->value()) != 1 ||
        !inner->next(k)->definedBy<Add>() || !store->isPlain() || store->locked || store->mask() ||
        isOutsideItsBody(store))
      return std::nullopt;
    const auto isInTheWay = [&](const Op* op) {
      if (const Load* load = op->as<Load>()) return aliasing.mayClobber(store, load);
      return !op->isPure() && op != store && op != inner;
    };
    const Footprint places(store, store->effects().accesses[0]);
    if (anyOp(outer->body(), isInTheWay) || mayMeetInLaterIteration(places, places, outer)) return std::nullopt;
    return Nest(b, outer, inner).address(store->address(), store->type().size());
  }

  void sumInPlace(const For* outer, const For* inner, unsigned k, const Affine& destination, const Factors& factors) {
    inner->results[k]->replacement = inner->initial(k);
    afterLoop[outer].emplace_back(
        [=, this, product = termOf(inner, k)] { emit(outer, inner, destination, factors, product); });
  }

  void sumInFront(const For* outer, const For* inner, unsigned k, const Factors& factors) {
    const Type type = inner->carried(k)->type;
    Value* count = outer ? outer->count() : b.size(1);
    Value* sums = b.allocate(Region::block, count, type.size())->result();
    sums->name = "products";
    b.forEach(count, [&](Value* i) { b.store(b.index(sums, i, type.size()), b.zero(type)); });
    emit(outer, inner, {sums, {b.integer(Scalar::I64, outer ? 1 : 0), b.zero(Scalar::I64)}}, factors, termOf(inner, k));

    afterLoop[inner].emplace_back([=, this, sum = inner->next(k)->definedBy<BinaryOp>(), initial = inner->initial(k),
                                   result = inner->results[k]] {
      Value* place = outer ? b.index(sums, outer->index(), type.size()) : sums;
      result->replacement = b.binaryLike(sum, resolved(initial), b.load(place, type));
      result->replacement->nameIfUnnamed(result->name);
    });
  }

  // sum += a[...] * b[...] over j. With an outer loop, all of its sums are made at once.
  void raiseSums(const For* outer, For* inner) {
    for (unsigned k = 0; k < inner->results.size(); ++k) {
      const Value* product = termOf(inner, k);
      const auto factors = product ? factorsOf(product, outer, inner) : std::nullopt;
      if (!factors) continue;
      const auto isReused = [](const Affine& factor) { return factor.strides[0]->integer() == 0; };
      if (outer && llvm::none_of(*factors, isReused)) continue;
      // Two of a body's own arrays are interleaved in a tile, where the loop is as good as a kernel.
      const Stage* stage = enclosingStage(inner->parent);
      const auto isOwn = [&](const Affine& factor) {
        return isAllocation(rootOf(factor.base)) && isInside(rootOf(factor.base), stage);
      };
      if (!outer && stage && llvm::all_of(*factors, isOwn)) continue;
      if (const auto destination = outer ? destinationOf(outer, inner, k) : std::nullopt)
        sumInPlace(outer, inner, k, *destination, *factors);
      else sumInFront(outer, inner, k, *factors);
      inner->carried(k)->replacement = b.zero(product->type);
      inner->removeCarried(k--);
    }
  }

  Builder b;
  Aliasing aliasing;
  Diagnostics& diagnostics;
  llvm::DenseMap<const Op*, std::vector<std::function<void()>>> afterLoop;
};

} // namespace

bool raiseContractions(Module& module, Function& function, Diagnostics& diagnostics) {
  Raiser raiser(module, function, diagnostics);
  raiser.raiseWithin(function.body);
  resolveUses(function.body);
  return raiser.changed;
}

} // namespace sgc
