// The adjoints of reads and writes. Shadows mirror their objects, so aliasing needs no care.
#include "AD/Adjoint.h"

#include "Analysis/Aliasing.h"

namespace sgc {
namespace {

bool isSameInEachPass(const Op* contract, const Strided& factor, const Op* loop) {
  if (!loop || !loop->is(Kind::For) || mayThrow(loop)) return false;
  for (const Value* x :
       {factor.pointer, factor.rowStep, factor.columnStep, contract->operands[0], contract->operands[1]})
    if (isInside(x, loop)) return false;
  Function around{.body = loop->parent};
  while (around.body->parent) around.body = around.body->outer();
  return !Aliasing(around).mayChangeArray(loop, factor.pointer, realOfSize(contract->imm));
}

} // namespace

// Where the cotangent of a read goes.
Value* AdjointWriter::target(const Op* reader, Value* pointer, std::int64_t size) {
  const Block* outermost = reader->parent;
  while (outermost->parent) outermost = outermost->outer();
  const bool mayBeInBody = enclosingStage(reader->parent) || outermost != entryBody;
  Value* shadow = shadows.of(pointer);
  return mayBeInBody && stages.isExposed(pointer) ? b.compute(Kind::Private, shadow, Scalar::Ptr, size) : shadow;
}

// x = *p  becomes  *dp += dx.
void AdjointWriter::reverseLoad(const Op* load) {
  Value* d = cotangents.lookup(load->result());
  if (!d) return;
  Op* op = b.create(Kind::Accumulate, {target(load, load->address(), d->type.size()), d});
  op->set(Flag::Nullable, activity.mayPointToData(load->address()));
  if (load->mask()) op->operands.push_back(load->mask());
}

// *p += x  becomes  dx += *dp.  *p = x  also sets *dp to zero, since nothing later saw the old value.
void AdjointWriter::reverseWrite(const Op* write) {
  const Type type = write->accessType();
  if (!type.isReal() || !activity.at(write->address())) return;
  Value* shadow = shadows.of(write->address());
  const bool isNullable = activity.mayPointToData(write->address());
  Value* d = b.create(Kind::Load, shadow, type)->set(Flag::Nullable, isNullable)->result();
  if (write->is(Kind::Store)) b.store(shadow, b.zero(type))->set(Flag::Nullable, isNullable);
  const Op* stage = enclosingStage(write->parent);
  const Value* root = rootOf(write->address());
  add(write->operands[1], stage && !isInside(root, stage) ? b.compute(Kind::Seed, d, type) : d);
}

// A factor for the adjoint to read. If it is overwritten later, it is copied first: once, for all the passes of a loop
// that leaves it alone.
Strided AdjointWriter::factorAsItWas(Op* contract, unsigned position) {
  const Strided factor = Strided::of(contract, position);
  if (reloading.isUnchanged(contract, factor.pointer)) {
    reloading.keep(contract, factor.pointer);
    return factor;
  }
  Block copying;
  Builder before(b.module, &copying, contract->location);
  Op shape{.operands = {contract->operands[0], contract->operands[1]}, .imm = contract->imm};
  const Op* first = contract;
  for (; isSameInEachPass(contract, factor, first->parent->parent); first = first->parent->parent)
    for (Value*& count : shape.operands)
      count = before.select(before.isPositive(first->parent->parent->operands[0]), count, b.size(0));
  const Strided copy = allocateLike(before, &shape, factor, Kind::Reserve);
  transferEntries(before, &shape, factor, copy, Kind::Store);

  std::vector<Op*>& ops = first->parent->ops;
  for (Op* op : copying.ops) op->parent = first->parent;
  ops.insert(llvm::find(ops, first), copying.ops.begin(), copying.ops.end());
  return copy;
}

// c += a * b  becomes  da += dc * b  and  db += dc * a, each with the strides of its primal.
void AdjointWriter::reverseContract(Op* contract) {
  const Values& operands = contract->operands;
  for (const auto& [position, other] : {std::pair(ContractLeft, ContractRight), {ContractRight, ContractLeft}}) {
    if (!activity.at(operands[position])) continue;
    const Strided factor = factorAsItWas(contract, other);
    b.within(b.createIf(shadows.isPresent(b, operands[position]))->body(), [&] {
      Value* into = target(contract, operands[position], contract->imm);
      b.create(Kind::Contract,
               {operands[0], operands[1], into, operands[position + 1], operands[position + 2],
                shadows.of(contract->address()), operands[ContractTarget + 1], operands[ContractTarget + 2],
                factor.pointer, factor.rowStep, factor.columnStep},
               {}, contract->imm)
          ->set(Flag::Guarded);
    });
  }
}

} // namespace sgc
