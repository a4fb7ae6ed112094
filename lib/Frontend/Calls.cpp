// Calls: to lowered functions, to the prelude and its intrinsics, and to functions with a custom rule.
#include "Frontend/Lowering.h"

#include <clang/Basic/Builtins.h>

namespace sgc {
using namespace clang;

namespace {

// Library functions that only change how their argument is typed.
bool isIdentity(const FunctionDecl* callee) {
  return callee->getNumParams() >= 1 &&
         (llvm::is_contained({"addressof", "launder", "expect"}, cName(callee)) ||
          (callee->getNumParams() == 1 && callee->isInStdNamespace() &&
           llvm::is_contained({"move", "forward", "addressof", "__addressof", "as_const", "move_if_noexcept"},
                              simpleName(callee))));
}

} // namespace

Value* Lowering::lowerCall(const CallExpr* expression, Value* destination) {
  const Expr* target = expression->getCallee()->IgnoreParens();
  if (const auto* trivial = dyn_cast<CXXPseudoDestructorExpr>(target)) return discard(trivial->getBase()), nullptr;
  const FunctionDecl* callee = expression->getDirectCallee();
  if (callee && isStandard(callee) && simpleName(callee).ends_with("is_constant_evaluated"))
    return b.boolean(decl && isStandard(decl)); // which picks the library's plain loops over its memmove
  if (callee && (cName(callee) == "unreachable" || cName(callee) == "prefetch")) return nullptr;
  if (callee && expression->isPRValue() &&
      (callee->getBuiltinID() != 0 || (callee->isConstexpr() && expression->getNumArgs() == 0 && !hasThis(callee))))
    if (Value* known = constant(expression)) return known;
  if (Value* result = nullptr; callee && lowerBytewiseCall(expression, result)) return result;
  if (!callee && !target->getType()->isFunctionPointerType()) {
    at(expression->getExprLoc());
    const Type type = unit.scalarType(expression->getType()).value_or(Scalar::Ptr);
    return unsupported("a call through a pointer to a member function", "use a lambda",
                       expression->isGLValue() ? Scalar::Ptr : type);
  }

  Call call{.callee = callee, .resultType = expression->getCallReturnType(ast), .destination = destination};
  const auto* signature =
      (callee ? callee->getType() : target->getType()->getPointeeType())->getAs<FunctionProtoType>();
  ArrayRef<const Expr*> arguments(expression->getArgs(), expression->getNumArgs());
  const auto* member = dyn_cast<MemberExpr>(target);
  const auto* operatorCall = dyn_cast<CXXOperatorCallExpr>(expression);
  const Expr* object = member ? member->getBase() : nullptr;
  // Most operators are calls with no order. The object of any other call comes first, but for an assignment's.
  const OverloadedOperatorKind kind = operatorCall ? operatorCall->getOperator() : OO_None;
  const bool isOrdered = llvm::is_contained(
      {OO_LessLess, OO_GreaterGreater, OO_Subscript, OO_AmpAmp, OO_PipePipe, OO_Comma, OO_ArrowStar}, kind);
  const bool backward = (operatorCall && operatorCall->isAssignmentOp()) ||
                        (!isOrdered && runsLastArgumentFirst(arguments.drop_front(kind == OO_Call ? 1 : 0)));
  if (operatorCall && isa_and_nonnull<CXXMethodDecl>(callee)) {
    object = arguments.front();
    arguments = arguments.drop_front();
  }
  const bool objectIsLast = backward && operatorCall && kind != OO_Call;
  if (objectIsLast) addArguments(call, signature, arguments, backward);
  if (!callee) call.pointer = value(target);
  else if (object) call.self = member && member->isArrow() ? value(object) : address(object);
  if (callee && !hasThis(callee)) call.self = nullptr;
  if (!objectIsLast) addArguments(call, signature, arguments, backward);

  if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee); method && method->isVirtual())
    call.isVirtual = !(member && member->hasQualifier()) && method->getDevirtualizedMethod(object, false) != method;
  at(expression->getExprLoc());
  return emitCall(call);
}

Values Lowering::operandsOf(const Call& call) {
  Values operands;
  for (Value* leading : {call.pointer, call.destination, call.self})
    if (leading) operands.push_back(leading);
  llvm::append_range(operands, call.arguments);
  return operands;
}

// Returns the scalar or the address that the call gives, or null.
Value* Lowering::emitCall(const Call& call) {
  const FunctionDecl* callee = call.callee;
  if (!callee || call.isVirtual) return callNatively(call);
  if (unit.pullbacks.contains(callee->getCanonicalDecl())) return callWithRule(call);
  if (!unit.pushforwards.contains(callee->getCanonicalDecl())) return emitPlainCall(call);
  return choose(b.compute(Kind::ForwardMode, {}, Scalar::Bool),
                [&](bool isForward) { return isForward ? callWithRule(call) : emitPlainCall(call); });
}

Value* Lowering::emitPlainCall(const Call& call) {
  const FunctionDecl* callee = call.callee;
  if (isIdentity(callee)) return call.arguments[0];
  if (const auto name = mathName(callee); name && call.arguments[0]->type.isReal())
    return b.math(*name, call.arguments);
  if (isInNamespace(callee, "shardgrad::prelude::intrinsic")) return lowerIntrinsic(call);
  if (isRuntime(callee) && simpleName(callee) == "stop_gradient" && call.resultType->isRealFloatingType()) {
    const Type type = typeOf(call.resultType);
    return b.compute(Kind::StopGradient,
                     call.types[0]->isReferenceType() ? b.load(call.arguments[0], type) : call.arguments[0], type);
  }
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  unit.readsCapacity |= decl && !isLibrary(decl) && method && isStandard(callee) && simpleName(callee) == "capacity";
  if (method && method->isTrivial()) {
    if (!call.arguments.empty()) copyTrivially(call.self, call.arguments[0], recordType(method->getParent()));
    return call.resultType->isVoidType() ? nullptr : call.self;
  }
  if (!unit.modelOf(callee) && !unit.lowersSourceOf(callee)) return callNatively(call);
  Op* op = b.create(Kind::Call, operandsOf(call));
  op->callee = unit.functionFor(callee);
  if (call.resultType->isVoidType() || livesInMemory(call.resultType)) return nullptr;
  return unit.module.addResult(op, typeOf(call.resultType));
}

Value* Lowering::callPrelude(const PreludeCall& call, ArrayRef<Value*> arguments, Value* destination) {
  for (const auto [placeholder, argument] : llvm::zip_equal(call.placeholders, arguments))
    placeholders[placeholder] = argument;
  // With no function to locate them in, the ops take the place of whatever calls them.
  const FunctionDecl* enclosing = std::exchange(decl, nullptr);
  Value* result = nullptr;
  if (destination) initialize(destination, call.call);
  else result = valueOrAddress(call.call);
  decl = enclosing;
  return result;
}

Value* Lowering::primitive(std::string rule, ArrayRef<Value*> arguments, ArrayRef<QualType> types) {
  for (const QualType type : types) {
    if (!isNameable(type))
      return unsupported("this operation on the local or private type '" + type.getAsString() + "'",
                         "declare the type at namespace scope");
    rule += ", " + unit.spell.type(type.getUnqualifiedType());
  }
  Op* op = b.create(Kind::Primitive, arguments, Type(Scalar::Ptr));
  op->numbers.assign(arguments.size(), 0);
  for (const auto [bytes, type] : llvm::zip(op->numbers, types)) {
    bytes = unit.sizeOf(type);
    op->types.push_back(unit.module.keep(unit.spell.type(type.getUnqualifiedType())));
  }
  op->text = unit.module.keep(std::move(rule));
  return op->result();
}

// A derivative can pass through a primitive only in types that the runtime can take apart.
void Lowering::admit(Op* primitive, QualType type) {
  if (const QualType problem = unit.boundary.admit(type); !problem.isNull())
    primitive->refusal = unit.module.keep(Refusal{"a derivative cannot pass through this call in a value of type '" +
                                                  problem.getAsString(ast.getPrintingPolicy()) +
                                                  "'; use numbers, standard containers and plain structs of those"});
}

// stage<schedule>(where, size, body), whose body is a lambda from an index to a real or to nothing.
Value* Lowering::lowerStage(const Call& call) {
  const std::int64_t schedule = call.callee->getTemplateSpecializationArgs()->get(0).getAsIntegral().getExtValue();
  Op* stage = b.create(Kind::Stage, ArrayRef(call.arguments).take_front(2), Type(Scalar::Ptr), schedule);
  b.within(unit.module.addBlock(stage), [&] {
    Value* term =
        emitCall({.callee = call.types[2].getNonReferenceType()->getAsCXXRecordDecl()->getLambdaCallOperator(),
                  .self = call.arguments[2],
                  .arguments = {unit.module.addArgument(b.block, Scalar::U64, "element")},
                  .resultType = call.resultType});
    if (term) b.block->yields = {term};
  });
  return call.resultType->isVoidType() ? nullptr : unit.module.addResult(stage, typeOf(call.resultType));
}

// prelude/intrinsics.h says what each one means.
Value* Lowering::lowerIntrinsic(const Call& call) {
  const StringRef name = simpleName(call.callee);
  const ArrayRef<Value*> arguments = call.arguments;
  const auto stride = [&] { return unit.sizeOf(call.resultType->getPointeeType()); };
  if (name == "view_as") return arguments[0];
  if (name == "stage") return lowerStage(call);
  if (name == "allocate") return allocateOnHeap(arguments[0], call.resultType->getPointeeType());
  if (name == "adopt") {
    Op* op = b.create(Kind::Adopt, arguments, Type(Scalar::Ptr), stride());
    op->layout = unit.objectLayouts.of(call.resultType->getPointeeType());
    return op->result();
  }
  if (name == "vacate") {
    Op* op = b.create(Kind::Opaque, arguments)->set(Flag::Contained)->set(Flag::Repeatable);
    op->text = unit.module.keep("std::destroy_at(as<" + unit.spell.type(call.types[0]->getPointeeType()) + ">($0))");
    op->numbers = {0};
    return nullptr;
  }
  if (name == "stop_tracking") return stopTracking(), nullptr;
  if (name == "elements") {
    const QualType element = call.resultType->getPointeeType().getUnqualifiedType();
    return b.compute(Kind::Elements, arguments, Scalar::Ptr, stride(),
                     element.isTriviallyCopyableType(ast) ? "" : unit.module.keep(unit.spell.type(element)));
  }
  if (name == "varying") return b.compute(Kind::Varying, arguments, arguments[0]->type);
  if (name == "growth") return b.compute(Kind::Growth, arguments, Scalar::I64);
  if (name == "sums_in_place") return b.create(Kind::SumsInPlace, {}, Type(Scalar::Bool))->result();
  if (name == "deallocate") return deallocate(arguments[0], call.types[0]->getPointeeType()), nullptr;
  assert(name == "primitive");
  const auto types =
      llvm::to_vector(llvm::map_range(call.types, [](QualType type) { return type.getNonReferenceType(); }));
  Value* result = primitive(
      simpleName(call.callee->getTemplateSpecializationArgs()->get(0).getAsType()->getAsCXXRecordDecl()).str(),
      arguments, types);
  admit(result->op->set(Flag::Collective, !result->op->text.starts_with("Keep,")), types[0]);
  return result;
}

} // namespace sgc
