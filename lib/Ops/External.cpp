#include "Ops/External.h"

#include "Ops/Builder.h"
#include "Ops/Calls.h"

namespace sgc {

DEFINE_OP(NativeCall, "native");
DEFINE_OP(RuntimeCall, "runtime");

namespace {

struct RuntimeSignature {
  enum Effect : std::uint8_t { Query, Local, Records, Changes };
  enum Slot : std::uint8_t { Void, Bool, Size, Offset, Double, Pointer, Any, More };

  RuntimeContext context;
  Effect effect;
  Slot result;
  std::vector<Slot> operands;

  static const RuntimeSignature& of(RuntimeFunction function) {
    static const RuntimeSignature all[] = {
#define RUNTIME(name, context, effect, result, ...) {RuntimeContext::context, effect, result, {__VA_ARGS__}},
#include "Ops/Runtime.def"
    };
    return all[static_cast<int>(function)];
  }

  static std::optional<Type> typeOf(Slot slot) {
    if (slot == Void || slot >= Any) return std::nullopt;
    return std::array{Scalar::Bool, Scalar::U64, Scalar::I64, Scalar::F64, Scalar::Ptr}[slot - Bool];
  }
};

} // namespace

HandedArgument ExternalOp::handed(unsigned position) const {
  return {position < arguments.size() ? arguments[position] : Argument(), operands[position], position};
}

llvm::SmallVector<HandedArgument> ExternalOp::handed() const {
  return llvm::map_to_vector(llvm::seq<unsigned>(operands.size()), [&](unsigned k) { return handed(k); });
}

void ForeignCall::declareEffects(Effects& e) const {
  const CallTraits call = traits();
  call.pure ? e.readsUnlisted() : e.isOrdered();
  e.writesUnlisted =
      !call.pure && (!call.contained || llvm::any_of(arguments, [](const Argument& each) { return each.bytes != 0; }));
  e.mayThrow = !call.pure && !(is<NativeCall>() && as<NativeCall>()->catches);
  e.neverReturns = call.noReturn;
  e.isCollective = call.collective;
  e.varies = call.varies;
}

CallTraits traitsOf(const Op* op) { return op->is<ForeignCall>() ? op->as<ForeignCall>()->traits() : CallTraits(); }

Op* NativeCall::callInstead(Builder& b, Function* function) const {
  Values passed(inputs().slice(binds(Symbol::Pointer) ? 1 : 0, function->body->arguments.size()));
  const auto types = llvm::map_to_vector(results, [](const Value* each) { return each->type; });
  if (!catches) return b.create<Call>(passed, types, function);
  passed.push_back(operands.back());
  return b.create<Invoke>(passed, types, function);
}

RuntimeContext RuntimeCall::context() const { return RuntimeSignature::of(function).context; }

CallTraits RuntimeCall::traits() const {
  const RuntimeSignature::Effect effect = RuntimeSignature::of(function).effect;
  return {.pure = effect == RuntimeSignature::Query,
          .contained = effect != RuntimeSignature::Changes,
          .repeatable = effect != RuntimeSignature::Changes,
          .usesTape = effect != RuntimeSignature::Local};
}

bool RuntimeCall::isWellFormed() const {
  const RuntimeSignature& signature = RuntimeSignature::of(function);
  const auto fits = [](RuntimeSignature::Slot slot, const Value* value) {
    return RuntimeSignature::typeOf(slot).value_or(value->type) == value->type;
  };
  const bool takesMore = llvm::is_contained(signature.operands, RuntimeSignature::More);
  return ForeignCall::isWellFormed() &&
         (takesMore ? operands.size() + 1 >= signature.operands.size()
                    : operands.size() == signature.operands.size()) &&
         llvm::all_of(llvm::zip(signature.operands, operands), [&](auto each) { return std::apply(fits, each); }) &&
         (signature.result == RuntimeSignature::Void ? results.empty()
                                                     : results.size() == 1 && fits(signature.result, result()));
}

RuntimeCall* callRuntime(Builder& b, RuntimeFunction function, llvm::ArrayRef<Value*> operands,
                         std::optional<Type> result) {
  RuntimeCall* call = b.create<RuntimeCall>(operands, {}, function);
  if (!result) result = RuntimeSignature::typeOf(RuntimeSignature::of(function).result);
  if (result) b.module.addResult(call, *result);
  return call;
}

bool isCallOf(const Op* op, std::initializer_list<RuntimeFunction> functions) {
  return op && op->is<RuntimeCall>() && llvm::is_contained(functions, op->as<RuntimeCall>()->function);
}

} // namespace sgc
