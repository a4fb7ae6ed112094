#include "Target/Cpp/RuleTypes.h"

#include "Analysis/ElementReads.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

std::string roleOf(const RuleParameter& parameter) {
  if (parameter.mayBeBase) return wholeObject(parameter.wholeTypes);
  const std::string role = parameter.differentiable ? "Differentiable" : "Data";
  return parameter.written ? "Written<" + role + ">" : role;
}

// Such a stage waits for the roll's edges, and can run its interior first. A roll or a realignment waits if it must.
bool isFirstReadByStage(const Op* roll) {
  const std::vector<Op*>& ops = roll->parent->ops;
  const auto reader = std::find_if(llvm::find(ops, roll), ops.end(), [](const Op* op) {
    return !(op->is<LinearPrimitive>() && op->as<LinearPrimitive>()->mayShareElements()) && mayReadElements(op);
  });
  const Stage* stage = reader == ops.end() ? nullptr : (*reader)->as<Stage>();
  return stage && stage->schedule == Schedule::chunks && !stage->raised && !stage->adjoint && !stage->isNested();
}

std::string ruleOf(const Primitive* op) {
  if (const LinearPrimitive* linear = op->as<LinearPrimitive>()) {
    if (linear->rule == LinearRule::TakeLater || linear->rule == LinearRule::BlankSums)
      return nameOf(linear->rule).str() + "<" + op->resultType.str() + ">";
    return linear->rule == LinearRule::Roll && isFirstReadByStage(op) ? "RollForStage" : nameOf(linear->rule).str();
  }
  if (const Deliver* delivery = op->as<Deliver>())
    return (delivery->copies ? "DeliverCopy<" : "Deliver<") + op->arguments[1].type.str() + ">";
  const CustomRule* rule = op->as<CustomRule>();
  std::string arguments = std::to_string(rule->stream) + ", " + rule->function.str();
  if (!rule->pullback.empty()) arguments += ", " + rule->pullback.str();
  for (const RuleParameter& each : rule->parameters) arguments += ", " + roleOf(each);
  return (rule->pullback.empty() ? "ForwardRule<" : "CustomRule<") + arguments + ">";
}

} // namespace

std::string ruleAndArguments(const Primitive* op) {
  std::string text = ruleOf(op);
  for (const Argument& argument : op->arguments) text += ", " + (argument.type.empty() ? "char" : argument.type.str());
  return text;
}

std::string wholeObject(llvm::ArrayRef<llvm::StringRef> types) {
  return "WholeObject<" + llvm::join(types, ", ") + ">";
}

} // namespace sgc
