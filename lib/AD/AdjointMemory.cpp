// The adjoints of reads and writes. Shadows mirror their objects, so aliasing needs no care.
#include "AD/Adjoint.h"

#include "Analysis/Aliasing.h"

namespace sgc {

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

// A factor's pointer and strides for the adjoint to read. If it is overwritten later, it is copied first.
std::array<Value*, 3> AdjointWriter::factorAsItWas(Op* contract, unsigned position) {
  const std::array<Value*, 3> factor{contract->operands[position], contract->operands[position + 1],
                                     contract->operands[position + 2]};
  if (reloading.isUnchanged(contract, factor[0])) {
    reloading.keep(contract, factor[0]);
    return factor;
  }
  const std::int64_t size = contract->imm;
  Block copying;
  Builder before(b.module, &copying, contract->location);
  const auto varies = [&](int k) { return factor[k + 1]->integer() != 0; };
  Value *rows = varies(0) ? contract->operands[0] : b.size(1), *columns = varies(1) ? contract->operands[1] : b.size(1);
  Value* isEmpty = before.binary(Kind::Eq, before.mul(contract->operands[0], contract->operands[1]), b.size(0));
  Value* copy = before.create(Kind::Reserve, before.mul(rows, columns), Type(Scalar::Ptr), size)->result();
  const std::array<Value*, 3> packed{copy, before.cast(varies(0) ? columns : b.size(0), Scalar::I64),
                                     b.integer(Scalar::I64, varies(1) ? 1 : 0)};
  before.block = before.createFor(before.select(isEmpty, b.size(0), rows))->body();
  Value* i = before.cast(before.block->arguments[0], Scalar::I64);
  before.block = before.createFor(columns)->body();
  Value* j = before.cast(before.block->arguments[0], Scalar::I64);
  const auto at = [&](const std::array<Value*, 3>& x) {
    return before.index(x[0], before.add(before.mul(i, x[1]), before.mul(j, x[2])), size);
  };
  Value* element = before.load(at(factor), size == 8 ? Scalar::F64 : Scalar::F32);
  before.store(at(packed), element);

  std::vector<Op*>& ops = contract->parent->ops;
  for (Op* op : copying.ops) op->parent = contract->parent;
  ops.insert(llvm::find(ops, contract), copying.ops.begin(), copying.ops.end());
  return packed;
}

// c += a * b  becomes  da += dc * b  and  db += dc * a, each with the strides of its primal.
void AdjointWriter::reverseContract(Op* contract) {
  const Values& operands = contract->operands;
  for (const auto& [position, other] : {std::pair(ContractLeft, ContractRight), {ContractRight, ContractLeft}}) {
    if (!activity.at(operands[position])) continue;
    const std::array<Value*, 3> factor = factorAsItWas(contract, other);
    Value* hasShadow = b.boolean(true);
    if (activity.mayPointToData(operands[position]))
      hasShadow = b.binary(Kind::Ne, shadows.of(operands[position]), b.zero(Scalar::Ptr));
    b.within(b.createIf(hasShadow)->body(), [&] {
      Value* into = target(contract, operands[position], contract->imm);
      b.create(Kind::Contract,
               {operands[0], operands[1], into, operands[position + 1], operands[position + 2],
                shadows.of(contract->address()), operands[ContractTarget + 1], operands[ContractTarget + 2], factor[0],
                factor[1], factor[2]},
               {}, contract->imm)
          ->set(Flag::Guarded);
    });
  }
}

} // namespace sgc
