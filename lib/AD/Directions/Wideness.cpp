#include "AD/Directions/Wideness.h"

namespace sgc {
namespace {

bool derivesPointer(const Op* op) { return op->is<AddressOp, Select, Adopt, ThreadCopy>(); }

} // namespace

Wideness::Wideness(llvm::ArrayRef<Function*> functions, llvm::ArrayRef<Value*> sources)
    : functions(functions), wide(sources.begin(), sources.end()) {
  do {
    changed = false;
    for (const Function* function : functions) walk(function->body, [&](const Op* op) { visit(op); });
  } while (changed);
}

void Wideness::markIf(const Value* value, bool holds) {
  changed |= holds && !value->isConstant() && wide.insert(value).second;
}

void Wideness::flow(const Value* from, const Value* to) {
  markIf(to, wide.contains(from));
  markIf(from, isWidePointer(to));
}

void Wideness::visitTape(const TapeTransfer* op) {
  for (const auto [k, value] : llvm::enumerate(op->is<Push>() ? op->operands : op->results)) {
    if (wide.contains(value)) changed |= wideSlots.insert({op->pair, k}).second;
    markIf(value, isWideSlot(op, k) && (op->is<Pop>() || value->type.isPointer()));
  }
}

void Wideness::visit(const Op* op) {
  op->forEachTransfer([&](const Value* from, const Value* to) { flow(from, to); });
  for (unsigned k = 0; op->is<Loop>() && k < op->results.size(); ++k) flow(op->as<Loop>()->carried(k), op->results[k]);
  if (op->is<BlockOp, Call>()) return;
  if (op->is<TapeTransfer>()) return visitTape(op->as<TapeTransfer>());

  bool takesWide = llvm::any_of(op->operands, [&](const Value* operand) { return isWideNumber(operand); });
  const auto accesses = op->effects().accesses;
  for (const Access& access : accesses) {
    if (access.type.isPointer() && access.scalar) flow(access.pointer, access.scalar);
    else takesWide |= access.mode == Access::Read && isWidePointer(access.pointer);
  }
  for (const Access& access : accesses) markIf(access.pointer, access.modifies() && takesWide);
  for (const Value* result : op->results) {
    if (!result->type.isPointer()) markIf(result, takesWide);
    else if (op->is<Select>()) flow(op->operands[1], result), flow(op->operands[2], result);
    else if (derivesPointer(op)) flow(op->operands[0], result);
  }
}

bool Wideness::touches(const Op* op) const {
  const auto isWide = [&](const Value* value) { return wide.contains(value); };
  return llvm::any_of(op->operands, isWide) || llvm::any_of(op->results, isWide);
}

bool Wideness::isSupported(const Op* op) const {
  if (const If* branch = op->as<If>()) return !isWideNumber(branch->condition()) || branch->shortcut || failureOf(op);
  if (op->is<BlockOp>()) return !isWideNumber(op->as<BlockOp>()->decision());
  if (op->is<Call, TapeTransfer>()) return true;
  const auto givesPointer = [](const Value* result) { return result->type.isPointer(); };
  const bool takesNumber = llvm::any_of(op->operands, [&](const Value* operand) { return isWideNumber(operand); });
  if (llvm::any_of(op->results, givesPointer) && takesNumber) return false;
  if (const ScalarAccess* access = op->as<ScalarAccess>())
    return !access->untyped && !(access->type().isPointer() && takesNumber);
  if (op->isPure()) return op->result()->type.isPointer() ? derivesPointer(op) : !op->is<Distance>();
  return op->is<Allocation, Delete, Contract, MatrixProduct, TriangularSolve, BeginReduction, EndReduction>() ||
         isCallOf(op, {RuntimeFunction::clear_bytes, RuntimeFunction::meet_result});
}

const Op* Wideness::findObstacle() const {
  const Op* found = nullptr;
  for (const Function* function : functions)
    walk(function->body, [&](const Op* op) {
      if (!found && (touches(op) || op->is<While>()) && !isSupported(op)) found = op;
    });
  return found;
}

} // namespace sgc
