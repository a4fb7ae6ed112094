#include "Frontend/Lowering/Functions.h"

#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/Destruction.h"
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
    if (isMarkedConst(parameter) && holdsReals(type))
      b.create<RequireData>(argument, {}, b.unit.sizeOf(type.getNonReferenceType()))->message =
          b.module.keep("a value with a derivative reaches the SG_CONST parameter '" + simpleName(parameter).str() +
                        "'; remove SG_CONST, or pass sg::stop_gradient of it");
    Value*& place = b.names.variables[parameter] = argument;
    if (livesInMemory(type)) continue;
    place = b.scopes.allocate(b.typeOf(type).size(), argument->name);
    b.store(place, argument);
  }
}

void initializeMembers(FunctionBuilder& b, const CXXConstructorDecl* constructor, Values& guards) {
  const llvm::SaveAndRestore object(b.names.objectBeingInitialized, b.names.self);
  for (const CXXCtorInitializer* initializer : constructor->inits()) {
    b.at(initializer->getSourceLocation());
    Value* place = b.names.self;
    QualType type = initializer->getInit()->getType();
    if (initializer->isBaseInitializer()) place = baseAddress(b, b.names.self, constructor->getParent(), type);
    if (const IndirectFieldDecl* nested = initializer->getIndirectMember())
      for (const NamedDecl* step : nested->chain().drop_back()) place = fieldAddress(b, place, cast<FieldDecl>(step));
    if (const FieldDecl* field = initializer->getAnyMember()) {
      place = fieldAddress(b, place, field);
      type = field->getType();
    }
    b.scopes.inFullExpression([&] { initialize(b, place, type, initializer->getInit()); });
    addGuard(b, place, type, guards);
  }
}

void destroyMembers(FunctionBuilder& b, const CXXRecordDecl* record) {
  if (record->isUnion()) return;
  const auto fields = llvm::to_vector(record->fields());
  for (const FieldDecl* field : llvm::reverse(fields))
    if (field->getType().isDestructedType() && !field->isAnonymousStructOrUnion())
      destroy(b, fieldAddress(b, b.names.self, field), field->getType());
  for (const CXXBaseSpecifier& base : llvm::reverse(record->bases()))
    destroy(b, baseAddress(b, b.names.self, record, base.getType()), base.getType());
}

// Returns the result, if that is a scalar.
Value* lowerDefinition(FunctionBuilder& b, const CallSite& call) {
  b.decl = call.callee->getDefinition();
  b.names.self = call.self;
  b.at(b.decl->getLocation());
  const auto* method = dyn_cast<CXXMethodDecl>(b.decl);
  if (method && method->getParent()->isLambda())
    method->getParent()->getCaptureFields(b.names.captures, b.names.capturedThis);
  const bool givesScalar = !call.destination && !b.decl->getReturnType()->isVoidType();
  const ReturnSlot result{givesScalar ? b.scopes.allocate(8) : call.destination,
                          b.scopes.makeFlag(isLibrary(b.decl) ? "" : "returned")};
  bindParameters(b, call.arguments);
  Values memberGuards;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(b.decl)) initializeMembers(b, constructor, memberGuards);
  if (isa<CXXDestructorDecl>(b.decl) && !isLibrary(b.decl) && b.decl->getExceptionSpecType() == EST_NoexceptFalse)
    guardMembers(b, b.names.self, method->getParent(), memberGuards);
  lowerFunctionBody(b, b.decl->getBody(), result);
  dismissGuards(b, memberGuards);
  if (isa<CXXDestructorDecl>(b.decl)) destroyMembers(b, method->getParent());
  return givesScalar ? b.load(result.place, b.typeOf(call.resultType)) : nullptr;
}

} // namespace

std::vector<Obstacle> lowerFunction(Unit& unit, Function* function, const FunctionDecl* callee) {
  FunctionBuilder b(unit, function);
  CallSite call = forwardedCall(b, callee);
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  Value* result = nullptr;
  b.scopes.inBlock([&] {
    if (const PreludeCall* model = unit.modelOf(callee)) {
      result = callPrelude(b, *model, ArrayRef(function->body->arguments).drop_front(call.destination ? 1 : 0),
                           call.destination);
    } else if (method && method->isLambdaStaticInvoker() && !method->getPrimaryTemplate()) {
      call.callee = method->getParent()->getLambdaCallOperator();
      call.self = b.scopes.allocate(1);
      result = emitCall(b, call);
    } else if (unit.lowersSourceOf(callee)) {
      result = lowerDefinition(b, call);
    } else {
      result = emitCall(b, call);
    }
  });
  if (result) function->body->yields = {result};
  return std::move(b.obstacles);
}

void lowerAsNativeCall(Unit& unit, Function* function, const FunctionDecl* callee, ArrayRef<Obstacle> causes) {
  FunctionBuilder b(unit, function);
  function->body->ops.clear();
  Refusal refusal{b.module.keep(causes.front().message)};
  for (const Obstacle& cause : causes.drop_front())
    refusal.others.push_back({cause.location, b.module.keep(cause.message)});
  b.location = causes.front().location;
  Value* result = nullptr;
  b.scopes.inBlock([&] { result = callNatively(b, forwardedCall(b, callee), b.module.keep(std::move(refusal))); });
  if (result) function->body->yields = {result};
}

void lowerDestruction(Unit& unit, Function* function, QualType type) {
  FunctionBuilder b(unit, function);
  Value* object = b.module.addArgument(function->body, Scalar::Ptr, "object");
  b.scopes.inBlock([&] { destroy(b, object, type); });
}

} // namespace sgc
