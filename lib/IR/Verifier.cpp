#include "IR/Verifier.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using ValueList = llvm::ArrayRef<Value*>;

bool accepts(OperandInfo::Accepts wanted, Type type) {
  switch (wanted) {
  case OperandInfo::Any: return true;
  case OperandInfo::Bool: return type.isBool();
  case OperandInfo::Size: return type.scalar == Scalar::U64;
  case OperandInfo::Offset: return type.scalar == Scalar::I64;
  case OperandInfo::Real: return type.isReal();
  case OperandInfo::Pointer: return type.isPointer();
  }
  return false;
}

// Empty if nothing is wrong.
std::string operandProblem(const Op& op) {
  ValueList rest = op.operands;
  for (const OperandInfo& operand : op.info().operands) {
    if (rest.empty() && operand.count == OperandInfo::One) return "lacks its operand '" + operand.name.str() + "'";
    const ValueList given = operand.count == OperandInfo::Many ? rest : rest.take_front();
    for (const Value* value : given)
      if (!accepts(operand.accepts, value->type)) return "has the wrong type for '" + operand.name.str() + "'";
    rest = rest.drop_front(given.size());
  }
  return rest.empty() ? "" : "has too many operands";
}

class Verifier {
public:
  std::string problem;

  void check(const Block& block) {
    visible.insert(block.arguments.begin(), block.arguments.end());
    for (const Op* op : block.ops) {

      if (op->parent != &block) fail(op, "has the wrong parent");
      else if (const std::string wrong = operandProblem(*op); !wrong.empty()) fail(op, wrong);
      else if (!areVisible(op->operands)) fail(op, "uses a value that is not in scope");
      else if (!op->isWellFormed()) fail(op, op->blocks.empty() ? "has the wrong types" : "does not match its blocks");
      for (const Block* nested : op->blocks) {
        if (nested->parent != op) fail(op, "holds a block of another op");
        check(*nested);
      }
      visible.insert(op->results.begin(), op->results.end());
    }
    if (!areVisible(block.yields)) fail(block.parent, "yields a value that is not in scope");
    for (const Value* argument : block.arguments) visible.erase(argument);
    for (const Op* op : block.ops)
      for (const Value* result : op->results) visible.erase(result);
  }

private:
  bool areVisible(ValueList values) const {
    return llvm::all_of(values, [&](const Value* value) {
      return (value->isConstant() || visible.contains(value)) && !value->replacement;
    });
  }

  void fail(const Op* op, llvm::StringRef what) {
    if (!problem.empty()) return;
    problem = op ? "'" + op->info().name.str() + "'" : "the function";
    if (op && op->location) problem += " at line " + std::to_string(op->location->line);
    problem += " " + what.str();
  }

  llvm::DenseSet<const Value*> visible;
};

} // namespace

llvm::Error verify(const Function& function) {
  Verifier verifier;
  verifier.check(*function.body);
  if (verifier.problem.empty()) return llvm::Error::success();
  return llvm::createStringError("in @" + function.name + ", " + verifier.problem);
}

} // namespace sgc
