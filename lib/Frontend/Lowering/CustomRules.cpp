#include "Frontend/Lowering/CustomRules.h"

#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Intrinsics.h"
#include "Frontend/Lowering/Members.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
using namespace clang;

namespace {

// A span is copied, but not what its elements point to.
bool pointsElsewhere(QualType type) {
  if (isStandardClass(type, "span")) type = firstTemplateArgument(type);
  return hasPart(type, [](QualType part) { return part->isObjectPointerType() || part->isReferenceType(); });
}

// Whether a copy surely compiles, and needs nothing of the original.
bool isSelfContained(const CXXRecordDecl* record) {
  const auto isDoubtful = [](QualType part) {
    const CXXRecordDecl* each = part->getAsCXXRecordDecl();
    if (each && isNativeClass(part)) return !isStandardClass(part, "basic_string") && !isRuntime(each);
    return !part->getPointeeType().isNull() && !part->isFunctionPointerType();
  };
  return isNameable(record) && !record->isAbstract() && !hasPart(recordType(record), isDoubtful);
}

void listDerived(const DeclContext* context, const CXXRecordDecl* base, llvm::SetVector<const CXXRecordDecl*>& found) {
  const auto consider = [&](const CXXRecordDecl* record) {
    if (!record->isThisDeclarationADefinition() || record->isDependentContext()) return;
    if (record->isDerivedFrom(base)) found.insert(record);
    listDerived(record, base, found);
  };
  for (const Decl* decl : context->decls()) {
    if (isLibrary(decl)) continue;
    if (const auto* pattern = dyn_cast<ClassTemplateDecl>(decl)) llvm::for_each(pattern->specializations(), consider);
    else if (const auto* record = dyn_cast<CXXRecordDecl>(decl)) consider(record);
    else if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) listDerived(cast<DeclContext>(decl), base, found);
  }
}

// How a rule takes a parameter that is data. It may refer to part of a larger object that the rule can reach.
RuleParameter describeData(const ParmVarDecl* parameter, bool castsDown, Unit& unit) {
  const CXXRecordDecl* base = parameter->getType().getNonReferenceType()->getAsCXXRecordDecl();
  if (!parameter->getType()->isReferenceType() || !base || !base->hasDefinition()) return {};
  if (!base->isPolymorphic() && (!castsDown || isLibrary(base))) return {};
  llvm::SetVector<const CXXRecordDecl*> classes;
  classes.insert(base->getDefinition());
  listDerived(unit.ast.getTranslationUnitDecl(), base, classes);
  if (!base->isPolymorphic()) return {.mayBeBase = classes.size() > 1};
  RuleParameter described{.mayBeBase = true};
  for (const CXXRecordDecl* each : classes)
    if (isSelfContained(each)) described.wholeTypes.push_back(unit.module.keep(unit.spell.type(recordType(each))));
  return described;
}

// Requires that what the pullback reads of one argument, beyond its copy, is still as it was at the call.
class ArgumentCheck {
public:
  ArgumentCheck(FunctionBuilder& b, Value* result, const ParmVarDecl* parameter)
      : b(b), result(result), parameter(parameter) {}

  void ofArgument(Value* place, const RuleParameter& taken) {
    const QualType type = parameter->getType().getNonReferenceType();
    if (taken.mayBeBase)
      return require(place, type, true, "define the derived class before the entry point, or pass it as itself",
                     taken.wholeTypes);
    const bool isText = isStandardClass(type, "basic_string_view") && firstTemplateArgument(type)->isCharType();
    if (!isText) ofPart(place, type);
  }

private:
  void ofPart(Value* place, QualType type) {
    const bool isHidden = hidesPointer(type);
    if (!isHidden && !pointsElsewhere(type)) return;
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record && !isLibrary(record) && !record->isUnion()) {
      for (const CXXBaseSpecifier& base : record->bases())
        ofPart(baseAddress(b, place, record, base.getType()), base.getType());
      for (const FieldDecl* field : record->fields()) ofPart(b.field(place, offsetOf(field)), field->getType());
      b.unit.offsetsUsed.insert(record);
    } else if (!isHidden) {
      require(place, type, false,
              "pass a std::span or a const reference, or make it before the call and leave it as it is");
    } else {
      // The handle itself must last, since that is the one sign that what it refers to does.
      const bool isPointer = !type->getPointeeType().isNull();
      require(isPointer ? b.load(place, Scalar::Ptr) : place, isPointer ? type->getPointeeType() : type, true,
              "pass the object itself, or a const reference to a handle that is a parameter of the entry point");
    }
  }

  void require(Value* place, QualType type, bool includesObject, StringRef wayOut,
               const std::vector<StringRef>& wholeTypes = {}) {
    const std::string message = "a custom rule cannot copy what its parameter '" + simpleName(parameter).str() +
                                "' refers to, which may be changed or gone by the time of the pullback; " +
                                wayOut.str();
    RequireUnchanged* op = b.create<RequireUnchanged>({result, place});
    op->bytes = b.unit.sizeOf(type);
    op->includesObject = includesObject;
    op->type = b.module.keep(isNameable(type) && !type->isReferenceType() ? b.unit.spell.type(type) : "char");
    op->wholeTypes = wholeTypes;
    op->message = b.module.keep(message);
  }

  FunctionBuilder& b;
  Value* result;
  const ParmVarDecl* parameter;
};

// Takes a pointer to each argument and each tangent, and returns a pointer to the result's tangent.
// Unlike a pullback, which only runs, a pushforward is lowered: a Hessian-vector product differentiates it.
void lowerPushforward(FunctionBuilder& b, const FunctionDecl* target, const FunctionDecl* rule) {
  llvm::SmallVector<QualType> types{b.ast.getPointerType(rule->getType())};
  for (const ParmVarDecl* parameter : target->parameters())
    types.push_back(b.ast.getPointerType(parameter->getType().getNonReferenceType().withConst()));
  types.append(rule->getNumParams() - target->getNumParams(), b.ast.getPointerType(b.ast.VoidTy.withConst()));
  Values arguments{functionAddress(b, rule)};
  while (arguments.size() < types.size()) arguments.push_back(b.module.addArgument(b.function->body, Scalar::Ptr));
  const PreludeCall call = b.unit.preludeCall({"rule", "push_forward"}, types);
  if (!call.call || !b.ast.hasSameUnqualifiedType(rule->getReturnType(), target->getReturnType()))
    b.unit.diagnostics.error(
        b.unit.locate(rule->getLocation(), nullptr),
        "a pushforward takes its arguments by value or by const reference, and returns its function's type");
  b.scopes.inBlock(
      [&] { b.function->body->yields = {call.call ? callPrelude(b, call, arguments, nullptr) : arguments[0]}; });
}

} // namespace

Value* callWithRule(FunctionBuilder& b, const CallSite& call) {
  const FunctionDecl* pullback = b.unit.pullbacks.lookup(call.callee->getCanonicalDecl());
  const bool castsDown =
      pullback && (!pullback->hasBody() || (b.unit.facts.of(pullback) & SourceFacts::CastsDown) != 0);
  Values places;
  llvm::SmallVector<QualType> types;
  std::vector<RuleParameter> parameters;
  for (const auto [parameter, argument] : llvm::zip(call.callee->parameters(), call.arguments)) {
    const QualType type = parameter->getType();
    types.push_back(type.getNonReferenceType());
    places.push_back(type->isReferenceType() || livesInMemory(type)
                         ? argument
                         : makeTemporary(b, type, [&](Value* place) { b.store(place, argument); }));
    const bool isData = !isDifferentiable(parameter);
    parameters.push_back(pullback && isData ? describeData(parameter, castsDown, b.unit) : RuleParameter{!isData});
    const bool isErased = hasPart(types.back(), [](QualType part) { return part->isVoidPointerType(); });
    if (isData && mayCarryDerivative(type))
      b.create<RequireData>(places.back(), {}, b.unit.sizeOf(types.back()))->message =
          isErased ? "a value with a derivative reaches a rule through void*; give the parameter its real type"
          : holdsReals(type) ? "a value with a derivative reaches an SG_CONST parameter; remove SG_CONST, or pass "
                               "sg::stop_gradient of it"
                             : "a value with a derivative reaches a rule in a parameter that the rule takes as data; "
                               "pass numbers, vectors or plain structs";
  }
  CustomRule* rule = b.create<CustomRule>(places, Type(Scalar::Ptr));
  Value* result = rule->result();
  describeArguments(b, rule, types, call.resultType);
  rule->function = b.module.keep(b.unit.spell.functionAddress(call.callee));
  if (pullback) rule->pullback = b.module.keep(b.unit.spell.functionAddress(pullback));
  rule->parameters = parameters;
  rule->castsDown = castsDown || (b.unit.facts.of(call.callee) & SourceFacts::CastsDown) != 0;
  const unsigned effects = SourceFacts::UsesOutside | (llvm::any_of(types, pointsElsewhere) ? SourceFacts::Writes : 0);
  rule->repeatable = (b.unit.facts.of(call.callee) & effects) == 0;
  for (const auto [argument, parameter] : llvm::zip(rule->arguments, parameters))
    argument.isRuntimeValue &= parameter.differentiable;
  if (const FunctionDecl* pushforward = b.unit.pushforwards.lookup(call.callee->getCanonicalDecl())) {
    rule->pushforward = b.module.addFunction(simpleName(pushforward));
    FunctionBuilder inner(b.unit, rule->pushforward);
    lowerPushforward(inner, call.callee, pushforward);
  }
  requireDifferentiableType(b, rule, call.resultType);
  for (const ParmVarDecl* parameter : call.callee->parameters())
    if (!isMarkedConst(parameter)) requireDifferentiableType(b, rule, parameter->getType().getNonReferenceType());
  for (const auto [parameter, place, taken] : llvm::zip(call.callee->parameters(), places, parameters))
    if (pullback) ArgumentCheck(b, result, parameter).ofArgument(place, taken);
  if (!call.destination) return b.load(result, b.typeOf(call.resultType));
  copyConstruct(b, call.destination, result, call.resultType);
  return nullptr;
}

} // namespace sgc
