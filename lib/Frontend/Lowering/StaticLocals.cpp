#include "Frontend/Lowering/StaticLocals.h"

#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/WeakSymbols.h"

namespace sgc {
using namespace clang;

namespace {

// The variable exists only if the compiler has compiled its function. A lambda's goes with the one around it.
std::string textThatCompiles(const Unit& unit, const VarDecl* variable, const std::string& tag) {
  const auto instantiation = [&](const std::string& address) {
    return "struct " + tag + " {};\ntemplate struct ::shardgrad::detail::Compiled<" + address + ", " + tag + ">;\n";
  };
  if (variable->isStaticDataMember()) return instantiation("&" + unit.spell.qualifiedName(variable));
  for (const DeclContext* context = variable->getDeclContext(); context; context = context->getParent()) {
    const auto* function = dyn_cast<FunctionDecl>(context);
    if (function && isNameable(function, MemberAccess::Any) && !isa<CXXConstructorDecl, CXXDestructorDecl>(function))
      return instantiation(unit.spell.functionAddress(function));
  }
  return "";
}

Value* addressByAnyName(FunctionBuilder& b, const std::string& symbol, const VarDecl* variable, std::string more = "") {
  Value *null = b.zero(Scalar::Ptr), *found = null;
  const SymbolKind kind =
      variable->isStaticLocal() && variable->isExternallyVisible() ? SymbolKind::SharedVariable : SymbolKind::Variable;
  for (const std::string& each : spellingsOf(symbol, variable))
    found = b.select(b.ne(found, null), found, addressOfSymbol(b, each, kind, std::exchange(more, ""))->result());
  return found;
}

} // namespace

Value* addressOfStatic(FunctionBuilder& b, const VarDecl* variable) {
  b.preferNative();
  // A C compiler numbers them as it likes.
  if (b.unit.isC() || variable->getTLSKind() != VarDecl::TLS_None)
    return b.unsupported("code that uses the static variable '" + variable->getName() + "'",
                         "if it holds only data, declare it outside the function");
  const std::string symbol = b.unit.keys.symbolOf(variable);
  const std::string tag = "sg_user_of_" + shortHash(symbol + b.unit.home);
  Value* place = addressByAnyName(b, symbol, variable, textThatCompiles(b.unit, variable, tag));
  NativeCall* op = b.native("static_variable($0, " + stringLiteral(variable->getName()) + ")",
                            {.pure = true, .contained = true, .findsStatic = true}, place, Type(Scalar::Ptr));
  op->callee = simpleName(variable);
  return op->result();
}

void declareStaticLocal(FunctionBuilder& b, const VarDecl* variable) {
  const QualType type = variable->getType();
  const Expr* initializer = variable->getInit();
  const auto* construction = dyn_cast_or_null<CXXConstructExpr>(initializer);
  const bool isConstant =
      !initializer || variable->hasConstantInitialization() ||
      (construction && construction->getConstructor()->isTrivial() && construction->getNumArgs() == 0);
  // One that is constant from the start is destroyed at exit only if the plain function has run, which is harmless.
  if (b.unit.isC() || isConstant) return;
  if (type->isReferenceType()) b.unsupported("a static reference", "make it an object or a pointer");
  Value* place = addressOfStatic(b, variable);
  Value* guard = addressByAnyName(b, b.unit.keys.guardOf(variable), variable);
  const CallTraits traits{.contained = true, .threadSafe = true, .neverThrows = true};
  b.onlyIf(b.native("begin_initializing($0)", traits, guard, Type(Scalar::Bool))->result(), [&] {
    Guard* undo = b.create<Guard>(guard, Type(Scalar::Ptr), 8);
    undo->destructor = synthesize(b.unit, b.module.addFunction("abandon_initializing"), [&](FunctionBuilder& inner) {
      inner.native("abi::__cxa_guard_abort(as<abi::__guard>($0))", traits,
                   b.module.addArgument(inner.block, Scalar::Ptr));
      return nullptr;
    });
    b.scopes.inFullExpression([&] { initialize(b, place, type, initializer); });
    b.create<Dismiss>(undo->result());
    if (type.isDestructedType() && !type->isArrayType() && isNameable(type))
      b.native("[](void* place) { static const Destroyer<" + b.unit.spell.type(type) + "> end{as<" +
                   b.unit.spell.type(type) + ">(place)}; }($0)",
               traits, place);
    b.native("end_initializing($0)", traits, guard);
  });
}

} // namespace sgc
