#include "Frontend/Lowering/Exceptions.h"

#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/NativeCalls.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {
using namespace clang;

namespace {

NativeCall* useSlot(FunctionBuilder& b, const std::string& function, Value* slot, CallTraits traits,
                    ArrayRef<Type> results = {}) {

  traits.neverThrows = !traits.noReturn;
  NativeCall* op = b.native(function + "($0)", traits, slot, results);
  op->arguments = {{.bytes = 8, .readOnly = traits.contained, .isOpaque = true}};
  return op;
}

// The first only reads the exception, and the second changes which one is the thread's current one.
constexpr CallTraits inspects{.contained = true}, handles{.threadSafe = true};

// Replaces the last op, a branch that is always taken, with an invoke of a function that has its ops.
void outline(FunctionBuilder& b, Value* slot) {
  const Op* holder = b.block->ops.back();
  b.block->ops.pop_back();
  Function* function = b.module.addFunction(b.function->name + "_try");
  function->location = holder->location;
  llvm::MapVector<Value*, Value*> parameters;
  forEachUse(holder->body(), [&](Value*& use, Block*) {
    if (use->isConstant() || isInside(use, holder)) return;
    Value*& parameter = parameters[use];
    if (!parameter) (parameter = b.module.addArgument(function->body, use->type, use->name))->pointee = use->pointee;
    use = parameter;
  });
  function->body->take(function->body->ops.end(), *holder->body());
  Values operands(llvm::make_first_range(parameters));
  operands.push_back(slot);
  b.create<Invoke>(operands, {}, function)->location = nullptr; // to the user it is no call
}

void bindException(FunctionBuilder& b, const VarDecl* variable, Value* slot) {
  const QualType type = variable->getType(), object = type.getNonReferenceType().getUnqualifiedType();
  Value* caught =
      useSlot(b, "caught_as<" + b.unit.spell.type(object) + ">", slot, inspects, b.unit.passedAs(object))->result();
  const auto copy = [&](Value* place) {
    livesInMemory(object) ? copyConstruct(b, place, caught, object) : void(b.store(place, caught));
  };
  Value* place = livesInMemory(object) && type->isReferenceType() ? caught : makeTemporary(b, object, copy);
  b.names.variables[variable] = type->isReferenceType() ? b.scopes.allocate(8) : place;
  if (type->isReferenceType()) b.store(b.names.variables[variable], place);
}

void lowerHandlers(FunctionBuilder& b, const CXXTryStmt* statement, unsigned position, Value* slot,
                   llvm::function_ref<void(const Stmt*)> lowerPart) {
  if (position == statement->getNumHandlers())
    return void(useSlot(b, "throw_again", slot, {.contained = true, .noReturn = true}));
  const CXXCatchStmt* handler = statement->getHandler(position);
  const VarDecl* variable = handler->getExceptionDecl();
  b.at(handler->getCatchLoc());
  const QualType type = variable ? variable->getType().getNonReferenceType().getUnqualifiedType() : QualType();
  Value* matches =
      !variable ? b.boolean(true)
      : isNameable(type)
          ? useSlot(b, "is_caught_as<" + b.unit.spell.type(type) + ">", slot, inspects, Type(Scalar::Bool))->result()
          : b.unsupported("catching a local type", "declare the type at namespace scope", Scalar::Bool);
  b.choose(matches, [&](bool isCaught) -> Value* {
    b.scopes.inBlock([&] {
      if (!isCaught) return lowerHandlers(b, statement, position + 1, slot, lowerPart);
      if (variable && variable->isReferenced()) bindException(b, variable, slot);
      lowerPart(handler->getHandlerBlock());
    });
    return nullptr;
  });
}

} // namespace

void lowerThrow(FunctionBuilder& b, const CXXThrowExpr* expression) {
  const Expr* thrown = expression->getSubExpr();
  if (thrown && !isNameable(thrown->getType())) {
    b.unsupported("throwing a local type", "declare the type at namespace scope");
    return;
  }
  Value* object = thrown ? lowerValueOrAddress(b, thrown) : nullptr;
  b.at(expression->getThrowLoc());
  NativeCall* op = b.native(
      "",
      {.contained = true, .observer = true, .noReturn = true, .throwsReals = thrown && holdsReals(thrown->getType())});
  op->code = b.module.keep("throw" + (thrown ? " " + passNatively(b, op, object, thrown->getType()) : ""));
}

void lowerTry(FunctionBuilder& b, const CXXTryStmt* statement, llvm::function_ref<void(const Stmt*)> lowerPart) {
  b.preferNative();
  Value *slot = b.scopes.allocate(8, "exception"), *null = b.zero(Scalar::Ptr);
  b.store(slot, null);
  b.within(b.createIf(b.boolean(true))->body(), [&] { lowerPart(statement->getTryBlock()); });
  outline(b, slot);
  b.onlyIf(b.ne(b.load(slot, Scalar::Ptr), null), [&] {
    useSlot(b, "begin_handling", slot, handles);
    Guard* guard = b.create<Guard>(slot, Type(Scalar::Ptr), 8);
    guard->destructor = synthesize(b.unit, b.module.addFunction("release_exception"), [](FunctionBuilder& inner) {
      useSlot(inner, "end_handling", inner.module.addArgument(inner.block, Scalar::Ptr), handles);
      return nullptr;
    });
    lowerHandlers(b, statement, 0, slot, lowerPart);
    b.create<Dismiss>(guard->result());
    b.create<Call>(slot, {}, guard->destructor);
  });
}

} // namespace sgc
