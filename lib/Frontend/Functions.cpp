// Whole functions: parameters, constructors, destructors, and the stand-ins for those with no source to lower.
#include "Frontend/Lowering.h"
#include "Frontend/Ranks.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

namespace sgc {
using namespace clang;

void Lowering::at(SourceLocation where) {
  if (where.isValid() && decl) b.location = unit.locate(where, decl);
}

Value* Lowering::unsupported(const llvm::Twine& what, const llvm::Twine& wayOut, Type type) {
  const std::string message = ("cannot differentiate " + what + "; " + wayOut).str();
  obstacles.push_back({b.location, message});
  Op* op = b.create(Kind::Opaque, {}, type);
  op->refusal = unit.module.keep(Refusal{message});
  return op->result();
}

std::string Lowering::locatedMessage(const llvm::Twine& message) const {
  const std::string place =
      b.location ? llvm::sys::path::filename(b.location->file).str() + ":" + std::to_string(b.location->line) + ": "
                 : "";
  // In an opaque op's text, a dollar sign would name an operand.
  return llvm::join(llvm::split(stringLiteral(place + message.str()), '$'), "\\044");
}

Type Lowering::typeOf(QualType type) {
  if (const auto scalar = unit.scalarType(type)) return *scalar;
  const bool isReal = type->isRealFloatingType();
  unsupported("code that uses the type '" + type.getAsString() + "'",
              isReal ? "use double or float" : "move it into a function that is given only data");
  return unit.passedAs(type);
}

Lowering::Call Lowering::forwardedCall(const FunctionDecl* callee) {
  Call call{.callee = callee, .resultType = callee->getReturnType()};
  ArrayRef<Value*> rest = function->body->arguments;
  call.arguments = Values(rest.take_back(callee->getNumParams()));
  if (livesInMemory(call.resultType)) call.destination = rest.front();
  if (hasThis(callee)) call.self = rest.drop_back(callee->getNumParams()).back();
  for (const ParmVarDecl* parameter : callee->parameters()) call.types.push_back(parameter->getType());
  return call;
}

void Lowering::finishFunction(Value* result) {
  if (result) function->body->yields = {result};
}

std::vector<Obstacle> Lowering::lowerFunction(const FunctionDecl* callee) {
  Call call = forwardedCall(callee);
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  Value* result = nullptr;
  inScope([&] {
    if (const PreludeCall* model = unit.modelOf(callee)) {
      result = callPrelude(*model, ArrayRef(function->body->arguments).drop_front(call.destination ? 1 : 0),
                           call.destination);
    } else if (method && method->isLambdaStaticInvoker() && !method->getPrimaryTemplate()) {
      call.callee = method->getParent()->getLambdaCallOperator();
      call.self = allocate(scopes.back(), 1);
      result = emitCall(call);
    } else if (unit.lowersSourceOf(callee)) {
      decl = callee->getDefinition();
      self = call.self;
      resultPlace = call.destination;
      lowerDefinition();
      if (!call.destination && resultPlace) result = b.load(resultPlace, typeOf(call.resultType));
    } else {
      result = emitCall(call);
    }
  });
  finishFunction(result);
  return std::move(obstacles);
}

void Lowering::lowerAsNativeCall(const FunctionDecl* callee, ArrayRef<Obstacle> causes) {
  function->body->ops.clear();
  Refusal refusal{causes.front().message};
  for (const Obstacle& cause : causes.drop_front()) refusal.others.emplace_back(cause.location, cause.message);
  b.location = causes.front().location;
  Value* result = nullptr;
  inScope([&] { result = callNatively(forwardedCall(callee), unit.module.keep(std::move(refusal))); });
  finishFunction(result);
}

void Lowering::lowerDefinition() {
  at(decl->getLocation());
  const auto* method = dyn_cast<CXXMethodDecl>(decl);
  if (method && method->getParent()->isLambda()) method->getParent()->getCaptureFields(captures, capturedThis);
  if (!resultPlace && !decl->getReturnType()->isVoidType()) resultPlace = allocate(scopes.back(), 8);
  returned = makeFlag("returned");
  bindParameters();
  Values memberGuards;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(decl)) initializeMembers(constructor, memberGuards);
  if (isa<CXXDestructorDecl>(decl) && !isLibrary(decl) && decl->getExceptionSpecType() == EST_NoexceptFalse)
    guardMembers(self, method->getParent(), memberGuards);
  lowerScoped(decl->getBody());
  dismiss(memberGuards);
  if (isa<CXXDestructorDecl>(decl)) destroyMembers(method->getParent());
}

void Lowering::bindParameters() {
  for (const auto [parameter, argument] : llvm::zip(decl->parameters(), forwardedCall(decl).arguments)) {
    const QualType type = parameter->getType();
    at(parameter->getLocation());
    if (!isLibrary(decl)) argument->name = simpleName(parameter);
    if (isMarkedConst(parameter) && holdsReals(type))
      b.create(Kind::RequireData, argument, {}, unit.sizeOf(type.getNonReferenceType()))->text =
          unit.module.keep("a value with a derivative reaches the SG_CONST parameter '" + simpleName(parameter).str() +
                           "'; remove SG_CONST, or pass sg::stop_gradient of it");
    Value*& place = variables[parameter] = argument;
    if (livesInMemory(type)) continue;
    place = allocate(scopes.back(), typeOf(type).size(), argument->name);
    b.store(place, argument);
  }
}

void Lowering::initializeMembers(const CXXConstructorDecl* constructor, Values& guards) {
  const llvm::SaveAndRestore object(objectBeingInitialized, self);
  for (const CXXCtorInitializer* initializer : constructor->inits()) {
    at(initializer->getSourceLocation());
    Value* place = self;
    QualType type = initializer->getInit()->getType();
    if (initializer->isBaseInitializer()) place = baseAddress(self, constructor->getParent(), type);
    if (const IndirectFieldDecl* nested = initializer->getIndirectMember())
      for (const NamedDecl* step : nested->chain().drop_back()) place = fieldAddress(place, cast<FieldDecl>(step));
    if (const FieldDecl* field = initializer->getAnyMember()) {
      place = fieldAddress(place, field);
      type = field->getType();
    }
    inScope([&] { initialize(place, type, initializer->getInit()); }, true);
    guard(place, type, guards);
  }
}

void Lowering::destroyMembers(const CXXRecordDecl* record) {
  if (record->isUnion()) return;
  const auto fields = llvm::to_vector(record->fields());
  for (const FieldDecl* field : llvm::reverse(fields))
    if (field->getType().isDestructedType() && !field->isAnonymousStructOrUnion())
      destroy(fieldAddress(self, field), field->getType());
  for (const CXXBaseSpecifier& base : llvm::reverse(record->bases()))
    destroy(baseAddress(self, record, base.getType()), base.getType());
}

void Lowering::lowerEntry(const FunctionDecl* entry) {
  decl = entry;
  at(entry->getLocation());
  Value* out = unit.module.addArgument(function->body, Scalar::Ptr, "result");
  Call call{.callee = entry, .resultType = entry->getReturnType()};
  inScope([&] {
    for (const ParmVarDecl* parameter : entry->parameters()) {
      const QualType type = parameter->getType(), object = type.getNonReferenceType();
      Value* argument = unit.module.addArgument(function->body, Scalar::Ptr, simpleName(parameter));
      at(parameter->getLocation());
      if (isMarkedLocal(parameter)) argument = b.compute(Kind::Varying, argument, argument->type);
      call.types.push_back(type);
      // Data taken by value is the caller's own copy already. The rest is copied, to leave the gradient's shape be.
      if (type->isLValueReferenceType() || (livesInMemory(object) && !function->differentiable[call.types.size()]))
        call.arguments.push_back(argument);
      else if (type->isReferenceType() || livesInMemory(type))
        call.arguments.push_back(temporary(object, [&](Value* place) { copyConstruct(place, argument, object); }));
      else call.arguments.push_back(b.load(argument, typeOf(type)));
    }
    at(entry->getLocation());
    const QualType type = call.resultType.getUnqualifiedType();
    Value* result = temporary(type, [&](Value* place) {
      if (livesInMemory(type)) call.destination = place;
      if (Value* scalar = emitCall(call)) b.store(place, scalar);
    });
    primitive("Deliver<" + unit.spell.type(type) + ">", {out, result}, {ast.CharTy, type})->op->set(Flag::Observer);
    if (livesInMemory(type)) stopTracking();
  });
}

} // namespace sgc
