#include "Target/Cpp/Inlining.h"

#include "Target/Simd/LaneOps.h"

namespace sgc {
namespace {

constexpr unsigned deepestInlining = 6;

// The operands that the op's C++ has in it.
Values writtenOperands(const Op* op) {
  const RequireUnchanged* claim = op->as<RequireUnchanged>();
  if (op->is<Marker>()) return claim && claim->checksCopy ? Values{claim->object()} : Values();
  if (onlyAddsOffset(op)) return {op->operands[0]};
  const Splat* splat = op->is<Index>() ? op->operands[1]->definedBy<Splat>() : nullptr;
  return splat ? Values{op->operands[0], splat->scalar()} : op->operands;
}

} // namespace

llvm::DenseSet<const Op*> prologueOf(const Block* block) {
  llvm::DenseSet<const Op*> early;
  if (!block->parent || !block->parent->is<Stage>()) return early;
  const auto isEarly = [&](const Value* value) { return !isInside(value, block->parent) || early.contains(value->op); };
  for (const Op* op : block->ops) {
    const bool mayTrap = op->is<Div, Rem>() && op->result()->type.isInteger();
    if (op->isPure() && !mayTrap && llvm::all_of(op->operands, isEarly)) early.insert(op);
  }
  return early;
}

llvm::ArrayRef<Inlining::Use> Inlining::usesOf(const Value* value) const {
  const auto found = uses.find(value);
  return found == uses.end() ? llvm::ArrayRef<Use>() : found->second;
}

bool Inlining::shouldInline(const Op* op) const {
  if (op->is<Marker>()) return writtenOperands(op).empty();
  if (!isIdentity(op) && (!(op->isPure() || op->is<Load>()) || op->is<Elements>())) return false;
  const Value* result = op->result();
  const llvm::ArrayRef<Use> all = usesOf(result);
  if (all.empty() || op->is<VectorWidth>() || (onlyAddsOffset(op) && result->type.isPointer())) return true;
  if (!result->name.empty() || op->is<ThreadCopy, SparseCopy, Splat>()) return false;
  const bool onlyChangesSign = op->is<Cast>() && result->type == Scalar::I64 && op->operands[0]->type == Scalar::U64;
  const bool isFixedElement = op->is<Index>() && op->as<Index>()->isPlain() && op->operands[1]->isConstant();
  if (onlyChangesSign || isIdentity(op) || (isFixedElement && !result->type.lanes)) return true;
  if (!llvm::all_of(all, [&](const Use& use) { return use.mayInline && use.block == op->parent; })) return false;
  if (op->is<Index>() && !isNullable(op) && !result->type.lanes && llvm::all_of(all, std::mem_fn(&Use::isAddress)))
    return true;
  if (all.size() > 1 || all[0].depth >= deepestInlining || (op->is<Load>() && all[0].stretch != stretch)) return false;
  // Debuggers and sanitizers show the line of the whole statement.
  const bool needsOwnLine = op->is<Load, Math>() || (result->type.isReal() && all[0].statement->is<Store>());
  return !needsOwnLine || isSameLine(userLocation(op->location), userLocation(all[0].statement->location));
}

// Goes backward, so that all the uses of a value are known when its op is reached.
void Inlining::findUses(const Block* block) {
  --position;
  for (const Value* yield : block->yields) uses[yield].push_back({yield->op, block, position, stretch});
  for (const Op* op : llvm::reverse(block->ops)) {
    Span span{.end = --position};
    for (const Block* nested : llvm::reverse(op->blocks)) {
      span.endOfBody = position - 1;
      ++stretch;
      findUses(nested);
    }
    if (shouldInline(op)) inlined.insert(op);
    else if (op->effect() > Effect::Read) ++stretch;
    spans[op] = {--position, span.endOfBody, span.end, stretch};

    llvm::SmallVector<Use, 1> own{{op, block, position, stretch}};
    if (isInlined(op) && !op->results.empty()) own = uses.lookup(op->result());
    for (const auto [k, operand] : llvm::enumerate(writtenOperands(op)))
      for (Use use : own) {
        const bool isCount = op->is<For>() && k == 0;
        if (isCount) use.position = span.end;
        if (!onlyAddsOffset(op)) use.isAddress = k == 0 && op->is<ScalarAccess>();
        if (isInlined(op) && !op->is<AddressOp, Load>()) ++use.depth;
        // The first two may be evaluated more than once. A saved value needs a name, for both sweeps to use.
        use.mayInline &= !isCount && !op->is<NativeCall, Push>();
        uses[operand].push_back(use);
      }
  }
}

} // namespace sgc
