// Raises sums of products of two loads, over one or two counted loops, to `contract` ops.
#include "Analysis/Aliasing.h"
#include "Transforms/Nest.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// Below this, a loop of known length is better left to unroll.
constexpr std::int64_t shortestProduct = 8;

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
    if (op->is(Kind::For) && !mayThrow(op)) {
      if (raiseUpdate(op)) return;
      for (Op* inner : op->body()->ops)
        if (inner->is(Kind::For) && !isInside(inner->operands[0], op)) raiseSums(op, inner);
      raiseSums(nullptr, op);
    }
    for (Block* nested : op->blocks) raiseWithin(nested);
    b.block->append(op);
  }

  std::optional<Factors> factorsOf(const Value* product, const Op* outer, const Op* inner) {
    const auto length = inner->operands[0]->integer();
    if (!product->definedBy(Kind::Mul) || (length && *length < shortestProduct)) return std::nullopt;
    Factors factors{};
    for (const int k : {0, 1}) {
      const Op* load = product->op->operands[k]->definedBy(Kind::Load);
      const Op* outermost = outer ? outer : inner;
      if (!load || !isInside(load->parent, outermost) || aliasing.mayClobber(outermost, load)) return std::nullopt;
      const auto place = Nest(b, outer, inner).address(load->address(), product->type.size());
      if (!place) return std::nullopt;
      factors[k] = *place;
    }
    return factors;
  }

  void emit(const Op* outer, const Op* inner, const Affine& target, const Factors& factors, const Value* product) {
    Op* op = b.create(Kind::Contract, {outer ? outer->operands[0] : b.size(1), inner->operands[0]}, {},
                      product->type.size());
    for (const Affine& each : {target, factors[0], factors[1]})
      op->operands.append({each.base, each.strides[0], each.strides[1]});
    diagnostics.remark(product->op->location,
                       outer ? "these loops run as a matrix product" : "this loop runs as a dot product");
    changed = true;
  }

  // for i, for j: c[...] += a[...] * b[...], and nothing else.
  bool raiseUpdate(const Op* outer) {
    const Op *inner = nullptr, *update = nullptr;
    const bool isMore = anyOp(outer->body(), [&](const Op* op) {
      const Op*& only = op->is(Kind::For) ? inner : update;
      return op->effect() != Effect::None && !op->is(Kind::Load) && std::exchange(only, op) != nullptr;
    });
    if (isMore || !inner || !update || !update->is(Kind::Accumulate) || update->parent != inner->body() ||
        !outer->results.empty() || !inner->results.empty() || isInside(inner->operands[0], outer))
      return false;
    // The padding of a tile must be kept from what a body adds to outside itself, and a product has no mask.
    if (const Op* stage = enclosingStage(update->parent); stage && !isInside(rootOf(update->address()), stage))
      return false;
    const auto factors = factorsOf(update->operands[1], outer, inner);
    const auto target = Nest(b, outer, inner).address(update->address(), update->accessType().size());
    if (factors && target) emit(outer, inner, *target, *factors, update->operands[1]);
    return factors && target;
  }

  // The product that a loop adds to carried value k, if it does nothing else with that value.
  static const Value* termOf(Op* loop, unsigned k) {
    const Op* sum = loop->next(k)->op;
    if (!loop->carried(k)->type.isReal() || !sum || !(sum->is(Kind::Add) || sum->is(Kind::Sub))) return nullptr;
    unsigned uses = 0;
    forEachUse(loop->body(),
               [&](Value*& use, Block*) { uses += use == loop->carried(k) || use == loop->next(k) ? 1 : 0; });
    if (uses != 2) return nullptr;
    if (sum->operands[0] == loop->carried(k)) return sum->operands[1];
    return sum->is(Kind::Add) && sum->operands[1] == loop->carried(k) ? sum->operands[0] : nullptr;
  }

  // sum += a[...] * b[...] over j. With an outer loop, all of its sums are made in front of it.
  void raiseSums(const Op* outer, Op* inner) {
    for (unsigned k = 0; k < inner->results.size(); ++k) {
      const Value* product = termOf(inner, k);
      const auto factors = product ? factorsOf(product, outer, inner) : std::nullopt;
      if (!factors) continue;
      const auto isReused = [](const Affine& factor) { return factor.strides[0]->integer() == 0; };
      if (outer && llvm::none_of(*factors, isReused)) continue;
      // Two of a body's own arrays are interleaved in a tile, where the loop is as good as a kernel.
      const Op* stage = enclosingStage(inner->parent);
      const auto isOwn = [&](const Affine& factor) {
        return isAllocation(rootOf(factor.base)) && isInside(rootOf(factor.base), stage);
      };
      if (!outer && stage && llvm::all_of(*factors, isOwn)) continue;
      const Type type = product->type;
      Value* count = outer ? outer->operands[0] : b.size(1);
      Value* sums = b.create(Kind::Scratch, count, Type(Scalar::Ptr), type.size())->result();
      sums->name = "products";
      Block* clear = b.createFor(count)->body();
      b.within(clear, [&] { b.store(b.index(sums, clear->arguments[0], type.size()), b.zero(type)); });
      emit(outer, inner, {sums, {b.integer(Scalar::I64, outer ? 1 : 0), b.zero(Scalar::I64)}}, *factors, product);

      afterLoop[inner].emplace_back(
          [=, this, kind = inner->next(k)->op->kind, initial = inner->initial(k), result = inner->results[k]] {
            Value* place = outer ? b.index(sums, outer->body()->arguments[0], type.size()) : sums;
            result->replacement = b.binary(kind, resolved(initial), b.load(place, type));
            if (result->replacement->name.empty()) result->replacement->name = result->name;
          });
      inner->carried(k)->replacement = b.zero(type);
      Module::removeCarried(inner, k--);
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
