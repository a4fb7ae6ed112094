#include "Target/Cuda/DeviceBody.h"

#include "Analysis/Pointees.h"
#include "IR/Clone.h"

namespace sgc {
namespace {

// In ops. A larger kernel would take nvcc many minutes.
constexpr std::size_t largestKernel = 10'000;
// The arrays of saved values are all paired alike, since nothing says which belong together.
constexpr std::int64_t pairOfArrays = -1;

bool isRecursive(Function* function) {
  return anyReachableOp(function, [&](const Op* op) { return op->is<Call>() && op->referencedFunction() == function; });
}

std::string whyOnlyHostRuns(const Op* op) {
  if (usesLongDouble(op)) return "a GPU has no long double";
  if (const NativeCall* call = op->as<NativeCall>())
    return (call->callee.empty() ? "this call" : "'" + call->callee.str() + "'") + " is native code";
  if (op->is<CustomRule>()) return "this function has a custom rule";
  if (op->is<MatrixOp>()) return "this works on whole matrices, in a library";
  if (op->is<Stage, Primitive, Transpose, Elements>()) return "this is a distributed operation";
  if (isCallOf(op, {RuntimeFunction::seed})) return "";
  if (isCallOf(op, {RuntimeFunction::class_of})) return "this call is chosen at run time";
  if (op->is<RuntimeCall>() && traitsOf(op).usesTape)
    return "this is part of a checkpointed loop, or uses a union of a real and other types";
  const bool isKnown = op->is<ElementwiseOp, Not, Index, Field, Distance, Global, ScalarAccess, Contract, If, Loop,
                              Allocate, Delete, TapeTransfer, Bail>();
  return isKnown ? "" : "this needs the host's runtime";
}

} // namespace

void bailIf(Builder& b, Value* condition) {
  b.onlyIf(condition, [&] { b.create<Bail>({}); });
}

DeviceBody::DeviceBody(Module& module, Stage* original)
    : original(original), host(module.addBlock(nullptr)), stage(Cloner(module).clone(original, host)),
      b(module, nullptr, original->location) {}

void DeviceBody::giveUpInPlaceOfThrows(Block* within) {
  if (endsInThrow(within)) {
    b.location = std::exchange(within->ops, {}).back()->location;
    b.within(within, [&] { b.create<Bail>({}); });
    for (Value*& yield : within->yields) yield = b.zero(yield->type);
  }
  for (const Op* op : within->ops)
    for (Block* nested : op->blocks) giveUpInPlaceOfThrows(nested);
}

KernelObstacle DeviceBody::inlineCalls() {
  KernelObstacle found;
  for (giveUpInPlaceOfThrows(block()); !found; giveUpInPlaceOfThrows(block())) {
    std::size_t size = countOps(block());
    if (size > largestKernel) return {stage, "the body is too large"};
    if (!containsOp<Call>(block())) break;
    b.rewriteAll(block(), [&](Op* op) {
      const Call* call = op->as<Call>();
      if (call && isRecursive(call->callee)) found = {op, "this function is recursive"};
      if (!call || found || size > largestKernel) return b.block->append(op);
      Cloner cloner(b.module, call->location);
      for (const auto [parameter, argument] : llvm::zip(call->callee->body->arguments, call->arguments()))
        cloner.map(parameter, argument);
      for (const auto [result, value] : llvm::zip(call->results, cloner.cloneOps(call->callee->body, b.block)))
        result->replacement = value;
      size += countOps(call->callee->body);
    });
  }
  return found;
}

// Appends what stands for the op in a kernel, which is often nothing.
void DeviceBody::replace(Op* op) {
  using enum RuntimeFunction;
  const RequireUnchanged* claim = op->as<RequireUnchanged>();
  if ((op->is<Marker>() && !(claim && claim->checksCopy)) || op->is<Guard, Dismiss>() || isCallOf(op, {stop_tracking}))
    return;
  if (op->is<ThreadCopy>()) summedRoots.insert(rootOf(op->operands[0]));
  if (isIdentity(op) || op->is<ThreadCopy, Varying, Adjacent>()) {
    op->result()->replacement = op->operands[0];
  } else if (op->is<FusedSeed>()) {
    op->result()->replacement = callRuntime(b, seed)->result();
  } else if (isCallOf(op, {push_array})) {
    op->result()->replacement = b.allocate(Region::tape, op->operands[0], op->operands[1]->bits)->result();
    b.create<Push>(op->result()->replacement, {}, pairOfArrays);
  } else if (isCallOf(op, {pop_array})) {
    op->result()->replacement = b.create<Pop>({}, Type(Scalar::Ptr), pairOfArrays)->result();
  } else {
    b.block->append(op);
  }
}

KernelObstacle DeviceBody::simplify() {
  if (endsInThrow(block())) return {stage, "the body always throws"};
  KernelObstacle found = inlineCalls();
  if (found) return found;
  b.rewriteAll(block(), [&](Op* op) {
    if (Loop* loop = op->as<Loop>()) loop->rewindsTape = false;
    // These rules put a mark in a NaN, and a GPU's arithmetic need not keep it.
    if (const Limit* limit = op->as<Limit>(); limit && limit->rule == LimitRule::MarkSingular)
      bailIf(b, b.both(limit->condition(), b.ne(limit->derivative(), b.zero(limit->derivative()->type))));
    else if (limit && limit->rule == LimitRule::KeepMark)
      bailIf(b, b.both(limit->condition(), b.ne(limit->derivative(), limit->derivative())));
    replace(op);
  });
  walk(block(), [&](const Op* op) {
    if (std::string reason = found ? "" : whyOnlyHostRuns(op); !reason.empty()) found = {op, std::move(reason)};
    // The generated file does not include the user's.
    for (Value* result : op->results) result->pointee = nullptr;
  });
  return found;
}

void DeviceBody::onHost(llvm::function_ref<void(Builder&)> fill) const {
  Builder hostBuilder(b.module, host, original->location);
  host->ops.pop_back();
  fill(hostBuilder);
  host->append(stage);
}

void DeviceBody::hoistInvariants() {
  const auto hoistWithin = [&](const auto& self, Block* within) -> void {
    std::erase_if(within->ops, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      const bool isInvariant = op->isPure() && !op->effects().mayTrap &&
                               llvm::all_of(op->operands, [&](const Value* x) { return isOutside(x); });
      if (isInvariant) onHost([&](Builder&) { host->append(op); });
      return isInvariant;
    });
  };
  hoistWithin(hoistWithin, block());
}

} // namespace sgc
