#include "Frontend/Lowering/FunctionPointers.h"

#include "Frontend/AST/LambdaSymbols.h"
#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/WeakSymbols.h"

namespace sgc {
using namespace clang;

namespace {

std::string signatureOf(const Unit& unit, const FunctionDecl* function) {
  const auto types =
      llvm::map_to_vector(function->parameters(), [](const ParmVarDecl* each) { return each->getType(); });
  return unit.keys.ofSignature(function->getReturnType(), types);
}

// A pointer to a virtual member stands for the virtual call.
Function* targetOf(Unit& unit, const FunctionDecl* function) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const bool isVirtual = method && method->isVirtual();
  if (method && method->isLambdaStaticInvoker()) return unit.functionFor(function);
  return synthesize(unit, unit.declareLike(function), [&](FunctionBuilder& b) {
    CallSite call = forwardedCall(b, function);
    call.isVirtual = isVirtual;
    return emitCall(b, call);
  });
}

void offerUnder(Unit& unit, const std::string& key, const FunctionDecl* function) {
  const std::string symbol = isNameable(function) ? "" : lambdaSymbol(function, unit.keys, unit.argumentsRunBackward);
  if (function->isVariadic() || function->isDeleted() || (!isNameable(function) && symbol.empty())) return;
  unit.offers.add(key, unit.keys.of(function) + (symbol.empty() ? "" : " as compiled"), [&unit, function, symbol] {
    Function* test = synthesize(
        unit, unit.module.addFunction("is_" + simpleName(function).ltrim('_').str()), [&](FunctionBuilder& b) {
          Value* pointer = b.module.addArgument(b.block, Scalar::Ptr, "pointer");
          if (symbol.empty()) return b.eq(pointer, functionAddress(b, function));
          Value* found = b.boolean(false);
          for (const std::string& each : spellingsOf(symbol, variableAround(function)))
            found = b.either(found, b.eq(pointer, addressOfSymbol(b, each, SymbolKind::Function)->result()));
          return found;
        });
    return Definition{.function = targetOf(unit, function),
                      .test = test,
                      .title = unit.module.keep(function->getQualifiedNameAsString())};
  });
}

} // namespace

Value* functionAddress(FunctionBuilder& b, const FunctionDecl* function) {
  FunctionRef* op = b.create<FunctionRef>({}, Type(Scalar::Ptr), b.module.keep(b.unit.keys.of(function)));
  if (!function->isVariadic()) op->lowered = targetOf(b.unit, function);
  if (!isNameable(function)) return b.preferNative(), op->result();
  const std::string address = b.unit.spell.functionAddress(function);
  op->expression = b.module.keep(hasThis(function) ? "function_of(" + address + ")" : address);
  if (!hasThis(function)) offerAsTarget(b.unit, function);
  return op->result();
}

void offerAsTarget(Unit& unit, const FunctionDecl* function) {
  offerUnder(unit, "pointer " + signatureOf(unit, function), function);
}

const Symbol* symbolOfPointer(Unit& unit, const CallSite& call) {
  const std::string signature = unit.keys.ofSignature(call.resultType, call.types);
  std::string key = "pointer " + signature;
  if (call.adjustment) {
    const CXXRecordDecl* record = call.memberPointer->castAs<MemberPointerType>()->getMostRecentCXXRecordDecl();
    key += " of " + unit.keys.of(recordType(record));
    for (const Subobject part :
         record->hasDefinition() ? DynamicType::of(record).subobjects() : llvm::SmallVector<Subobject>())
      for (const CXXMethodDecl* method : part.record->methods())
        if (part.offset == 0 && method->isInstance() && !simpleName(method).empty() &&
            !method->getReturnType()->isUndeducedType() && (!method->isTemplateInstantiation() || method->hasBody()) &&
            signatureOf(unit, method) == signature)
          offerUnder(unit, key, method);
  }
  return unit.module.keep(Symbol{.binding = Symbol::Pointer,
                                 .key = unit.module.keep(key),
                                 .parameters = static_cast<std::int64_t>(call.types.size())});
}

void bindMemberFunction(FunctionBuilder& b, CallSite& call, const BinaryOperator* binding) {
  b.preferNative();
  call.self =
      binding->getOpcode() == BO_PtrMemI ? lowerValue(b, binding->getLHS()) : lowerAddress(b, binding->getLHS());
  call.memberPointer = binding->getRHS()->getType().getUnqualifiedType();
  Value* pointer = lowerAddress(b, binding->getRHS());
  call.pointer = b.load(pointer, Scalar::Ptr);
  call.adjustment = b.load(b.field(pointer, 8), Scalar::I64);
}

bool initializeMemberFunctionPointer(FunctionBuilder& b, Value* place, const Expr* expression) {
  if (const auto* address = dyn_cast<UnaryOperator>(expression); address && address->getOpcode() == UO_AddrOf) {
    b.store(place, functionAddress(b, cast<FunctionDecl>(cast<DeclRefExpr>(address->getSubExpr())->getDecl())));
    b.store(b.field(place, 8), b.zero(Scalar::I64));
    return true;
  }
  const auto* conversion = dyn_cast<CastExpr>(expression);
  if (!conversion) return false;
  if (conversion->getCastKind() == CK_NullToMemberPointer) return fillWithZeros(b, place, expression->getType()), true;
  if (conversion->getCastKind() != CK_BaseToDerivedMemberPointer) return false;
  const auto classOf = [](const Expr* each) {
    return each->getType()->castAs<MemberPointerType>()->getMostRecentCXXRecordDecl();
  };
  if (!llvm::is_contained(DynamicType::of(classOf(conversion)).subobjects(),
                          Subobject{classOf(conversion->getSubExpr())->getDefinition()}))
    b.unsupported("a pointer to a member function of a base class other than the first", "use a lambda");
  initialize(b, place, conversion->getSubExpr());
  return true;
}

} // namespace sgc
