#include "AD/Shadows.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool holdsOnlyCotangents(const Activity& activity, const ScalarAccess* store) {
  return !activity.hasShadow(store->scalar()) && activity.at(store->address()) &&
         !activity.holdsRealsAndPointers(store->address(), store->type());
}

} // namespace

Shadows::Shadows(Module& module, const PointsTo& pointsTo, const Activity& activity, Purpose purpose)
    : b(module, nullptr), activity(activity), purpose(purpose) {
  for (const Function* function : pointsTo.functions()) {
    Block* body = function->body;

    for (Value* parameter : Values(body->arguments))
      if (activity.hasShadow(parameter)) define(parameter, module.addArgument(body, Scalar::Ptr));
  }
  for (const Function* function : pointsTo.functions()) {
    addWithin(function->body);
    for (Value* result : Values(function->body->yields))
      if (activity.hasShadow(result)) function->body->yields.push_back(of(result));
  }
}

void Shadows::define(const Value* pointer, Value* shadow) {
  shadows[pointer] = shadow;
  if (pointer->pointee && !shadow->isConstant()) shadow->pointee = pointer->pointee;
  const llvm::StringRef name = pointer->name.empty() && pointer->pointee ? pointer->pointee->noun : pointer->name;
  if (!name.empty()) shadow->nameIfUnnamed(b.module.keep((purpose == ForTangents ? "t_" : "d_") + name.str()));
}

void Shadows::addWithin(Block* block) {
  b.rewrite(block, [&](Op* op) {
    block->append(op);
    if (BlockOp* holder = op->as<BlockOp>()) holder->addCompanions(b, *this);
    else if (Call* call = op->as<Call>()) call->addCompanions(b, *this);
    else if (const ScalarAccess* access = op->as<ScalarAccess>()) addToAccess(access);
    else if (!op->results.empty() && needsOne(op->result())) define(op->result(), shadowOfResult(op));
  });
}

void Shadows::addToAccess(const ScalarAccess* op) {
  // A cotangent must not start as the shadow of a pointer that was there before.
  if (purpose == ForCotangents && op->is<Store>() && op->type().isReal() && find(op->address()) &&
      activity.holdsRealsAndPointers(op->address(), op->type()))
    b.create<Store>({find(op->address()), b.zero(op->type())}, {}, activity.mayPointToData(op->address()), false, true);
  if (!op->type().isPointer() || !find(op->address())) return;
  // An untyped copy moves a tangent's bits as a pointer too. A cotangent there must be left alone.
  if (op->is<Load>() ? !needsOne(op->result()) && !(op->untyped && purpose == ForTangents)
                     : purpose == ForCotangents && holdsOnlyCotangents(activity, op))
    return;
  ScalarAccess* copy = b.createLike(op, op->operands);
  copy->address() = find(op->address());
  copy->nullable = activity.mayPointToData(op->address());
  if (Store* store = copy->as<Store>()) store->value() = of(op->scalar());
  else define(op->result(), copy->result());
  originals[copy] = op;
}

Value* Shadows::shadowOfResult(Op* op) {
  if (Primitive* primitive = op->as<Primitive>()) {
    // The primitive's forward rule replaces this stand-in.
    if (purpose == ForTangents) return b.module.addArgument(b.module.addBlock(nullptr), Scalar::Ptr);
    for (Value* operand : Values(op->operands)) op->operands.push_back(of(operand));
    primitive->recorded = true;
    Value* shadow = b.module.addResult(op, Scalar::Ptr);
    b.module.addResult(op, Scalar::Ptr, "record");
    return shadow;
  }
  if (const Allocation* allocation = op->as<Allocation>()) return allocateFor(allocation);
  if (const Select* choice = op->as<Select>())
    return b.select(choice->condition(), of(choice->ifTrue()), of(choice->ifFalse()));
  // Tangents are analysed in their turn, which takes the same casts.
  if (op->is<Index, Field, Adjacent>() || (op->is<Retype>() && purpose == ForTangents)) {
    AddressOp* copy = b.createLike(op->as<AddressOp>(), op->operands);
    copy->nullable = op->is<Index, Field>() && activity.mayPointToData(copy->base());
    copy->base() = find(copy->base());
    return copy->result();
  }
  // A stage's tangents are whole containers too, which the reverse sweep may read again.
  if (const Elements* elements = op->as<Elements>(); elements && purpose == ForTangents &&
                                                     rootOf(elements->storage())->definedBy<Primitive>() &&
                                                     find(elements->storage()))
    return b.compute<Elements>({find(elements->data()), find(elements->storage()), elements->count()}, Scalar::Ptr,
                               elements->size);
  // The rest give the first pointer that they take.
  return find(*llvm::find_if(op->operands, [](const Value* x) { return x->type.isPointer(); }));
}

// A cotangent outlives its object. A tangent need not: see Forward/TangentLifetimes.h for those of the heap.
Value* Shadows::allocateFor(const Allocation* allocation) {
  const bool isScoped = purpose == ForTangents && endsWithBlock(allocation);
  Allocate* shadow = isScoped ? b.create<Allocate>(allocation->operands, Type(Scalar::Ptr), allocation->size)
                              : b.allocate(Region::tape, allocation->countOrOne(b), allocation->size);
  shadow->zeroed = true;
  shadow->sharded = allocation->is<Adopt>();
  if (purpose == ForCotangents || isScoped) return shadow->result();
  for (Stage* stage = enclosingStage(allocation->parent); stage; stage = enclosingStage(stage->parent))
    stage->saves = true;
  const Adopt* adopt = allocation->as<Adopt>();
  if (!adopt) return shadow->result();
  return b.create<Adopt>({shadow->result(), adopt->storage(), adopt->count()}, Type(Scalar::Ptr), adopt->size)
      ->result();
}

} // namespace sgc
