#include "Ops/Calls.h"

#include "IR/Clone.h"
#include "Ops/Builder.h"
#include "Ops/External.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

DEFINE_OP(Call, "call");
DEFINE_OP(Invoke, "invoke");
DEFINE_OP(FunctionRef, "function_ref");
DEFINE_OP(ClassToken, "class_token");
DEFINE_OP(ClassOf, "class_of");
DEFINE_OP(Guard, "guard");
DEFINE_OP(Dismiss, "dismiss");
DEFINE_OP(Exports, "exports");

void Call::declareEffects(Effects& e) const {
  e.isOrdered();
  e.writesUnlisted = e.mayThrow = true;
}

bool Call::isWellFormed() const {
  return blocks.empty() && callee && haveSameTypes(operands, callee->body->arguments) &&
         haveSameTypes(results, callee->body->yields);
}

void Call::forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> flow) const {
  for (const auto [argument, parameter] : llvm::zip(operands, callee->body->arguments)) flow(argument, parameter);
  for (const auto [yield, result] : llvm::zip(callee->body->yields, results)) flow(yield, result);
}

void Call::addCompanions(Builder& b, Companions& companions) {
  for (const auto [argument, parameter] : llvm::zip(Values(operands), callee->body->arguments))
    if (companions.needsOne(parameter)) operands.push_back(companions.of(argument));
  for (const Value* result : Values(results))
    if (companions.needsOne(result)) companions.define(result, b.module.addResult(this, result->type));
}

// The callee's reverse takes the cotangents of its active results, and returns those of its active parameters.
void Call::reverse(Adjoints& d) {
  Function* backward = d.reverseOf(callee);
  if (!backward) return;
  Call* adjoint = d.b.create<Call>({}, {}, backward);
  adjoint->reversed = true;
  for (const auto [result, yield] : llvm::zip(results, callee->body->yields))
    if (d.isActive(yield)) adjoint->operands.push_back(d.of(result) ? d.of(result) : d.b.zero(result->type));
  for (const auto [argument, parameter] : llvm::zip(operands, callee->body->arguments))
    if (d.isActive(parameter)) d.add(argument, d.b.module.addResult(adjoint, parameter->type));
}

Value* ClassOf::fold(Builder& b) const {
  const ClassToken* token = table()->definedBy<ClassToken>();
  return token ? b.size(static_cast<std::int64_t>(tokenNumber(token->identity))) : nullptr;
}

std::optional<Values> ClassOf::expand(Builder& b) const {
  return callRuntime(b, RuntimeFunction::class_of, table())->results;
}

// FNV-1a. The top bit keeps it apart from every address.
std::uint64_t tokenNumber(llvm::StringRef identity) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : identity) hash = (hash ^ c) * 0x100000001b3;
  return hash | std::uint64_t{1} << 63;
}

std::string classIdentity(llvm::StringRef name, std::int64_t offset) {
  return name.str() + "@" + std::to_string(offset);
}

std::vector<Function*> reachableFrom(Function* root, Unwinding unwinding) {
  llvm::SetVector<Function*, std::vector<Function*>> found;
  found.insert(root);
  for (std::size_t next = 0; next < found.size(); ++next)
    walk(found[next]->body, [&](const Op* op) {
      if (op->is<Call>() || (op->is<Guard>() && unwinding == Unwinding::Included))
        found.insert(op->referencedFunction());
    });
  return found.takeVector();
}

bool anyReachableOp(Function* root, llvm::function_ref<bool(Op*)> test) {
  return llvm::any_of(reachableFrom(root), [&](const Function* function) { return anyOp(function->body, test); });
}

Function* cloneWithCallees(Module& module, Function* root) {
  llvm::DenseMap<Function*, Function*> copies;
  const std::vector<Function*> originals = reachableFrom(root);
  for (Function* original : originals) {
    Function* copy = copies[original] = module.addFunction(original->name);
    copy->location = original->location;
    copy->isEntry = original->isEntry;
    copy->isInner = original->isInner;
    copy->differentiable = original->differentiable;
    Cloner(module).cloneBlock(original->body, copy->body);
  }
  for (Function* original : originals)
    walkEach<Call>(copies[original]->body, [&](Call* call) { call->callee = copies[call->callee]; });
  return copies[root];
}

} // namespace sgc
