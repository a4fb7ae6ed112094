#include "IR/Verifier.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using ValueList = llvm::ArrayRef<Value*>;

bool sameTypes(ValueList left, ValueList right) {
  return std::ranges::equal(left, right, {}, &Value::type, &Value::type);
}

bool startsWith(ValueList values, Scalar scalar) { return !values.empty() && values[0]->type.scalar == scalar; }

bool hasRightBlocks(const Op& op) {
  const ValueList operands = op.operands, results = op.results;
  switch (op.kind) {
  case Kind::If:
    return op.blocks.size() == 2 && operands[0]->type == Scalar::Bool && llvm::all_of(op.blocks, [&](const Block* arm) {
             return arm->arguments.empty() && sameTypes(arm->yields, results);
           });
  case Kind::For:
    return op.blocks.size() == 1 && startsWith(operands, Scalar::U64) && !operands[0]->type.lanes &&
           sameTypes(op.body()->arguments, operands) && sameTypes(operands.drop_front(), results) &&
           sameTypes(op.body()->yields, results);
  case Kind::Loop:
    return op.blocks.size() == 1 && sameTypes(op.body()->arguments, operands) && sameTypes(operands, results) &&
           startsWith(op.body()->yields, Scalar::Bool) && sameTypes(ValueList(op.body()->yields).drop_front(), results);
  case Kind::Stage:
    return !op.blocks.empty() && startsWith(results, Scalar::Ptr) && llvm::all_of(op.blocks, [&](const Block* body) {
      return startsWith(body->arguments, Scalar::U64) && body->yields.size() + 1 == results.size();
    });
  default: return op.blocks.empty();
  }
}

bool hasRightTypes(const Op& op) {
  const ValueList operands = op.operands;
  const Effect effect = op.info().effect;
  if (effect == Effect::Write && !op.results.empty()) return false;
  if (effect <= Effect::Read && op.results.size() != 1) return false;
  switch (op.kind) {
  case Kind::Neg:
  case Kind::Not: return operands[0]->type == op.result()->type;
  case Kind::Eq:
  case Kind::Ne:
  case Kind::Lt:
  case Kind::Le: return operands[0]->type == operands[1]->type && op.result()->type.isBool();
  case Kind::Select:
    return operands[0]->type.isBool() && operands[1]->type == operands[2]->type &&
           operands[1]->type == op.result()->type;
  case Kind::Math: return !operands.empty() && llvm::all_of(operands, [](Value* x) { return x->type.isReal(); });
  case Kind::Index: return operands[0]->type.isPointer() && operands[1]->type.scalar == Scalar::I64 && op.imm > 0;
  case Kind::Field:
  case Kind::Load: return startsWith(operands, Scalar::Ptr);
  case Kind::Store:
  case Kind::Accumulate: return operands.size() >= 2 && startsWith(operands, Scalar::Ptr);
  case Kind::Opaque: return op.numbers.size() == operands.size();
  case Kind::Call:
    return op.callee && sameTypes(operands, op.callee->body->arguments) &&
           sameTypes(op.results, op.callee->body->yields);
  default:
    const bool isArithmetic = (op.kind >= Kind::Add && op.kind <= Kind::Shr) || op.is(Kind::MulOrZero);
    return !isArithmetic || (operands[0]->type == operands[1]->type && operands[0]->type == op.result()->type);
  }
}

class Verifier {
public:
  std::string problem;

  void check(const Block& block) {
    visible.insert(block.arguments.begin(), block.arguments.end());
    for (const Op* op : block.ops) {
      const int wanted = op->info().operands;
      if (op->parent != &block) fail(op, "has the wrong parent");
      else if (wanted >= 0 && op->operands.size() != static_cast<unsigned>(wanted))
        fail(op, "has the wrong operand count");
      else if (!areVisible(op->operands)) fail(op, "uses a value that is not in scope");
      else if (!hasRightBlocks(*op)) fail(op, "does not match its blocks");
      else if (!hasRightTypes(*op)) fail(op, "has the wrong types");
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
    problem = op ? "'" + op->info().spelling.str() + "'" : "the function";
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
