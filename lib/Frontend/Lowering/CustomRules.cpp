#include "Frontend/Lowering/CustomRules.h"

#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Intrinsics.h"
#include "Frontend/Lowering/Members.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
using namespace clang;

namespace {

// A view is copied, but not what its elements point to.
bool pointsElsewhere(QualType type) {
  if (isArrayView(type)) type = firstTemplateArgument(type);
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

// Stands for a place of this type, whose address a prelude function is to take.
struct TypedPlace {
  QualType type;
  Value* address;
};

// Null if no overload fits.
std::optional<Value*> callRulePrelude(FunctionBuilder& b, StringRef name, ArrayRef<TypedPlace> places,
                                      ArrayRef<TemplateArgument> explicitArguments = {}) {
  const auto types = llvm::map_to_vector(places, [&](TypedPlace each) { return b.ast.getPointerType(each.type); });
  const PreludeCall call = b.unit.preludeCall({"rule", name.str()}, types, explicitArguments);
  if (!call.call) return std::nullopt;
  return callPrelude(b, call, llvm::map_to_vector(places, [](TypedPlace each) { return each.address; }), nullptr);
}

// A function that writes to its arguments is run on copies. Its primitive gives those along with its result, as the
// runtime's `Outputs`, and ordinary code assigns them. So no analysis has to know of a primitive that writes.
class Outputs {
public:
  Outputs(Unit& unit, const FunctionDecl* function) : type(function->getReturnType().getUnqualifiedType()) {
    for (const ParmVarDecl* each : function->parameters())
      if (letsCalleeWrite(each))
        (isDifferentiable(each) ? values : data).push_back(ownedType(unit, each->getType().getNonReferenceType()));
    if (isJustResult()) return;
    if (!type->isVoidType()) values.push_back(type);
    const auto pointerFrom = [&](StringRef name, ArrayRef<QualType> parts) {
      const auto pointers = llvm::map_to_vector(parts, [&](QualType each) { return unit.ast.getPointerType(each); });
      return unit.preludeCall({"rule", name.str()}, pointers).call->getType()->getPointeeType();
    };
    type = pointerFrom("outputs_of", {pointerFrom("tuple_of", values), pointerFrom("tuple_of", data)});
    unit.sema.isCompleteType({}, type);
  }

  bool isJustResult() const { return values.empty() && data.empty(); }

  // Returns the address of the function's result, if it has one.
  Value* assign(FunctionBuilder& b, Value* outputs, const FunctionDecl* function, ArrayRef<Value*> places) const {
    if (isJustResult()) return outputs;
    const auto part = [&](StringRef name, unsigned position) {
      const TemplateArgument index(b.ast, b.ast.MakeIntValue(position, b.ast.IntTy), b.ast.IntTy);
      return *callRulePrelude(b, name, {{type.withConst(), outputs}}, index);
    };
    unsigned nextValue = 0, nextData = 0;
    for (const auto [parameter, place] : llvm::zip(function->parameters(), places)) {
      if (!letsCalleeWrite(parameter)) continue;
      const bool isValue = isDifferentiable(parameter);
      const QualType owned = isValue ? values[nextValue] : data[nextData];
      Value* from = isValue ? part("value_of", nextValue++) : part("data_of", nextData++);
      if (!isValue) from = b.compute<DataOnly>(from, Scalar::Ptr, b.unit.sizeOf(owned));
      if (!callRulePrelude(b, "assign",
                           {{parameter->getType().getNonReferenceType(), place}, {owned.withConst(), from}}))
        b.unsupported("this call, whose rule must copy and assign what it writes to '" + simpleName(parameter) + "'",
                      "make that type copyable, or pass data by pointer");
    }
    return nextValue < values.size() ? part("value_of", nextValue) : nullptr;
  }

  QualType type;

private:
  llvm::SmallVector<QualType> values, data;
};

// Takes a pointer to each argument and each tangent, and returns a pointer to the tangent of the outputs.
// Unlike a pullback, which only runs, a pushforward is lowered: a Hessian-vector product differentiates it.
void lowerPushforward(FunctionBuilder& b, const FunctionDecl* target, const FunctionDecl* rule, QualType outputs) {
  llvm::SmallVector<TypedPlace> places{{rule->getType(), functionAddress(b, rule)}};
  llvm::SmallVector<TypedPlace> parts{{outputs, b.zero(Scalar::Ptr)}};
  const auto addArgument = [&](QualType type) {
    Value* given = b.module.addArgument(b.function->body, Scalar::Ptr);
    if (!letsCalleeWrite(rule->getParamDecl(places.size() - 1))) return places.push_back({type.withConst(), given});
    places.push_back({ownedType(b.unit, type), makeOwnedCopy(b, given, type)});
  };
  b.scopes.inBlock([&] {
    for (const ParmVarDecl* each : target->parameters()) addArgument(each->getType().getNonReferenceType());
    for (const ParmVarDecl* each : llvm::make_filter_range(target->parameters(), isDifferentiable)) {
      addArgument(ownedType(b.unit, each->getType().getNonReferenceType()));
      if (letsCalleeWrite(each)) parts.push_back(places.back());
    }
    bool fits = true;
    const auto run = [&](Value* result) {
      places.insert(places.begin(), {b.ast.VoidTy, result});
      fits = callRulePrelude(b, "push_forward", places).has_value();
    };
    if (const QualType type = target->getReturnType().getUnqualifiedType(); type->isVoidType())
      run(b.zero(Scalar::Ptr));
    else parts.push_back({type, makeTemporary(b, type, run)});
    if (!fits)
      b.unit.diagnostics.error(b.unit.locate(rule->getLocation(), nullptr),
                               "a pushforward takes each tangent in the type of its gradient, or as a view of that");
    b.function->body->yields = {callRulePrelude(b, "keep", parts).value_or(parts[0].address)};
  });
}

} // namespace

Value* makeOwnedCopy(FunctionBuilder& b, Value* from, QualType type) {
  const QualType owned = ownedType(b.unit, type);
  return makeTemporary(b, owned,
                       [&](Value* place) { callRulePrelude(b, "copy", {{owned, place}, {type.withConst(), from}}); });
}

Value* callWithRule(FunctionBuilder& b, const CallSite& call) {
  const Rules& rules = b.unit.rules.of(call.callee);
  const FunctionDecl *pullback = rules.pullback, *pushforward = rules.pushforward;
  const bool givesScalar = !call.destination && !call.resultType->isVoidType();
  if (!rules.problem.empty()) {
    const auto [what, wayOut] = StringRef(rules.problem).split("; ");
    Value* standIn = b.unsupported("this call of '" + call.callee->getNameAsString() + "', " + what, wayOut,
                                   givesScalar ? b.typeOf(call.resultType) : Type(Scalar::Ptr));
    return givesScalar ? standIn : nullptr;
  }
  for (const FunctionDecl* each : {call.callee, pullback, pushforward})
    if (each && each->isTemplateInstantiation()) b.unit.requireDefinition(each);
  const bool castsDown =
      pullback && (!pullback->hasBody() || (b.unit.facts.of(pullback) & SourceFacts::CastsDown) != 0);
  const bool calleeCastsDown = (b.unit.facts.of(call.callee) & SourceFacts::CastsDown) != 0;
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
    if (letsCalleeWrite(parameter)) {
      parameters.back() = {.differentiable = !isData, .written = true};
      if (describeData(parameter, castsDown || calleeCastsDown, b.unit).mayBeBase)
        b.unsupported("this call, whose rule would copy only a base class of what it writes to '" +
                          simpleName(parameter) + "'",
                      "take the derived class, or pass data by pointer");
    }
    const bool isErased = hasPart(types.back(), [](QualType part) { return part->isVoidPointerType(); });
    if (isData && mayCarryDerivative(type))
      b.create<RequireData>(places.back(), {}, b.unit.sizeOf(types.back()))->message =
          isErased ? "a value with a derivative reaches a rule through void*; give the parameter its real type"
          : holdsReals(type) ? "a value with a derivative reaches an SG_CONST parameter; remove SG_CONST, or pass "
                               "sg::stop_gradient of it"
                             : "a value with a derivative reaches a rule in a parameter that the rule takes as data; "
                               "pass numbers, vectors or plain structs";
  }
  const Outputs outputs(b.unit, call.callee);
  CustomRule* rule = b.create<CustomRule>(places, Type(Scalar::Ptr));
  Value* result = rule->result();
  describeArguments(b, rule, types, outputs.type);
  rule->function = b.module.keep(b.unit.spell.functionAddress(call.callee));
  if (pullback) rule->pullback = b.module.keep(b.unit.spell.functionAddress(pullback));
  rule->parameters = parameters;
  rule->castsDown = castsDown || calleeCastsDown;
  const unsigned effects = SourceFacts::UsesOutside | (llvm::any_of(types, pointsElsewhere) ? SourceFacts::Writes : 0);
  rule->repeatable = (b.unit.facts.of(call.callee) & effects) == 0;
  for (const auto [argument, parameter] : llvm::zip(rule->arguments, parameters))
    argument.isRuntimeValue &= parameter.differentiable;
  if (pushforward) {
    rule->pushforward = b.module.addFunction(simpleName(pushforward));
    FunctionBuilder inner(b.unit, rule->pushforward);
    lowerPushforward(inner, call.callee, pushforward, outputs.type);
  }
  requireDifferentiableType(b, rule, call.resultType);
  for (const ParmVarDecl* parameter : call.callee->parameters())
    if (!isMarkedConst(parameter)) requireDifferentiableType(b, rule, parameter->getType().getNonReferenceType());
  for (const auto [parameter, place, taken] : llvm::zip(call.callee->parameters(), places, parameters))
    if (pullback) ArgumentCheck(b, result, parameter).ofArgument(place, taken);
  result = outputs.assign(b, result, call.callee, places);
  if (givesScalar) return b.load(result, b.typeOf(call.resultType));
  if (call.destination) copyConstruct(b, call.destination, result, call.resultType);
  return nullptr;
}

} // namespace sgc
