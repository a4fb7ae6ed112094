#include "Frontend/Lowering/Intrinsics.h"

#include "Frontend/AST/CallEffects.h"
#include "Frontend/Lowering/EntryPoint.h"
#include "Frontend/Lowering/Heap.h"
#include "Frontend/Lowering/NativeCalls.h"
#include "Ops/InnerDerivative.h"

namespace sgc {
using namespace clang;

namespace {

std::int64_t templateInteger(const CallSite& call, unsigned position) {
  return call.callee->getTemplateSpecializationArgs()->get(position).getAsIntegral().getExtValue();
}

// stage<schedule>(where, size, body), whose body is a lambda from an index to a real or to nothing.
Value* lowerStage(FunctionBuilder& b, const CallSite& call) {
  const std::int64_t schedule = templateInteger(call, 0);
  Stage* stage =
      b.create<Stage>(ArrayRef(call.arguments).take_front(2), Type(Scalar::Ptr), static_cast<Schedule>(schedule));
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

// primitive<Rule, Result>(arguments...)
Value* lowerPrimitive(FunctionBuilder& b, const CallSite& call) {
  const auto types = llvm::map_to_vector(call.types, [](QualType type) { return type.getNonReferenceType(); });
  const StringRef rule =
      simpleName(call.callee->getTemplateSpecializationArgs()->get(0).getAsType()->getAsCXXRecordDecl());
  // This one only serves derivatives, so a type that no rule could take does without it.
  if (rule == "Keep" &&
      (!holdsReals(types[0]) || !isNameable(types[0]) || !b.unit.boundary.describe(types[0]).isNull()))
    return call.arguments[0];
  auto* op = b.create<LinearPrimitive>(call.arguments, Type(Scalar::Ptr), *enumNamed<LinearRule>(rule));
  describeArguments(b, op, types, call.resultType.getNonReferenceType());
  // Only this rule makes views of its own for the elements that it moves.
  if (rule != "Realign" || !isShardedViews(types[0])) requireDifferentiableType(b, op, types[0]);
  return b.unit.sourceTypes.tagPassed(op->result(), call.resultType);
}

// Of either intrinsic for it, whose template arguments are <T, is_aligned, alignment>.
const ObjectLayout* layoutInEigensHeap(Unit& unit, const CallSite& call) {
  unit.eigenHeapAlignment = templateInteger(call, 2);
  return layoutFromMalloc(unit, call.callee->getTemplateSpecializationArgs()->get(0).getAsType(),
                          templateInteger(call, 1) != 0 ? *unit.eigenHeapAlignment : 0);
}

// From a prelude::matrices::View, whose fields are in the order of a matrix's operands.
Matrix loadMatrix(FunctionBuilder& b, Value* view, QualType type) {
  Values parts;
  for (const FieldDecl* field : type->getAsRecordDecl()->fields())
    parts.push_back(b.load(b.field(view, offsetOf(field)), b.typeOf(field->getType())));
  Matrix x = Matrix::from(parts, b.typeOf(firstTemplateArgument(type)));
  for (Value** count : {&x.rows, &x.columns}) *count = b.cast(*count, Scalar::U64);
  return x;
}

void lowerMatrixOp(FunctionBuilder& b, const CallSite& call) {
  llvm::SmallVector<Matrix, 4> x;
  for (const auto [argument, type] : llvm::zip(call.arguments, call.types))
    if (type->isRecordType()) x.push_back(loadMatrix(b, argument, type));
  const StringRef name = simpleName(call.callee);
  if (name == "contract") Contract::create(b, x[0], x[1], x[2]);
  else if (name == "matrix_product") MatrixProduct::create(b, x[0], call.arguments.back(), x[1], x[2]);
  else if (name == "triangular_solve") TriangularSolve::create(b, x[0], x[1]);
  else {
    Values operands = Matrix::operandsOf(x);
    if (!call.types[0]->isRecordType()) operands.push_back(call.arguments[0]);
    b.create<Factors>(operands, {}, x[0].type.size(), static_cast<FactorKind>(templateInteger(call, 0)));
  }
}

// natively<original>(arguments...)
Value* lowerOriginalCall(FunctionBuilder& b, const CallSite& call) {
  const auto* original = cast<FunctionDecl>(call.callee->getTemplateSpecializationArgs()->get(0).getAsDecl());
  CallSite native{.callee = original, .arguments = call.arguments, .resultType = call.resultType};
  for (const ParmVarDecl* parameter : original->parameters()) native.types.push_back(parameter->getType());
  Value* result = callNatively(b, native);
  NativeCall* op = b.block->ops.back()->as<NativeCall>();
  op->known = {.contained = true, .repeatable = true, .neverThrows = true};
  op->symbol = nullptr;
  return result;
}

// tangent<function>(x, closure, companion), and the other kinds
Value* lowerInnerDerivative(FunctionBuilder& b, const CallSite& call, InnerKind kind) {
  const auto* function = cast<FunctionDecl>(call.callee->getTemplateSpecializationArgs()->get(0).getAsDecl());
  b.unit.requireDefinition(function);
  auto* op = b.create<InnerDerivative>(call.arguments, {}, kind);
  if (kind != InnerKind::linearize) {
    op->callee = b.unit.functionFor(function);
    return call.resultType->isVoidType() ? nullptr : b.module.addResult(op, b.typeOf(call.resultType));
  }
  const QualType type = function->getReturnType(), system = call.types[2].getNonReferenceType();
  if (!isNameable(type) || !b.unit.boundary.describe(type).isNull())
    b.unsupported("a solution of type '" + type.getAsString(b.ast.getPrintingPolicy()) + "'",
                  "use numbers, vectors, matrices, a Sharded, or a plain struct at namespace scope");
  op->type = b.module.keep(b.unit.spell.type(type));
  op->system = {
      .bytes = b.unit.sizeOf(system), .type = b.module.keep(b.unit.spell.type(system)), .isRuntimeValue = true};
  op->callee = b.module.addFunction("residual.entry");
  op->callee->isEntry = op->callee->isInner = true;
  op->callee->differentiable = {false, true, false};
  op->callee->location = op->location;
  lowerEntry(b.unit, op->callee, {function, {function->getParamDecl(0), function->getParamDecl(1)}});
  return nullptr;
}

} // namespace

Value* lowerIntrinsic(FunctionBuilder& b, const CallSite& call) {
  const StringRef name = simpleName(call.callee);
  const ArrayRef<Value*> arguments = call.arguments;
  const auto stride = [&] { return b.unit.sizeOf(call.resultType->getPointeeType()); };
  if (name == "view_as") return arguments[0];
  if (name == "stage") return lowerStage(b, call);
  if (name == "allocate") return allocateOnHeap(b, arguments[0], call.resultType->getPointeeType());
  if (name == "allocate_as_eigen") {
    Value* memory = allocateOnHeap(b, arguments[0], call.resultType->getPointeeType());
    memory->definedBy<Allocate>()->layout = layoutInEigensHeap(b.unit, call);
    return memory;
  }
  if (name == "deallocate_as_eigen")
    return b.create<Delete>(arguments)->layout = layoutInEigensHeap(b.unit, call), nullptr;
  if (name == "drop")
    return b.create<Drop>(arguments, {},
                          "the library loses the derivative of a value here, because the value is zero; build a sparse "
                          "matrix from triplets, and a small rotation from its series"),
           nullptr;
  if (name == "natively") return lowerOriginalCall(b, call);
  if (llvm::is_contained({"contract", "matrix_product", "triangular_solve", "factors"}, name))
    return lowerMatrixOp(b, call), nullptr;
  if (name == "adopt") {
    Adopt* op = b.create<Adopt>(arguments, Type(Scalar::Ptr), stride());
    op->layout = b.unit.objectLayouts.of(call.resultType->getPointeeType());
    return b.unit.sourceTypes.tagPassed(op->result(), call.resultType);
  }
  if (name == "vacate") {
    NativeCall* op = b.create<NativeCall>(arguments);
    op->known = {.contained = true, .repeatable = true};
    op->code = b.module.keep("std::destroy_at(as<" + b.unit.spell.type(call.types[0]->getPointeeType()) + ">($0))");

    return nullptr;
  }
  if (name == "stop_tracking") return stopTracking(b), nullptr;
  if (name == "elements") {
    const QualType element = call.resultType->getPointeeType().getUnqualifiedType();
    return b.compute<Elements>(arguments, Scalar::Ptr, stride(),
                               element.isTriviallyCopyableType(b.ast) ? "" : b.module.keep(b.unit.spell.type(element)));
  }

  if (name == "deallocate") return deallocate(b, arguments[0], call.types[0]->getPointeeType()), nullptr;
  if (name == "primitive") return lowerPrimitive(b, call);
  if (const auto kind = enumNamed<InnerKind>(name)) return lowerInnerDerivative(b, call, *kind);
  if (name == "solved") return b.create<Solved>({}), nullptr;
  // Any other is the op of its name.
  return b.create(*OpInfo::named(name), arguments, b.typeOf(call.resultType))->result();
}

void describeArguments(FunctionBuilder& b, Primitive* op, ArrayRef<QualType> types, QualType result) {
  const auto spell = [&](QualType type) { return b.module.keep(b.unit.spell.type(type.getUnqualifiedType())); };
  for (const QualType type : types) {
    if (isNameable(type)) op->arguments.push_back({b.unit.sizeOf(type), true, spell(type), isRuntimeValue(type)});
    else op->arguments.emplace_back();
    op->arguments.back().holdsShards = holdsShards(type);
  }
  if (const QualType* local = llvm::find_if_not(types, [](QualType type) { return isNameable(type); });
      local != types.end())
    b.unsupported("this operation on the local or private type '" + local->getAsString() + "'",
                  "declare the type at namespace scope");
  if (!result.isNull() && isNameable(result)) op->resultType = spell(result);
}

void requireDifferentiableType(FunctionBuilder& b, Primitive* primitive, QualType type) {
  if (const QualType problem = b.unit.boundary.describe(type); !problem.isNull())
    primitive->refusal =
        b.module.keep(Refusal{b.module.keep("a derivative cannot pass through this call in a value of type '" +
                                            problem.getAsString(b.ast.getPrintingPolicy()) +
                                            "'; use numbers, standard containers and plain structs of those")});
}

} // namespace sgc
