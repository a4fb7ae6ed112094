#include "Analysis/Aliasing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Sequence.h>

namespace sgc {
namespace {

bool writesMemory(const Op* op) {
  const Effects effects = op->effects();
  return effects.writesUnlisted ||
         llvm::any_of(effects.accesses, [](const Access& access) { return access.mode != Access::Read; });
}

bool mayShareBytes(Type a, Type b) {
  return a.scalar == b.scalar || a.size() == 1 || b.size() == 1 || (a.isInteger() && b.isInteger());
}

// Whether two roots are always different allocations, as buffers that a loop swaps are. What a loop carries is apart if
// it starts so and stays so.
bool areDistinctBuffers(Value* x, Value* y, llvm::SmallVector<std::pair<Value*, Value*>>& assumed) {
  if (x == y) return false;
  if ((isAllocation(x) && isAllocation(y)) || llvm::is_contained(assumed, std::pair(x, y))) return true;
  const Op* holder = x->op ? x->op : x->owner ? x->owner->parent : nullptr;
  const Loop* loop = holder && x->op == y->op && x->owner == y->owner ? holder->as<Loop>() : nullptr;
  if (!loop) return false;
  const auto carried = llvm::ArrayRef(x->op ? loop->results : x->owner->arguments).take_back(loop->carriedCount());
  const auto j = llvm::find(carried, x) - carried.begin(), k = llvm::find(carried, y) - carried.begin();
  assumed.emplace_back(x, y);
  return std::max(j, k) < std::ssize(carried) &&
         areDistinctBuffers(rootOf(loop->initial(j)), rootOf(loop->initial(k)), assumed) &&
         areDistinctBuffers(rootOf(loop->next(j)), rootOf(loop->next(k)), assumed);
}

// As copying, assigning and destroying a local container does. No parameter leads there.
bool changesOnlyLocalHandles(const Op* op) {
  const NativeCall* call = op->as<NativeCall>();
  return call && call->known.contained && !call->known.collective &&
         llvm::all_of(call->handed(), [](const HandedArgument& each) {
           return each.bytes == 0 || (each.isRuntimeValue && (each.readOnly || localAt(rootOf(each.value))));
         });
}

} // namespace

bool mayFreeWhenThrowing(const Block* block) {
  llvm::DenseSet<const Value*> holders;
  walkEach<Store>(block, [&](const Store* op) {
    if (!op->type().isPointer()) return;
    const Value* stored = rootOf(op->value());
    if (!stored->isConstant() && !stored->definedBy<Global>()) holders.insert(rootOf(op->address()));
  });
  return anyOp(block, [&](const Op* op) {
    if (op->is<Guard, Dismiss>()) return false;
    if (op->effect() < Effect::Write || op->effect() == Effect::Nested || !isOnWayToThrow(op)) return false;
    if (op->effect() == Effect::Write) return op->is<Delete>();
    return llvm::any_of(llvm::seq(op->operands.size()), [&](std::size_t k) {
      return (!op->is<ForeignCall>() || op->as<ForeignCall>()->handed(k).isWritable()) &&
             holders.contains(rootOf(op->operands[k]));
    });
  });
}

Aliasing::Aliasing(const Function& function) : function(function), pointsTo(PointsTo::within(function)) {
  walk(function.body, [&](const Op* op) { order.try_emplace(op, order.size()); });
}

bool Aliasing::isPrivate(const Value* root) const {
  const Places places = root->definedBy<Allocate>() ? pointsTo.of(root) : Places();
  return !places.empty() && !places[0].object->isIndirect && pointsTo.isConfined(root);
}

bool Aliasing::isSafeToLoad(Value* pointer, Type type) const {
  const auto [base, offset] = splitOffset(pointer);
  if (const Allocate* local = localAt(base)) return offset >= 0 && offset + type.size() <= local->size;
  while (pointer->definedBy<Field>() || pointer->definedBy<DataOnly>()) pointer = pointer->op->operands[0];
  return pointer->definedBy<Global>() || pointer->definedBy<Primitive>() ||
         (function.isEntry && pointer->owner == function.body);
}

bool Aliasing::isImmutable(Value* pointer) const {
  const Value* root = rootOf(pointer);
  if (const Load* load = root->definedBy<Load>())
    return !rootOf(load->address())->definedBy<Global>() && isImmutable(load->address());
  if (const Global* global = root->definedBy<Global>()) return global->isConstant();
  if (root->op) return root->op->is<Elements>();
  // An SG_CONST field may be mutable, or point to what is.
  for (pointer = resolved(pointer); pointer != root; pointer = resolved(pointer->op->operands[0]))
    if (pointer->definedBy<DataOnly>()) return false;
  const auto position =
      static_cast<std::size_t>(llvm::find(function.body->arguments, root) - function.body->arguments.begin());
  return position < function.differentiable.size() && function.differentiable[position];
}

bool Aliasing::mayWrite(const Op* writer, const Access& access) const {
  const Effects effects = writer->effects();
  if (effects.writesUnlisted) {
    const Value* root = rootOf(access.pointer);
    if (root->owner == function.body && changesOnlyLocalHandles(writer)) return false;
    // A function with a rule may have effects, but leaves alone the vectors that it is given.
    const bool isReachable = pointsTo.of(root).empty() || !pointsTo.isConfined(root);
    if (isReachable && !(writer->is<CustomRule>() && access.type.isPointer() && isAllocation(root))) return true;
  }
  return llvm::any_of(effects.accesses,
                      [&](const Access& own) { return own.mode != Access::Read && mayOverlap(own, access); });
}

bool Aliasing::mayOverlap(const Access& write, const Access& other) const {

  if (write.scalar && other.scalar) {
    const auto [base, offset] = splitOffset(write.pointer);
    const auto [otherBase, otherOffset] = splitOffset(other.pointer);
    if (base == otherBase) return offset < otherOffset + other.type.size() && otherOffset < offset + write.type.size();
  }
  const bool typesDiffer = write.matrix ? !other.type.isReal() : write.scalar && !mayShareBytes(write.type, other.type);
  if (typesDiffer && !write.isUntyped && !other.isUntyped) return false;
  Value *root = rootOf(write.pointer), *otherRoot = rootOf(other.pointer);
  if (root == otherRoot) return true;
  if (llvm::SmallVector<std::pair<Value*, Value*>> assumed; areDistinctBuffers(root, otherRoot, assumed)) return false;
  return !isPrivate(root) && !isPrivate(otherRoot) && pointsTo.mayShareObject(root, otherRoot) &&
         !isApartFrom(root, otherRoot) && !isApartFrom(otherRoot, root);
}

// A pointer that exists before an allocation is made cannot lead into it.
bool Aliasing::isApartFrom(const Value* allocation, const Value* other) const {
  if (!isAllocation(allocation)) return false;
  if (isAllocation(other) || other->owner == function.body || other->definedBy<Global>()) return true;
  if (other->isConstant()) return false;
  const auto made = order.find(allocation->op), known = order.find(other->op ? other->op : other->owner->parent);
  if (allocation->op->is<Adopt>() || made == order.end() || known == order.end()) return false;
  // A loop's results come after all that it holds.
  return known->second < made->second && !(other->op && isInside(allocation, other->op));
}

llvm::ArrayRef<const Op*> Aliasing::writersIn(const Op* op) {
  if (const auto known = writers.find(op); known != writers.end()) return known->second;
  std::vector<const Op*> found;
  const auto collect = [&](const auto& self, const Op* each) -> void {
    if (writesMemory(each)) found.push_back(each);
    for (const Block* block : each->blocks)
      if (!endsInThrow(block))
        for (const Op* inner : block->ops) self(self, inner);
  };
  collect(collect, op);
  return writers[op] = std::move(found);
}

bool Aliasing::mayClobber(const Op* op, const Access& access) {
  if ((op->blocks.empty() && !writesMemory(op)) || isImmutable(access.pointer)) return false;
  if (op->blocks.empty()) return mayWrite(op, access);
  return llvm::any_of(writersIn(op), [&](const Op* writer) { return mayWrite(writer, access); });
}

} // namespace sgc
