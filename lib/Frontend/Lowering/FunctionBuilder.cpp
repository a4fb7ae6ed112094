#include "Frontend/Lowering/FunctionBuilder.h"

#include <llvm/Support/Path.h>

namespace sgc {
using namespace clang;

void FunctionBuilder::at(SourceLocation where) {
  if (where.isValid() && decl) location = unit.locate(where, decl);
}

Value* FunctionBuilder::unsupported(const llvm::Twine& what, const llvm::Twine& wayOut, Type type) {
  const std::string message = ("cannot differentiate " + what + "; " + wayOut).str();
  findings.obstacles.push_back({location, message});
  NativeCall* op = create<NativeCall>({}, type);
  op->refusal = module.keep(Refusal{module.keep(message)});
  return op->result();
}

Value* FunctionBuilder::unsupported(const Expr* expression, Type type) {
  return unsupported(llvm::Twine("this expression (") + expression->getStmtClassName() + ")", "write it another way",
                     type);
}

Type FunctionBuilder::typeOf(QualType type) {
  if (const auto scalar = unit.scalarType(type)) {
    if (*scalar == Scalar::F80) preferNative();
    return *scalar;
  }
  const bool isReal = type->isRealFloatingType();
  unsupported("code that uses the type '" + type.getCanonicalType().getUnqualifiedType().getAsString() + "'",
              isReal ? "use double or float" : "move it into a function that is given only data");
  return unit.passedAs(type);
}

NativeCall* FunctionBuilder::native(const llvm::Twine& code, CallTraits traits, ArrayRef<Value*> operands,
                                    ArrayRef<Type> results) {
  return create<NativeCall>(operands, results, module.keep(code.str()), traits);
}

Value* FunctionBuilder::choose(Value* condition, llvm::function_ref<Value*(bool)> arm) {
  if (condition->integer()) return arm(condition->integer() != 0);
  Op* op = createIf(condition);
  std::array<Value*, 2> results{};
  for (const int side : {0, 1}) within(op->blocks[side], [&] { results[side] = arm(side == 0); });
  const Value* any = results[0] ? results[0] : results[1];
  if (!any) return nullptr;
  for (const int side : {0, 1})
    within(op->blocks[side], [&] { block->yields = {results[side] ? results[side] : zero(any->type)}; });
  return module.addResult(op, any->type);
}

void FunctionBuilder::forEachElement(Value* count, llvm::function_ref<void(Value*)> visit) {
  if (count->integer() == 0) return;
  Block* body = createFor(count)->body();
  within(body, [&] { scopes.inFullExpression([&] { visit(body->arguments[0]); }); });
}

Function* synthesize(Unit& unit, Function* function, llvm::function_ref<Value*(FunctionBuilder&)> fill) {
  FunctionBuilder b(unit, function);
  Value* result = nullptr;
  b.scopes.inBlock([&] { result = fill(b); });
  if (result) function->body->yields = {result};
  return function;
}

} // namespace sgc
