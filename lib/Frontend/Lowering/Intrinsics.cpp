#include "Frontend/Lowering/Intrinsics.h"

#include "Frontend/Lowering/Heap.h"

namespace sgc {
using namespace clang;

namespace {

// stage<schedule>(where, size, body), whose body is a lambda from an index to a real or to nothing.
Value* lowerStage(FunctionBuilder& b, const CallSite& call) {
  const std::int64_t schedule = call.callee->getTemplateSpecializationArgs()->get(0).getAsIntegral().getExtValue();
  Op* stage = b.create(Kind::Stage, ArrayRef(call.arguments).take_front(2), Type(Scalar::Ptr), schedule);
  b.within(b.module.addBlock(stage), [&] {
    Value* term =
        emitCall(b, {.callee = call.types[2].getNonReferenceType()->getAsCXXRecordDecl()->getLambdaCallOperator(),
                     .self = call.arguments[2],
                     .arguments = {b.module.addArgument(b.block, Scalar::U64, "element")},
                     .resultType = call.resultType});
    if (term) b.block->yields = {term};
  });
  return call.resultType->isVoidType() ? nullptr : b.module.addResult(stage, b.typeOf(call.resultType));
}

} // namespace

Value* lowerIntrinsic(FunctionBuilder& b, const CallSite& call) {
  const StringRef name = simpleName(call.callee);
  const ArrayRef<Value*> arguments = call.arguments;
  const auto stride = [&] { return b.unit.sizeOf(call.resultType->getPointeeType()); };
  if (name == "view_as") return arguments[0];
  if (name == "stage") return lowerStage(b, call);
  if (name == "allocate") return allocateOnHeap(b, arguments[0], call.resultType->getPointeeType());
  if (name == "adopt") {
    Op* op = b.create(Kind::Adopt, arguments, Type(Scalar::Ptr), stride());
    op->layout = b.unit.objectLayouts.of(call.resultType->getPointeeType());
    return op->result();
  }
  if (name == "vacate") {
    Op* op = b.create(Kind::Opaque, arguments)->set(Flag::Contained)->set(Flag::Repeatable);
    op->text = b.module.keep("std::destroy_at(as<" + b.unit.spell.type(call.types[0]->getPointeeType()) + ">($0))");
    op->numbers = {0};
    return nullptr;
  }
  if (name == "stop_tracking") return stopTracking(b), nullptr;
  if (name == "elements") {
    const QualType element = call.resultType->getPointeeType().getUnqualifiedType();
    return b.compute(Kind::Elements, arguments, Scalar::Ptr, stride(),
                     element.isTriviallyCopyableType(b.ast) ? "" : b.module.keep(b.unit.spell.type(element)));
  }
  if (name == "varying") return b.compute(Kind::Varying, arguments, arguments[0]->type);
  if (name == "growth") return b.compute(Kind::Growth, arguments, Scalar::I64);
  if (name == "sums_in_place") return b.create(Kind::SumsInPlace, {}, Type(Scalar::Bool))->result();
  if (name == "deallocate") return deallocate(b, arguments[0], call.types[0]->getPointeeType()), nullptr;
  assert(name == "primitive");
  const auto types =
      llvm::to_vector(llvm::map_range(call.types, [](QualType type) { return type.getNonReferenceType(); }));
  const StringRef rule =
      simpleName(call.callee->getTemplateSpecializationArgs()->get(0).getAsType()->getAsCXXRecordDecl());
  Value* result = callPrimitive(b, rule.str(), arguments, types);
  requireDifferentiableType(b, result->op->set(Flag::Collective, rule != "Keep"), types[0]);
  return result;
}

Value* callPrimitive(FunctionBuilder& b, std::string rule, ArrayRef<Value*> arguments, ArrayRef<QualType> types) {
  for (const QualType type : types) {
    if (!isNameable(type))
      return b.unsupported("this operation on the local or private type '" + type.getAsString() + "'",
                           "declare the type at namespace scope");
    rule += ", " + b.unit.spell.type(type.getUnqualifiedType());
  }
  Op* op = b.create(Kind::Primitive, arguments, Type(Scalar::Ptr));
  op->numbers.assign(arguments.size(), 0);
  for (const auto [bytes, type] : llvm::zip(op->numbers, types)) {
    bytes = b.unit.sizeOf(type);
    op->types.push_back(b.module.keep(b.unit.spell.type(type.getUnqualifiedType())));
  }
  op->text = b.module.keep(std::move(rule));
  return op->result();
}

void requireDifferentiableType(FunctionBuilder& b, Op* primitive, QualType type) {
  if (const QualType problem = b.unit.boundary.describe(type); !problem.isNull())
    primitive->refusal = b.module.keep(Refusal{"a derivative cannot pass through this call in a value of type '" +
                                               problem.getAsString(b.ast.getPrintingPolicy()) +
                                               "'; use numbers, standard containers and plain structs of those"});
}

} // namespace sgc
