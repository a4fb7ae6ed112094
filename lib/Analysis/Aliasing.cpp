#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace sgc {
namespace {

bool writesMemory(const Op* op) {
  switch (op->kind) {
  case Kind::Store:
  case Kind::Accumulate:
  case Kind::Contract:
  case Kind::Delete:
  case Kind::Call:
  case Kind::ApplyFused:
  case Kind::Transpose: return true;
  case Kind::Stage: return op->has(Flag::Adjoint);
  case Kind::Primitive: return op->has(Flag::Observer) || op->has(Flag::CustomRule);
  case Kind::Opaque:
    return !op->has(Flag::Pure) &&
           (!op->has(Flag::Contained) || llvm::any_of(op->numbers, [](std::int64_t n) { return n != 0; }));
  default: return false;
  }
}

bool letsEscape(const Op* user, unsigned position) {
  if (user->effect() == Effect::Write || user->is(Kind::Load)) return user->is(Kind::Store) && position == 1;
  const bool compares = (user->kind >= Kind::Eq && user->kind <= Kind::Le) || user->is(Kind::Distance);
  return user->is(Kind::DataOnly) || (!compares && !derivesAddress(user)); // the check must still see its stores
}

bool mayShareBytes(Type a, Type b) {
  return a.scalar == b.scalar || a.size() == 1 || b.size() == 1 || (a.isInteger() && b.isInteger());
}

} // namespace

bool derivesAddress(const Op* op) {
  return op && llvm::is_contained({Kind::Index, Kind::Field, Kind::Adjacent, Kind::DataOnly}, op->kind);
}

Value* rootOf(Value* pointer) {
  for (pointer = resolved(pointer); derivesAddress(pointer->op);) pointer = resolved(pointer->op->operands[0]);
  return pointer;
}

std::pair<Value*, std::int64_t> splitOffset(Value* pointer) {
  std::int64_t offset = 0;
  for (pointer = resolved(pointer); pointer->op; pointer = resolved(pointer->op->operands[0])) {
    const Op* op = pointer->op;
    const auto position = op->is(Kind::Index) ? resolved(op->operands[1])->integer() : std::nullopt;
    if (position) offset += *position * op->imm;
    else if (op->is(Kind::Field)) offset += op->imm;
    else if (!op->is(Kind::Adjacent)) break;
  }
  return {pointer, offset};
}

bool isAllocation(const Value* pointer) { return pointer->op && pointer->op->info().effect == Effect::Allocate; }

Op* elementsOf(Value* pointer) {
  Value* root = rootOf(pointer);
  return root->definedBy(Kind::Load) ? elementsOf(root->op->operands[0]) : root->definedBy(Kind::Elements);
}

Values readPointers(const Op* op) {
  if (op->is(Kind::Contract)) return {op->operands[ContractLeft], op->operands[ContractRight]};
  return op->is(Kind::Load) ? Values{op->address()} : Values();
}

bool endsInThrow(const Block* block) { return !block->ops.empty() && block->ops.back()->has(Flag::NoReturn); }

bool isOnWayToThrow(const Op* op) { return op && (endsInThrow(op->parent) || isOnWayToThrow(op->parent->parent)); }

bool mayThrow(const Op* op) {
  if (op->is(Kind::Call) || op->is(Kind::Primitive) || op->is(Kind::Stage) || op->is(Kind::Bail) ||
      (op->is(Kind::Opaque) && !op->has(Flag::Pure)))
    return true;
  return llvm::any_of(op->blocks, [](const Block* block) { return llvm::any_of(block->ops, mayThrow); });
}

bool mayTrap(const Op* op) {
  return (op->is(Kind::Div) || op->is(Kind::Rem)) && op->result()->type.isInteger() &&
         op->operands[1]->integer().value_or(0) <= 0;
}

bool mayFreeWhenThrowing(const Block* block) {
  llvm::DenseSet<const Value*> holders;
  walk(block, [&](const Op* op) {
    if (!op->is(Kind::Store) || !op->accessType().isPointer()) return;
    const Value* stored = rootOf(op->operands[1]);
    if (!stored->isConstant() && !stored->definedBy(Kind::Global)) holders.insert(rootOf(op->address()));
  });
  return anyOp(block, [&](const Op* op) {
    if (op->is(Kind::Guard) || op->is(Kind::Dismiss)) return false;
    if (op->effect() < Effect::Write || op->effect() == Effect::Nested || !isOnWayToThrow(op)) return false;
    if (op->effect() == Effect::Write) return op->is(Kind::Delete);
    return llvm::any_of(llvm::seq(op->operands.size()), [&](std::size_t k) {
      return (!op->is(Kind::Opaque) || op->numbers[k] > 0) && holders.contains(rootOf(op->operands[k]));
    });
  });
}

bool isRepeatable(const Op* op) {
  if (op->has(Flag::Retained)) return false;
  return op->has(Flag::Pure) || (op->has(Flag::Repeatable) && op->has(Flag::Contained) && !op->has(Flag::Collective));
}

Aliasing::Aliasing(const Function& function) : function(function) {
  const auto escape = [&](Value* value) {
    if (value->type.isPointer()) privateRoots.erase(rootOf(value));
  };
  walk(function.body, [&](const Op* op) {
    order.try_emplace(op, order.size());
    if (op->effect() == Effect::Allocate && !op->is(Kind::Adopt)) privateRoots.insert(op->result());
  });
  llvm::for_each(function.body->yields, escape);
  walk(function.body, [&](const Op* op) {
    for (const auto [position, operand] : llvm::enumerate(op->operands))
      if (operand->type.isPointer() && letsEscape(op, position)) escape(operand);
    for (const Block* block : op->blocks) llvm::for_each(block->yields, escape);
  });
}

bool Aliasing::isSafeToLoad(Value* pointer, Type type) const {
  const auto [base, offset] = splitOffset(pointer);
  if (const Op* local = base->definedBy(Kind::Local)) return offset >= 0 && offset + type.size() <= local->imm;
  while (pointer->definedBy(Kind::Field) || pointer->definedBy(Kind::DataOnly)) pointer = pointer->op->operands[0];
  return pointer->definedBy(Kind::Global) || pointer->definedBy(Kind::Primitive) ||
         (function.isEntry && pointer->owner == function.body);
}

bool Aliasing::isImmutable(Value* pointer) const {
  const Value* root = rootOf(pointer);
  if (const Op* load = root->definedBy(Kind::Load))
    return !rootOf(load->operands[0])->definedBy(Kind::Global) && isImmutable(load->operands[0]);
  if (root->op) return root->op->is(Kind::Elements) || root->op->has(Flag::Constant);
  // An SG_CONST field may be mutable, or point to what is.
  for (pointer = resolved(pointer); pointer != root; pointer = resolved(pointer->op->operands[0]))
    if (pointer->definedBy(Kind::DataOnly)) return false;
  const auto position =
      static_cast<std::size_t>(llvm::find(function.body->arguments, root) - function.body->arguments.begin());
  return position < function.differentiable.size() && function.differentiable[position];
}

bool Aliasing::mayOverlap(const Op* writer, const Op* load) const {
  Value* read = load->operands[0];
  const Value* readRoot = rootOf(read);
  // A function with a rule may have effects, but leaves alone the vectors that it is given.
  if (writer->has(Flag::CustomRule) && load->accessType().isPointer() && isAllocation(readRoot)) return false;
  if (writer->effect() != Effect::Write) return !isPrivate(readRoot);
  Value* written = writer->address();
  if (writer->is(Kind::Contract)) {
    if (!load->accessType().isReal()) return false;
  } else if (!writer->is(Kind::Delete)) {
    if (!mayShareBytes(writer->accessType(), load->accessType())) return false;
    const auto [base, offset] = splitOffset(written);
    const auto [readBase, readOffset] = splitOffset(read);
    if (base == readBase)
      return offset < readOffset + load->accessType().size() && readOffset < offset + writer->accessType().size();
  }
  const Value* root = rootOf(written);
  if (root == readRoot) return true;
  return !isPrivate(root) && !isPrivate(readRoot) && !isApartFrom(root, readRoot) && !isApartFrom(readRoot, root);
}

// A pointer that exists before an allocation is made cannot lead into it.
bool Aliasing::isApartFrom(const Value* allocation, const Value* other) const {
  if (!isAllocation(allocation)) return false;
  if (isAllocation(other) || other->owner == function.body || other->definedBy(Kind::Global)) return true;
  const auto made = order.find(allocation->op), known = order.find(other->op ? other->op : other->owner->parent);
  if (allocation->op->is(Kind::Adopt) || made == order.end() || known == order.end()) return false;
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

bool Aliasing::mayChangeArray(const Op* op, Value* pointer, Type type) {
  Value position{.type = Scalar::I64}, element{.type = Scalar::Ptr}, loaded{.type = type};
  Op index{.kind = Kind::Index, .operands = {pointer, &position}, .results = {&element}, .imm = type.size()};
  element.op = &index;
  const Op load{.kind = Kind::Load, .operands = {&element}, .results = {&loaded}};
  return mayClobber(op, &load);
}

bool Aliasing::mayClobber(const Op* op, const Op* load) {
  if (op->blocks.empty() && !writesMemory(op)) return false;
  if (isImmutable(load->operands[0])) return false;
  if (op->blocks.empty()) return mayOverlap(op, load);
  return llvm::any_of(writersIn(op), [&](const Op* writer) { return mayOverlap(writer, load); });
}

} // namespace sgc
