#include "Frontend/Lowering/Calls.h"

#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/CustomRules.h"
#include "Frontend/Lowering/EvaluationOrder.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/IndexChecks.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Intrinsics.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/MemoryFunctions.h"
#include "Frontend/Lowering/Messages.h"
#include "Frontend/Lowering/NativeCalls.h"
#include "Frontend/Lowering/OpenMP.h"
#include "Frontend/Lowering/SpecialFunctions.h"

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

Value* emitPlainCall(FunctionBuilder& b, const CallSite& call) {
  const FunctionDecl* callee = call.callee;
  if (isIdentity(callee)) return call.arguments[0];
  if (const auto name = mathFunctionOf(callee); name && call.arguments[0]->type.isReal())
    return b.math(*name, call.arguments);
  if (isInNamespace(callee, "shardgrad::prelude::intrinsic")) return lowerIntrinsic(b, call);
  if (Value* result = lowerSpecialFunction(b, call)) return result;
  if (Value* result = lowerQuestion(b, callee)) return result;
  if (isRuntime(callee) && simpleName(callee) == "stop_gradient" && call.resultType->isRealFloatingType()) {
    const Type type = b.typeOf(call.resultType);
    return b.compute<StopGradient>(
        call.types[0]->isReferenceType() ? b.load(call.arguments[0], type) : call.arguments[0], type);
  }
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  b.unit.readsCapacity |= b.isInUserCode() && method && isStandard(callee) && simpleName(callee) == "capacity";
  if (method && method->isTrivial()) {
    if (!call.arguments.empty()) copyTrivially(b, call.self, call.arguments[0], recordType(method->getParent()));
    return call.resultType->isVoidType() ? nullptr : call.self;
  }
  const Treatment treatment = b.unit.modelOf(callee) ? Treatment::Lowered : b.unit.treatmentOf(callee, b.decl);
  if (treatment == Treatment::Native || (treatment == Treatment::OnDemand && canBeNative(call)))
    return callNatively(b, call);
  if (treatment == Treatment::OnDemand) b.preferNative();
  Call* op =
      b.create<Call>(call.operands(), {}, b.unit.functionFor(callee, isDynamicBase(call) ? call.base : std::nullopt));
  if (call.resultType->isVoidType() || livesInMemory(call.resultType)) return nullptr;
  return b.unit.sourceTypes.tagPassed(b.module.addResult(op, b.typeOf(call.resultType)), call.resultType);
}

} // namespace

Values CallSite::operands() const {
  Values all;
  for (Value* leading : {destination, self})
    if (leading) all.push_back(leading);
  llvm::append_range(all, ArrayRef(arguments).take_front(callee ? callee->getNumParams() : arguments.size()));
  return all;
}

Value* lowerCall(FunctionBuilder& b, const CallExpr* expression, Value* destination) {
  const Expr* target = expression->getCallee()->IgnoreParens();
  if (const auto* trivial = dyn_cast<CXXPseudoDestructorExpr>(target))
    return lowerDiscarded(b, trivial->getBase()), nullptr;
  const FunctionDecl* callee = expression->getDirectCallee();
  if (callee && isStandard(callee) &&
      llvm::is_contained({"is_constant_evaluated", "__is_constant_evaluated"}, simpleName(callee)))
    return b.boolean(b.decl && isStandard(b.decl)); // which picks the library's plain loops over its memmove
  if (callee && (cName(callee) == "unreachable" || cName(callee) == "prefetch" || lowerFailedAssertion(b, expression)))
    return nullptr;
  if (callee && expression->isPRValue() &&
      (callee->getBuiltinID() != 0 || (callee->isConstexpr() && expression->getNumArgs() == 0 && !hasThis(callee))))
    if (Value* known = foldConstant(b, expression)) return known;
  if (callee && cName(callee) == "constant_p") return b.zero(b.typeOf(expression->getType()));
  if (Value* result = callee ? lowerMemoryFunction(b, expression) : nullptr) return result;

  CallSite call{.callee = callee, .resultType = expression->getCallReturnType(b.ast), .destination = destination};
  const auto* binding =
      !callee && !target->getType()->isFunctionPointerType() ? dyn_cast<BinaryOperator>(target) : nullptr;
  if (!callee && !binding && !target->getType()->isFunctionPointerType())
    return b.unsupported(expression, expression->isGLValue() ? Scalar::Ptr : b.unit.passedAs(expression->getType()));
  const auto* signature =
      (callee ? callee->getType() : (binding ? binding->getRHS() : target)->getType()->getPointeeType())
          ->getAs<FunctionProtoType>();
  ArrayRef<const Expr*> arguments(expression->getArgs(), expression->getNumArgs());
  const auto* member = dyn_cast<MemberExpr>(target);
  const auto* operatorCall = dyn_cast<CXXOperatorCallExpr>(expression);
  const Expr* object = member ? member->getBase() : nullptr;
  // Most operators are calls with no order. The object of any other call comes first, but for an assignment's.
  const OverloadedOperatorKind kind = operatorCall ? operatorCall->getOperator() : OO_None;
  const bool isOrdered = llvm::is_contained(
      {OO_LessLess, OO_GreaterGreater, OO_Subscript, OO_AmpAmp, OO_PipePipe, OO_Comma, OO_ArrowStar}, kind);
  const bool backward = (operatorCall && operatorCall->isAssignmentOp()) ||
                        (!isOrdered && runsLastArgumentFirst(b, arguments.drop_front(kind == OO_Call ? 1 : 0)));
  if (operatorCall && isa_and_nonnull<CXXMethodDecl>(callee)) {
    object = arguments.front();
    arguments = arguments.drop_front();
  }
  const bool objectIsLast = backward && operatorCall && kind != OO_Call;
  if (objectIsLast) addArguments(b, call, signature, arguments, backward);
  if (binding) bindMemberFunction(b, call, binding);
  else if (!callee) call.pointer = lowerValue(b, target);
  else if (object) call.self = member && member->isArrow() ? lowerValue(b, object) : lowerAddress(b, object);
  if (callee && !hasThis(callee)) call.self = nullptr;
  if (!objectIsLast) addArguments(b, call, signature, arguments, backward);

  if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee); method && method->isVirtual())
    call.isVirtual = !(member && member->hasQualifier()) && method->getDevirtualizedMethod(object, false) != method;
  b.at(expression->getExprLoc());
  refuseTimesWithDerivatives(b, call);
  checkArguments(b, expression, object, call);
  if (Value* result = lowerMessage(b, expression, call)) return result;
  return guardAgainstShortcuts(b, call, emitCall(b, call));
}

Value* emitCall(FunctionBuilder& b, const CallSite& call) {
  const FunctionDecl* callee = call.callee;
  if (!callee || call.isVirtual) return callNatively(b, call);
  const Rules& rules = b.unit.rules.of(callee);
  if (!rules) return emitPlainCall(b, call);
  if (rules.pullback || !rules.problem.empty()) return callWithRule(b, call);
  return b.choose(b.compute<ForwardMode>({}, Scalar::Bool),
                  [&](bool isForward) { return isForward ? callWithRule(b, call) : emitPlainCall(b, call); });
}

Value* callPrelude(FunctionBuilder& b, const PreludeCall& call, ArrayRef<Value*> arguments, Value* destination) {
  for (const auto [placeholder, argument] : llvm::zip_equal(call.placeholders, arguments))
    b.names.placeholders[placeholder] = argument;
  // With no function to locate them in, the ops take the place of whatever calls them.
  const FunctionDecl* enclosing = std::exchange(b.decl, nullptr);
  Value* result = nullptr;
  if (destination) initialize(b, destination, call.call);
  else result = lowerValueOrAddress(b, call.call);
  b.decl = enclosing;
  return result;
}

CallSite forwardedCall(FunctionBuilder& b, const FunctionDecl* callee) {
  CallSite call{.callee = callee, .resultType = callee->getReturnType()};
  ArrayRef<Value*> rest = b.function->body->arguments;
  call.arguments = Values(rest.take_back(callee->getNumParams()));
  if (livesInMemory(call.resultType)) call.destination = rest.front();
  if (hasThis(callee)) call.self = rest.drop_back(callee->getNumParams()).back();
  for (const ParmVarDecl* parameter : callee->parameters()) call.types.push_back(parameter->getType());
  return call;
}

} // namespace sgc
