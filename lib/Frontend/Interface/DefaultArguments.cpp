#include "Frontend/Interface/DefaultArguments.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>

namespace sgc {
using namespace clang;

namespace {

// A template's default need not be valid for every instantiation. Then that one has none.
bool instantiateDefault(Unit& unit, const ParmVarDecl* parameter) {
  DiagnosticsEngine& engine = unit.ast.getDiagnostics();
  auto* changed = const_cast<ParmVarDecl*>(parameter);
  engine.setSuppressAllDiagnostics(true);
  const bool failed = unit.sema.InstantiateDefaultArgument(parameter->getLocation(),
                                                           cast<FunctionDecl>(changed->getDeclContext()), changed);
  engine.setSuppressAllDiagnostics(false);
  return !failed && !parameter->getDefaultArg()->containsErrors();
}

// Spells what a member's default finds in the scope of its class, so that it means the same outside.
class OutsideClass : public PrinterHelper {
public:
  bool usesPrivateName = false;

  explicit OutsideClass(Unit& unit) : unit(unit) {}

  bool handledStmt(Stmt* statement, llvm::raw_ostream& out) override {
    if (const auto* use = dyn_cast<DeclRefExpr>(statement)) return printName(use, out);
    if (const auto* made = dyn_cast<CXXTemporaryObjectExpr>(statement))
      return printConstruction(made, {made->getArgs(), made->getNumArgs()}, made->isListInitialization(), out);
    const auto* cast = dyn_cast<CXXFunctionalCastExpr>(statement);
    if (!cast)
      return isa<CXXScalarValueInitExpr>(statement) && printConstruction(llvm::cast<Expr>(statement), {}, false, out);
    out << typeOf(cast) << (cast->isListInitialization() ? "" : "(");
    print(cast->getSubExpr(), out);
    out << (cast->isListInitialization() ? "" : ")");
    return true;
  }

  void print(const Expr* expression, llvm::raw_ostream& out) {
    expression->printPretty(out, this, unit.ast.getPrintingPolicy());
  }

private:
  std::string typeOf(const Expr* expression) {
    usesPrivateName |= !isNameable(expression->getType());
    return "std::type_identity_t<" + unit.spell.type(expression->getType().getUnqualifiedType()) + ">";
  }

  bool printConstruction(const Expr* made, ArrayRef<const Expr*> arguments, bool isList, llvm::raw_ostream& out) {
    out << typeOf(made) << (isList ? '{' : '(');
    llvm::interleaveComma(arguments.take_until([](const Expr* each) { return each->isDefaultArgument(); }), out,
                          [&](const Expr* each) { print(each, out); });
    out << (isList ? '}' : ')');
    return true;
  }

  bool printName(const DeclRefExpr* use, llvm::raw_ostream& out) {
    const ValueDecl* decl = use->getDecl();
    const bool isEnumerator = isa<EnumConstantDecl>(decl);
    if (!isEnumerator && !decl->isCXXClassMember()) return false;
    Expr::EvalResult known;
    if (!isEnumerator && isNameable(decl)) out << unit.spell.qualifiedName(decl);
    else if (!use->EvaluateAsRValue(known, unit.ast) || !(known.Val.isInt() || known.Val.isFloat()))
      usesPrivateName = true;
    else if (known.Val.isFloat()) printReal(use, known.Val.getFloat(), out);
    else if (use->getType()->isEnumeralType() && !isNameable(use->getType())) out << '(' << known.Val.getInt() << ')';
    else out << typeOf(use) << '(' << known.Val.getInt() << (known.Val.getInt().isUnsigned() ? "U)" : ")");
    return true;
  }

  void printReal(const Expr* use, const llvm::APFloat& value, llvm::raw_ostream& out) {
    if (!value.isFinite() || unit.ast.getTypeSize(use->getType()) > 64) usesPrivateName = true;
    else out << typeOf(use) << llvm::format("(%a)", value.convertToDouble());
  }

  Unit& unit;
};

} // namespace

std::string spellDefault(Unit& unit, const ParmVarDecl* parameter) {
  if (!parameter->hasDefaultArg() || (parameter->hasUninstantiatedDefaultArg() && !instantiateDefault(unit, parameter)))
    return "";
  const auto* function = cast<FunctionDecl>(parameter->getDeclContext());
  const Expr* value = parameter->getDefaultArg();
  // Clang would print a template's `Index(3)` as `unsigned long(3)`, which is not C++.
  if (Expr::EvalResult number; function->isTemplateInstantiation() && value->getType()->isBuiltinType() &&
                               value->EvaluateAsInt(number, unit.ast))
    return llvm::toString(number.Val.getInt(), 10) + (number.Val.getInt().isUnsigned() ? "U" : "");
  std::string text;
  llvm::raw_string_ostream out(text);
  OutsideClass outside(unit);
  value->printPretty(out, ownerOf(function) ? &outside : nullptr, unit.ast.getPrintingPolicy());
  return outside.usesPrivateName ? "" : text;
}

} // namespace sgc
