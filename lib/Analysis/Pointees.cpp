#include "Analysis/Pointees.h"

namespace sgc {
namespace {

const SourceType* objectAt(const SourceType* type, std::int64_t offset) {
  const SourceType::Path path = type ? outermostObject(type->pathTo(offset)) : SourceType::Path();
  return path.empty() ? nullptr : path.back().type;
}

} // namespace

bool isIdentity(const Op* op) {
  if (const Elements* elements = op->as<Elements>()) return !elements->retained;
  if (op->is<Varying>()) return op->result()->type != Scalar::Ptr; // elements may have to be fetched from a GPU
  return op->is<Adopt, DataOnly, Narrow, Retype, Growth, StopGradient, Seed>();
}

bool onlyAddsOffset(const Op* op) {
  return isIdentity(op) || (op->is<Field>() && op->as<Field>()->isPlain() && !op->result()->type.lanes);
}

std::pair<const Value*, std::int64_t> splitFields(const Value* pointer) {
  std::int64_t offset = 0;
  for (; pointer->op && onlyAddsOffset(pointer->op); pointer = pointer->op->operands[0])
    if (const Field* field = pointer->definedBy<Field>()) offset += field->offset;
  return {pointer, offset};
}

// A carried pointer is taken to keep its pointee. If one does not, the function is gone through again.
Pointees::Pointees(llvm::ArrayRef<Function*> functions) {
  for (const Function* function : functions) {
    for (const Value* parameter : function->body->arguments) types[parameter] = parameter->pointee;
    for (std::size_t known = -1; std::exchange(known, changing.size()) != changing.size();) infer(function->body);
  }
}

SourceType::Path Pointees::pathOf(const Value* pointer) const {
  const auto [base, offset] = splitFields(pointer);
  return of(base) ? of(base)->pathTo(offset) : SourceType::Path();
}

SourceType::Path Pointees::arrayOf(const Index* index) const {
  const SourceType::Path path = pathOf(index->base());
  // The base itself may be one of many, but a member is alone unless it is in an array.
  for (const auto [k, step] : llvm::enumerate(path)) {
    const bool fits = step.type->scalar ? index->stride % step.type->size == 0 : index->stride == step.type->size;
    if (fits && step.offset == 0 && (k == 0 || path[k - 1].type->element)) return {path.begin(), &step + 1};
  }
  return {};
}

const SourceType* Pointees::inferFromOperands(const Op* op) const {
  const AddressOp* address = op->as<AddressOp>();
  if ((address && address->interleaved) || op->is<Adjacent>()) return nullptr;
  if (const Field* field = op->as<Field>()) {
    const auto [base, offset] = splitFields(field->base());
    return objectAt(of(base), offset + field->offset);
  }
  if (op->is<Index, Load>()) {
    const SourceType::Path path = op->is<Index>() ? arrayOf(op->as<Index>()) : pathOf(op->operands[0]);
    if (path.empty() || path.back().offset != 0) return nullptr;
    return op->is<Index>() ? path.back().type : path.back().type->pointee;
  }
  // Such as a thread's copy of an array, or a tile of pointers to it.
  const bool keepsPointee = isIdentity(op) || op->is<Elements, Varying>() || (op->is<GeneratedOp>() && op->isPure());
  return keepsPointee && !op->is<SparseCopy>() ? of(op->operands[0]) : nullptr;
}

// The values that result k may be.
Values Pointees::sourcesOf(const Op* op, unsigned k) {
  if (op->is<If>()) return {op->blocks[0]->yields[k], op->blocks[1]->yields[k]};
  if (op->is<Outlined>()) return {op->body()->yields[k]};
  if (const Select* choice = op->as<Select>()) return {choice->ifTrue(), choice->ifFalse()};
  if (const Loop* loop = op->as<Loop>()) return {loop->carried(k), loop->next(k)};
  Values sources;
  if (const Pop* pop = op->as<Pop>())
    for (const Op* push : pushes[pop->pair]) {
      saved.try_emplace(op->results[k], push->operands[k]);
      sources.push_back(push->operands[k]);
    }
  return sources;
}

void Pointees::infer(const Block* block) {
  for (const Op* op : block->ops) {
    const Loop* loop = op->as<Loop>();
    for (unsigned k = 0; loop && k < loop->carriedCount(); ++k)
      types[loop->carried(k)] = changing.contains(loop->carried(k)) ? nullptr : of(loop->initial(k));
    for (const Block* nested : op->blocks) infer(nested);
    if (const Push* push = op->as<Push>()) pushes[push->pair].push_back(op);
    for (const auto [k, result] : llvm::enumerate(op->results)) {
      Values sources = sourcesOf(op, k);
      if (!result->type.isPointer() || (op->is<Allocate>() && op->as<Allocate>()->interleaved)) continue;
      llvm::erase_if(sources, [](const Value* each) { return each->isConstant(); });
      const SourceType* type = !sources.empty()                     ? of(sources[0])
                               : result->pointee && !isIdentity(op) ? result->pointee
                                                                    : inferFromOperands(op);
      if (llvm::any_of(sources, [&](const Value* each) { return of(each) != type; })) type = nullptr;
      types[result] = type;
      if (loop && type != of(loop->carried(k))) changing.insert(loop->carried(k));
    }
  }
}

} // namespace sgc
