#include "Frontend/Lowering/Functions.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/Lowering/Arrays.h"
#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/NativeCalls.h"
#include "Frontend/Lowering/Statements.h"

namespace sgc {
using namespace clang;

namespace {

void bindParameters(FunctionBuilder& b, ArrayRef<Value*> arguments) {
  for (const auto [parameter, argument] : llvm::zip(b.decl->parameters(), arguments)) {
    const QualType type = parameter->getType();
    b.at(parameter->getLocation());
    if (!isLibrary(b.decl)) argument->name = simpleName(parameter);
    if (isMarkedConst(parameter) && mayCarryDerivative(type))
      b.create<RequireData>(argument, {}, b.unit.sizeOf(type.getNonReferenceType()))->message =
          b.module.keep("a value with a derivative reaches the SG_CONST parameter '" + simpleName(parameter).str() +
                        "'; remove SG_CONST, or pass sg::stop_gradient of it");
    if (type->isReferenceType() && isEigen(b.decl) && isListed(b.decl, Listed::Prunes))
      b.create<RequireData>(argument, {}, b.unit.sizeOf(type.getNonReferenceType()),
                            "this leaves out entries that are zero, and their derivatives with them; use a product "
                            "that is not pruned, or a dense right-hand side");
    Value*& place = b.names.variables[parameter] = argument;
    if (livesInMemory(type)) continue;
    place = b.scopes.allocate(b.typeOf(type).size(), argument->name);
    b.store(place, argument);
    bindArrayLengths(b, type);
  }
  const auto* distribution =
      isa<CXXConstructorDecl>(b.decl) ? dyn_cast<CXXRecordDecl>(ownerOf(b.decl)->getDeclContext()) : nullptr;
  if (distribution && isListed(distribution, Listed::Rejects) && !arguments.empty() && arguments[0]->type.isReal())
    b.create<RequireData>(arguments[0], {}, 0,
                          "the draws of this distribution jump as its shape changes, so they have no useful derivative "
                          "by it; pass sg::stop_gradient of the shape");
}

// The direct bases, and for a complete object all the virtual ones, in the order of their construction.
llvm::SmallVector<const CXXBaseSpecifier*> basesToConstruct(const CXXRecordDecl* record, bool isComplete) {
  llvm::SmallVector<const CXXBaseSpecifier*> bases;
  if (isComplete) llvm::append_range(bases, llvm::make_pointer_range(record->vbases()));
  for (const CXXBaseSpecifier& base : record->bases())
    if (!base.isVirtual()) bases.push_back(&base);
  return bases;
}

Value* placeOfBase(FunctionBuilder& b, const DynamicType& self, const CXXBaseSpecifier& base) {
  if (!base.isVirtual()) return baseAddress(b, b.names.self, self.record, base.getType());
  return b.field(b.names.self, self.offsetOfVirtualBase(base.getType()->getAsCXXRecordDecl()));
}

void initializeMembers(FunctionBuilder& b, const CXXConstructorDecl* constructor, std::optional<DynamicType> asBase,
                       Values& guards) {
  const llvm::SaveAndRestore object(b.names.objectBeingInitialized, b.names.self);
  const DynamicType self = asBase.value_or(DynamicType::of(constructor->getParent()));
  for (const CXXBaseSpecifier* base : basesToConstruct(self.record, !asBase))
    for (const CXXCtorInitializer* initializer : constructor->inits()) {
      if (!initializer->isBaseInitializer() ||
          !b.ast.hasSameUnqualifiedType(QualType(initializer->getBaseClass(), 0), base->getType()))
        continue;
      b.at(initializer->getSourceLocation());
      Value* place = placeOfBase(b, self, *base);
      const llvm::SaveAndRestore part(b.names.base, std::optional(self.ofBase(*base)));
      b.scopes.inFullExpression([&] { initialize(b, place, initializer->getInit()); });
      addGuard(b, place, base->getType(), guards, nullptr, b.names.base);
    }
  if (!constructor->isDelegatingConstructor()) storeClassTokens(b, self);
  const llvm::SaveAndRestore delegate(b.names.base, asBase);
  for (const CXXCtorInitializer* initializer : constructor->inits()) {
    if (initializer->isBaseInitializer()) continue;
    b.at(initializer->getSourceLocation());
    Value* place = b.names.self;
    QualType type = initializer->getInit()->getType();
    if (const IndirectFieldDecl* nested = initializer->getIndirectMember())
      for (const NamedDecl* step : nested->chain().drop_back()) place = fieldAddress(b, place, cast<FieldDecl>(step));
    if (const FieldDecl* field = initializer->getAnyMember()) {
      place = fieldAddress(b, place, field);
      type = field->getType();
    }
    b.scopes.inFullExpression([&] { initialize(b, place, type, initializer->getInit()); });
    addGuard(b, place, type, guards, nullptr, initializer->isDelegatingInitializer() ? asBase : std::nullopt);
  }
}

void destroyMembers(FunctionBuilder& b, const CXXRecordDecl* record, std::optional<DynamicType> asBase) {
  if (record->isUnion()) return;
  const auto fields = llvm::to_vector(record->fields());
  for (const FieldDecl* field : llvm::reverse(fields))
    if (field->getType().isDestructedType() && !field->isAnonymousStructOrUnion())
      destroy(b, fieldAddress(b, b.names.self, field), field->getType());
  const DynamicType self = asBase.value_or(DynamicType::of(record));
  const auto bases = basesToConstruct(record, !asBase);
  for (const CXXBaseSpecifier* base : llvm::reverse(bases))
    destroy(b, placeOfBase(b, self, *base), base->getType(), self.ofBase(*base));
}

// Returns the result, if that is a scalar.
Value* lowerDefinition(FunctionBuilder& b, const CallSite& call, std::optional<DynamicType> asBase) {
  b.decl = call.callee->getDefinition();
  b.names.self = call.self;
  b.at(b.decl->getLocation());
  const auto* method = dyn_cast<CXXMethodDecl>(b.decl);
  if (method && method->getParent()->isLambda())
    method->getParent()->getCaptureFields(b.names.captures, b.names.capturedThis);
  const bool givesScalar = !call.destination && !b.decl->getReturnType()->isVoidType();
  const ReturnSlot result{givesScalar ? b.scopes.allocate(b.unit.passedAs(call.resultType).size()) : call.destination,
                          b.scopes.makeFlag(isLibrary(b.decl) ? "" : "returned")};
  bindParameters(b, call.arguments);
  Values memberGuards;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(b.decl))
    initializeMembers(b, constructor, asBase, memberGuards);
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(b.decl) && isa<CXXTryStmt>(b.decl->getBody()))
    b.unsupported("a try block around a whole constructor or destructor", "put it within the body");
  // Only the body of a destructor could tell that the derived class is gone.
  if (isa<CXXDestructorDecl>(b.decl) && asBase && !b.decl->hasTrivialBody()) storeClassTokens(b, *asBase);
  if (isa<CXXDestructorDecl>(b.decl) && !isLibrary(b.decl) && b.decl->getExceptionSpecType() == EST_NoexceptFalse)
    guardMembers(b, b.names.self, method->getParent(), memberGuards);
  lowerFunctionBody(b, b.decl->getBody(), result);
  dismissGuards(b, memberGuards);
  if (isa<CXXDestructorDecl>(b.decl)) destroyMembers(b, method->getParent(), asBase);
  return givesScalar ? b.load(result.place, b.typeOf(call.resultType)) : nullptr;
}

Value* lowerAsModel(FunctionBuilder& b, const CallSite& call, const PreludeCall& model) {
  Values arguments = call.arguments;
  if (model.placeholders.size() > arguments.size())
    arguments.insert(arguments.begin(), call.self ? call.self : b.zero(Scalar::Ptr));
  Value* result = callPrelude(b, model, arguments, call.destination);
  if (!call.resultType->isIntegerType()) return result;
  const Type type = b.typeOf(call.resultType);
  return result ? b.cast(result, type.scalar) : b.zero(type);
}

} // namespace

Findings lowerFunction(Unit& unit, Function* function, const FunctionDecl* callee, std::optional<DynamicType> base) {
  FunctionBuilder b(unit, function);
  CallSite call = forwardedCall(b, callee);
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  Value* result = nullptr;
  b.scopes.inBlock([&] {
    if (const PreludeCall* model = unit.modelOf(callee)) {
      result = lowerAsModel(b, call, *model);
    } else if (method && method->isLambdaStaticInvoker()) {
      call.callee = method->getParent()->getLambdaCallOperator();
      if (void* position = nullptr; method->getPrimaryTemplate())
        call.callee = call.callee->getDescribedFunctionTemplate()->findSpecialization(
            method->getTemplateSpecializationArgs()->asArray(), position);
      call.self = b.scopes.allocate(1);
      result = emitCall(b, call);
    } else if (unit.treatmentOf(callee) != Treatment::Native) {
      result = lowerDefinition(b, call, base);
    } else {
      result = emitCall(b, call);
    }
  });
  if (result) function->body->yields = {result};
  return std::move(b.findings);
}

void lowerAsNativeCall(Unit& unit, Function* function, const FunctionDecl* callee, ArrayRef<Obstacle> causes) {
  function->body->ops.clear();
  synthesize(unit, function, [&](FunctionBuilder& b) {
    if (causes.empty()) return callNatively(b, forwardedCall(b, callee));
    // What is inside a library means nothing to its user.
    if (isLibrary(callee))
      return callNatively(b, forwardedCall(b, callee), b.module.keep(Refusal{b.module.keep(refusalFor(callee))}));
    Refusal refusal{b.module.keep(causes.front().message)};
    for (const Obstacle& cause : causes.drop_front())
      refusal.others.push_back({cause.location, b.module.keep(cause.message)});
    b.location = causes.front().location;
    return callNatively(b, forwardedCall(b, callee), b.module.keep(std::move(refusal)));
  });
}

} // namespace sgc
