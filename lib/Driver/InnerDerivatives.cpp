#include "Driver/InnerDerivatives.h"

#include "Analysis/Blame.h"
#include "Analysis/Placement.h"
#include "Driver/Preparation.h"
#include "Ops/InnerDerivative.h"
#include "Ops/Ops.h"
#include "Support/CppText.h"

#include <llvm/Support/FormatVariadic.h>

namespace sgc {
namespace {

// What is left of a job once it is an ordinary function.
Function* finish(Job& job, const char* name) {
  runPasses(job, {"optimize"});
  Function* function = job.roots[0];
  function->name = job.module.addFunction(name)->name;
  function->isEntry = false;
  function->differentiable.clear();
  return job.hasFailed ? nullptr : function;
}

Function* addTangent(Job& job) {
  runPasses(job, {"hoist-locals", "forward", "inline"});
  return finish(job, "slope");
}

// Null where the sweep would keep records in the runtime, which nothing can differentiate.
Function* addReverseSweep(Job& job) {
  if (containsOp<Stage, Primitive, Call, Checkpoint, Factors>(job.roots[0]->body)) return nullptr;
  job.reversesOnce = true;
  runPasses(job, {"hoist-locals", "reverse"});
  return runPasses(job, {"join-sweeps"}) ? finish(job, "gradient") : nullptr;
}

bool hasEffect(const Op* op, const PointsTo& pointsTo) {
  const auto leadsOutside = [&](const Value* pointer) { return pointsTo.leadsOutside(pointer); };
  if (isOnWayToThrow(op)) return false;
  if (const CustomRule* rule = op->as<CustomRule>()) return !rule->repeatable;
  const NativeCall* call = op->as<NativeCall>();
  if (!call) return !op->is<Delete>() && llvm::any_of(op->writtenPointers(), leadsOutside);
  if (call->known.pure || call->known.observer) return false;
  return !(call->known.contained || call->known.repeatable) ||
         llvm::any_of(call->handed(),
                      [&](const HandedArgument& each) { return each.isWritable() && leadsOutside(each.value); });
}

// Without a reverse sweep, the function runs once for each real.
bool refuseEffects(const Job& job) {
  const PointsTo pointsTo(job.roots[0]);
  return anyReachableOp(job.roots[0], [&](const Op* op) {
    if (!hasEffect(op, pointsTo)) return false;
    job.diagnostics.error(op->location,
                          "this may have an effect, but sg::grad must run its function once for each real here; "
                          "move it out of that function, or declare it [[gnu::pure]] if it has none");
    blameUsersCalls(job.module, job.roots[0], job.diagnostics);
    return true;
  });
}

Function* readingValues(Module& module, Function* function) {
  Function* copy = cloneWithCallees(module, function);
  Builder b(module, nullptr);
  for (const Function* each : reachableFrom(copy))
    b.rewriteAll(each->body, [&](Op* op) {
      if (!op->is<Load>() || !op->result()->type.isReal()) return b.block->append(op);
      op->result()->replacement = b.compute<StopGradient>(b.createLike(op, op->operands)->result(), op->result()->type);
    });
  return copy;
}

void refuseRecursion(Module& module, Function* entry, Diagnostics& diagnostics) {
  anyReachableOp(entry, [&](const Op* op) {
    if (op->is<InnerDerivative>())
      diagnostics.error(op->location, "this function takes its own derivative, so the levels would never end; write a "
                                      "function for each level");
    return op->is<InnerDerivative>();
  });
  blameUsersCalls(module, entry, diagnostics);
}

} // namespace

InnerDerivatives::InnerDerivatives(const Job& job, const Interface& interface) : outer(job), options(job.options) {
  for (const Entry& entry : interface.entries) tag = shortHash(tag + entry.callee);
  options.raise = false; // the outer job raises loops, once it has both sweeps
}

std::vector<Definition> InnerDerivatives::find(const Symbol& symbol, Search search) {
  std::vector<Definition> found = outer.definitions->find(symbol, search);
  for (const Definition& definition : found) expandWithin(definition.function);
  return found;
}

void InnerDerivatives::expandWithin(Function* function) {
  if (!function || !visited.insert(function).second) return;
  std::vector<Function*> named;
  walk(function->body, [&](const Op* op) { named.push_back(op->referencedFunction()); });
  for (Function* each : named) expandWithin(each);
  std::vector<const InnerDerivative*> ops;
  walkEach<InnerDerivative>(function->body, [&](const InnerDerivative* op) { ops.push_back(op); });
  // While the function is whole, since a callee may lead back to it.
  for (const InnerDerivative* op : ops)
    if (op->kind == InnerKind::tangent || op->kind == InnerKind::add_gradient) failed |= checked(op).hasFailed;
  if (ops.empty() || failed) return;

  Builder b(outer.module, nullptr);
  b.rewriteAll(function->body, [&](Op* op) {
    if (op->is<InnerDerivative>()) expand(b, op->as<InnerDerivative>());
    else b.block->append(op);
  });
}

void InnerDerivatives::expand(Builder& b, const InnerDerivative* op) {
  if (op->kind == InnerKind::linearize) return linearize(b, op);
  if (op->kind == InnerKind::on_values)
    return void(b.create<Call>(op->operands, {}, readingValues(b.module, op->callee)));
  Value*& result = op->result()->replacement;
  result = b.zero(op->result()->type);
  Job job = prepare(checked(op), op->kind == InnerKind::tangent ? "use-pushforwards" : "ignore-pushforwards");
  if (op->kind == InnerKind::add_gradient) {
    Function* gradient = addReverseSweep(job);
    if (gradient) b.create<Call>(op->operands, Type(Scalar::F64), gradient);
    else failed |= refuseEffects(checked(op));
    result = b.boolean(gradient != nullptr);
  } else if (Function* tangent = addTangent(job)) {
    Values passed = op->operands;
    passed.push_back(b.zero(Scalar::Ptr)); // where an entry point would deliver
    const llvm::SmallVector<Type> types(tangent->body->yields.size(), Scalar::F64);
    const Values given = b.create<Call>(passed, types, tangent)->results;
    if (given.size() > 1) result = given[1];
  }
  failed |= job.hasFailed;
}

// The callee as an entry point that returns its result. To it, all that the closure leads to is data.
const Job& InnerDerivatives::checked(const InnerDerivative* op) {
  if (const auto found = checkedJobs.find(op->callee); found != checkedJobs.end()) return found->second;
  Job job{outer.module, outer.diagnostics, options, {cloneWithCallees(outer.module, op->callee)}, this};
  Function* entry = job.roots[0];
  entry->isEntry = entry->isInner = true;
  entry->differentiable = {true, false};
  const auto isUnfinished = [&] {
    return anyReachableOp(entry, [](const Op* each) { return each->is<InnerDerivative>(); });
  };
  if (!isUnfinished()) linkRoots(job);
  if (isUnfinished()) {
    refuseRecursion(outer.module, entry, outer.diagnostics);
    job.hasFailed = true;
  }
  checkWholeCall(job, entry);
  return checkedJobs.emplace(op->callee, job).first->second;
}

void InnerDerivatives::linearize(Builder& b, const InnerDerivative* op) {
  Entry entry{.name = llvm::formatv("residual_{0}_{1}", tag, outer.module.freshNumber()),
              .namespaces = {{"shardgrad", false}, {"detail", false}, {"", false}},
              .parameters = {{"y", "const " + op->type.str() + "&", op->type.str()}, {"closure", "const char&"}},
              .resultType = op->type.str(),
              .isInternal = true,
              .function = op->callee};
  entry.wantsJvp = !anyReachableOp(
      op->callee, [](const Op* each) { return each->is<CustomRule>() && !each->as<CustomRule>()->pushforward; });
  const std::string code = llvm::formatv("*as<LinearSystem>($2) = linearize(*as<{0}>($0), *as<char>($1), {1}_vjp, {2})",
                                         op->type, entry.name, entry.wantsJvp ? entry.name + "_jvp" : "nullptr");
  const CallTraits traits{
      .contained = true, .repeatable = true, .observer = true, .collective = mayRunOperations(op->callee, false)};
  NativeCall* call = b.create<NativeCall>(op->operands, {}, outer.module.keep(code), traits);
  call->arguments = {{}, {}, op->system};
  call->declaration = "#include <shardgrad/ad/implicit.h>\n";
  residuals.push_back(outer.module.keep(std::move(entry)));
}

} // namespace sgc
