// Calls of functions that have custom rules.
#include "Frontend/Lowering.h"

namespace sgc {
using namespace clang;

Value* Lowering::callWithRule(const Call& call) {
  Values places;
  llvm::SmallVector<QualType> types;
  std::string differentiable;
  for (const auto [parameter, argument] : llvm::zip(call.callee->parameters(), call.arguments)) {
    const QualType type = parameter->getType();
    types.push_back(type.getNonReferenceType());
    places.push_back(type->isReferenceType() || livesInMemory(type) ? argument : temporary(type, [&](Value* place) {
      b.store(place, argument);
    }));
    const bool isData = !isDifferentiable(parameter);
    differentiable += isData ? ", false" : ", true";
    const bool isErased = hasPart(types.back(), [](QualType part) { return part->isVoidPointerType(); });
    if (isData && (isErased || holdsReals(type)))
      b.create(Kind::RequireData, places.back(), {}, unit.sizeOf(types.back()))->text =
          isErased ? "a value with a derivative reaches a rule through void*; give the parameter its real type"
                   : "a value with a derivative reaches an SG_CONST parameter; remove SG_CONST, or pass "
                     "sg::stop_gradient of it";
  }
  const FunctionDecl* pullback = unit.pullbacks.lookup(call.callee->getCanonicalDecl());
  const std::string callee = unit.spell.functionAddress(call.callee);
  Value* result =
      primitive(pullback ? "CustomRule<" + callee + ", " + unit.spell.functionAddress(pullback) + differentiable + ">"
                         : "ForwardRule<" + callee + ">",
                places, types);
  result->op->set(Flag::CustomRule)->set(Flag::ForwardOnly, !pullback);
  for (const auto [type, parameter] : llvm::zip(result->op->types, call.callee->parameters()))
    if (!isDifferentiable(parameter)) type = "";
  if (const FunctionDecl* pushforward = unit.pushforwards.lookup(call.callee->getCanonicalDecl())) {
    result->op->callee = unit.module.addFunction(simpleName(pushforward));
    Lowering(unit, result->op->callee).lowerPushforward(call.callee, pushforward);
  }
  admit(result->op, call.resultType);
  for (const ParmVarDecl* parameter : call.callee->parameters())
    if (!isMarkedConst(parameter)) admit(result->op, parameter->getType().getNonReferenceType());
  if (!call.destination) return b.load(result, typeOf(call.resultType));
  copyConstruct(call.destination, result, call.resultType);
  return nullptr;
}

// Unlike a pullback, which only runs, a pushforward is lowered: a Hessian-vector product differentiates it.
void Lowering::lowerPushforward(const FunctionDecl* target, const FunctionDecl* rule) {
  llvm::SmallVector<QualType> types{ast.getPointerType(rule->getType())};
  for (const ParmVarDecl* parameter : target->parameters())
    types.push_back(ast.getPointerType(parameter->getType().getNonReferenceType().withConst()));
  types.append(rule->getNumParams() - target->getNumParams(), ast.getPointerType(ast.VoidTy.withConst()));
  Values arguments{functionAddress(rule)};
  while (arguments.size() < types.size()) arguments.push_back(unit.module.addArgument(function->body, Scalar::Ptr));
  const PreludeCall call = unit.preludeCall({"rule", "push_forward"}, types);
  if (!call.call || !ast.hasSameUnqualifiedType(rule->getReturnType(), target->getReturnType()))
    unit.diagnostics.error(
        unit.locate(rule->getLocation(), nullptr),
        "a pushforward takes its arguments by value or by const reference, and returns its function's type");
  inScope([&] { finishFunction(call.call ? callPrelude(call, arguments, nullptr) : arguments[0]); });
}

} // namespace sgc
