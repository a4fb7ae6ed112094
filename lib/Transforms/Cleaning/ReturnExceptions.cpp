#include "Transforms/Cleaning/ReturnExceptions.h"

#include "IR/Clone.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool checksIndices(const Op* op) {
  using enum LinearRule;
  const LinearPrimitive* primitive = op->as<LinearPrimitive>();
  return primitive && llvm::is_contained({Take, TakeGroups, ScatterAdd}, primitive->rule);
}

llvm::StringRef whyUncaught(const Op* op) {
  if (op->is<Stage>())
    return "cannot differentiate a try block around a distributed operation whose body may throw; catch the exception "
           "in the body, or outside the entry point";
  if (checksIndices(op))
    return "cannot differentiate a try block around sg::take or sg::scatter_add; catch the exception outside the entry "
           "point";
  return "cannot differentiate a try block around a function with a custom rule; catch the exception within that "
         "function";
}

// The tool's own errors, and running out of memory, pass every handler.
bool throwsItself(const Op* op) {
  const NativeCall* call = op->as<NativeCall>();
  return op->is<CustomRule>() || checksIndices(op) || (call && op->effects().mayThrow && !call->known.neverThrows);
}

bool mayBeCaught(const Op* op) {
  if (const Call* call = op->as<Call>()) return anyReachableOp(call->callee, throwsItself);
  return throwsItself(op) ||
         llvm::any_of(op->blocks, [](const Block* block) { return llvm::any_of(block->ops, mayBeCaught); });
}

class Rewriter {
public:
  Rewriter(Module& module, Value* slot) : b(module, nullptr), slot(slot) {}

  // Returns whether an exception has come by the end of the block. Its yields then mean nothing.
  Value* rewrite(Block* block, Value* thrownBefore = nullptr) {
    const std::vector<Op*> ops = std::exchange(block->ops, {});
    Value* thrown = nullptr;
    b.within(block, [&] {
      thrown = thrownBefore ? appendUnless(thrownBefore, ops, block->yields, {}) : append(ops, block->yields, {});
    });
    return thrown;
  }

private:
  using Guards = llvm::SmallVector<const Guard*>;

  Value* append(llvm::ArrayRef<Op*> ops, Values& yields, Guards guards) {
    for (int teams = 0; !ops.empty(); ops = ops.drop_front()) {
      Op* op = ops.front();
      b.location = op->location;
      teams += nestingOfTeams(op);
      if (teams > 0) b.block->append(op); // no exception leaves a parallel region
      else if (const Guard* guard = op->as<Guard>()) guards.push_back(guard);
      else if (const Dismiss* end = op->as<Dismiss>()) llvm::erase(guards, end->guard()->op);
      else if (mayBeCaught(op)) return appendUnless(appendCatching(op), ops.drop_front(), yields, guards);
      else b.block->append(op);
    }
    return b.boolean(false);
  }

  Value* appendUnless(Value* thrown, llvm::ArrayRef<Op*> ops, Values& yields, const Guards& guards) {
    If* branch = b.createIf(thrown);
    Block *unwinding = branch->blocks[0], *normal = branch->blocks[1];
    b.within(unwinding, [&] {
      for (const Guard* guard : llvm::reverse(guards))
        b.within(b.createIf(guard->exists() ? b.load(guard->exists(), Scalar::Bool) : b.boolean(true))->body(),
                 [&] { unwind(guard); });
    });
    const auto passOut = [&](Value* ifThrown, Value* otherwise) {
      unwinding->yields.push_back(ifThrown);
      normal->yields.push_back(otherwise);
      return b.module.addResult(branch, otherwise->type, otherwise->name);
    };
    Value* thrownLater = nullptr;
    b.within(normal, [&] { thrownLater = append(ops, yields, guards); });
    for (Value*& yield : yields)
      if (isInside(yield, branch)) yield = passOut(b.zero(yield->type), yield);
    return passOut(b.boolean(true), thrownLater);
  }

  void unwind(const Guard* guard) {
    const bool isObserved = anyReachableOp(guard->destructor, [](const Op* op) { return op->is<NativeCall>(); });
    const auto tell = [&](llvm::StringRef code) {
      NativeCall* call = b.create<NativeCall>({});
      call->code = code;
      call->known = {.threadSafe = true, .neverThrows = true};
    };
    if (isObserved) tell("begin_unwinding()");
    b.create<Call>(guard->object(), {}, guard->destructor);
    if (isObserved) tell("end_unwinding()");
  }

  Value* hasThrown() { return b.ne(b.load(slot, Scalar::Ptr), b.zero(Scalar::Ptr)); }

  Value* appendCatching(Op* op) {
    if (const Call* call = op->as<Call>()) {
      Invoke* invoke = b.create<Invoke>(call->operands, {}, call->callee);
      invoke->operands.push_back(slot);
      b.module.handOverResults(op, invoke);
      return hasThrown();
    }
    if (NativeCall* call = op->as<NativeCall>()) return appendNative(call);
    b.block->append(op);
    if (op->is<If>()) {
      for (Block* arm : op->blocks) {
        Value* thrown = rewrite(arm);
        arm->yields.push_back(thrown);
      }
      return b.module.addResult(op, Scalar::Bool, "thrown");
    }
    if (Loop* loop = op->as<Loop>()) {
      const unsigned k = loop->addCarried(b.module, b.boolean(false), "thrown");
      Value* thrown = rewrite(loop->body(), loop->is<For>() ? loop->carried(k) : nullptr);
      loop->next(k) = thrown;
      if (While* open = loop->as<While>())
        b.within(loop->body(), [&] { open->again() = b.both(open->again(), b.invert(thrown)); });
      return loop->results[k];
    }
    b.create<NativeCall>({})->refusal = b.module.keep(Refusal{whyUncaught(op)});
    return b.boolean(false);
  }

  Value* appendNative(NativeCall* call) {
    // A handler would read them as data.
    for (Value* operand : call->known.throwsReals ? call->operands : Values())
      b.create<RequireData>(operand, {}, 0,
                            "a value with a derivative is put in an exception that may be caught; "
                            "throw sg::stop_gradient of it, or keep it in a variable outside the try block");
    b.block->append(call);
    call->arguments.resize(call->operands.size());
    call->operands.push_back(slot);
    call->arguments.push_back({.bytes = 8, .isOpaque = true});
    call->catches = true;
    call->known.repeatable = false;
    return std::exchange(call->known.noReturn, false) ? b.boolean(true) : hasThrown();
  }

  Builder b;
  Value* slot;
};

} // namespace

Function* ExceptionReturner::versionOf(Function* function) {
  Function*& version = versions[function];
  if (version) return version;
  version = module.addFunction(function->name + "_caught");
  version->location = function->location;
  Cloner(module).cloneBlock(function->body, version->body);
  Rewriter(module, module.addArgument(version->body, Scalar::Ptr, "exception")).rewrite(version->body);
  return version;
}

} // namespace sgc
