#include "Frontend/Lowering/SpecialFunctions.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/Shortcuts.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/NativeCalls.h"
#include "Ops/Special.h"

namespace sgc {
using namespace clang;

namespace {

template <class T> const T* memberNamed(const DeclContext* context, StringRef name) {
  return context->lookup(&context->getParentASTContext().Idents.get(name)).find_first<T>();
}

const DeclContext* formulas(const ASTContext& ast) {
  const DeclContext* context = ast.getTranslationUnitDecl();
  for (const StringRef name : {"shardgrad", "detail", "special"})
    if (context) context = memberNamed<NamespaceDecl>(context, name);
  return context;
}

struct Formula {
  const FunctionDecl* decl = nullptr;

  bool takesValue() const { return isRuntimeClass(decl->getParamDecl(0)->getType(), "Known"); }
  ArrayRef<ParmVarDecl*> parameters() const { return decl->parameters().drop_front(takesValue() ? 1 : 0); }

  static Formula find(const ASTContext& ast, StringRef name, std::size_t arguments) {
    for (const NamedDecl* each : formulas(ast)->lookup(&ast.Idents.get(name)))
      if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(each))
        if (const Formula formula{pattern->getTemplatedDecl()}; formula.parameters().size() == arguments)
          return formula;
    return {};
  }
};

// A call of the library that is handed no address of the user's, and no derivative.
class LibraryCall {
public:
  explicit LibraryCall(FunctionBuilder& b) : b(b) {}

  Values numbers;

  // Each gives the argument's text.
  std::string number(Value* argument, QualType type) {
    const QualType plain = type.getNonReferenceType().getUnqualifiedType();
    Value* x = type->isReferenceType() ? b.load(argument, b.typeOf(plain)) : argument;
    numbers.push_back(x);
    return "static_cast<" + b.unit.spell.type(plain) + ">(" +
           operand(x->type.isReal() ? b.compute<StopGradient>(x, x->type) : x, 0) + ")";
  }
  std::string output(Value* place, QualType type) {
    return "as<" + b.unit.spell.type(type) + ">(" + operand(place, b.unit.sizeOf(type)) + ")";
  }

  Value* emit(const CallSite& call, const std::string& arguments) {
    NativeCall* op =
        b.native(b.unit.spell.callee(call.callee) + "(" + arguments + ")",
                 {.contained = true, .repeatable = true, .threadSafe = true}, operands, b.typeOf(call.resultType));
    op->arguments = handed;
    op->callee = simpleName(call.callee);
    return op->result();
  }

private:
  std::string operand(Value* value, std::int64_t bytes) {
    operands.push_back(value);
    handed.push_back({.bytes = bytes});
    return "$" + std::to_string(operands.size() - 1);
  }

  FunctionBuilder& b;
  Values operands;
  std::vector<Argument> handed;
};

// `result` is `value`, or something else that the same call gave.
Value* withFormula(FunctionBuilder& b, const Twine& formula, Value* result, Value* value, ArrayRef<Value*> numbers) {
  Values operands{result};
  if (value) operands.push_back(value);
  llvm::append_range(operands, numbers);
  return b.compute<Special>(operands, result->type, b.module.keep(formula.str()));
}

bool isNumber(QualType type) { return type->isIntegerType() || type->isRealFloatingType(); }

bool isBoostClass(QualType type, StringRef name) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record && simpleName(record) == name && isInNamespace(record, "boost::math");
}

// A pointer is to a further result, which may be null.
bool takesOnlyNumbers(const CallSite& call) {
  return isNumber(call.resultType) && !call.self && llvm::all_of(call.types, [](QualType type) {
           const QualType object = type->getPointeeType();
           if (isBoostClass(type, "policy")) return true;
           return object.isNull() ? isNumber(type)
                                  : isNumber(object) && object.isConstQualified() == type->isReferenceType();
         });
}

Value* lowerOnNumbers(FunctionBuilder& b, const CallSite& call, StringRef name) {
  struct Output {
    Value *pointer, *place;
    Type type;
  };
  LibraryCall library(b);
  llvm::SmallVector<Output> outputs;
  llvm::SmallVector<std::string> texts;
  for (const auto [argument, type] : llvm::zip(call.arguments, call.types)) {
    if (isBoostClass(type, "policy")) {
      texts.push_back(b.unit.spell.type(type.getNonReferenceType().getUnqualifiedType()) + "()");
    } else if (type->isPointerType()) {
      const Type scalar = b.typeOf(type->getPointeeType());
      outputs.push_back({argument, b.scopes.allocate(scalar.size()), scalar});
      texts.push_back(library.output(outputs.back().place, type->getPointeeType()));
    } else {
      texts.push_back(library.number(argument, type));
    }
  }
  Value* value = library.emit(call, llvm::join(texts, ", "));

  const auto withDerivatives = [&](Value* result, const std::string& formulaName) {
    if (!result->type.isReal()) return result;
    const Formula formula = Formula::find(b.ast, formulaName, library.numbers.size());
    for (const auto [position, x] : llvm::enumerate(library.numbers))
      if (x->type.isReal() && !(formula.decl && formula.parameters()[position]->getType()->isDependentType()))
        b.create<RequireData>(x, {}, 0, b.module.keep(refusalFor(call.callee)));
    if (!formula.decl) return result;
    return withFormula(b, formulaName, result, formula.takesValue() ? value : nullptr, library.numbers);
  };
  for (const auto [position, each] : llvm::enumerate(outputs)) {
    const Output& output = each;
    Value* result = withDerivatives(b.load(output.place, output.type), (name + "_output_" + Twine(position + 1)).str());
    b.onlyIf(b.ne(output.pointer, b.zero(Scalar::Ptr)), [&] { b.store(output.pointer, result); });
  }
  return withDerivatives(value, name.str());
}

// The accessors for the arguments of the class's constructor. None if it has no formulas.
llvm::SmallVector<const CXXMethodDecl*> accessorsOf(const CXXRecordDecl* distribution) {
  if (!distribution || !isPublicInBoostMath(distribution)) return {};
  const auto* model = memberNamed<ClassTemplateDecl>(formulas(distribution->getASTContext()), simpleName(distribution));
  if (!model) return {};
  llvm::SmallVector<const CXXMethodDecl*> accessors;
  for (const FieldDecl* field : model->getTemplatedDecl()->fields()) {
    accessors.push_back(memberNamed<CXXMethodDecl>(distribution, simpleName(field)));
    if (!accessors.back() || !accessors.back()->getReturnType()->isRealFloatingType()) return {};
  }
  return accessors;
}

// pdf(distribution, x), cdf and quantile likewise, and the last two of complement(distribution, x).
Value* lowerOnDistribution(FunctionBuilder& b, const CallSite& call, StringRef name) {
  const bool isComplement = call.types.size() == 1 && isBoostClass(call.types[0], "complemented2_type");
  if (!isComplement && call.types.size() != 2) return nullptr;
  Values arguments(call.arguments);
  llvm::SmallVector<QualType> types(call.types.begin(), call.types.end());
  if (isComplement) {
    arguments.clear(), types.clear();
    for (const FieldDecl* field : call.types[0].getNonReferenceType()->getAsRecordDecl()->fields()) {
      arguments.push_back(b.load(fieldAddress(b, call.arguments[0], field), Scalar::Ptr));
      types.push_back(field->getType());
    }
  }
  const CXXRecordDecl* distribution = types[0].getNonReferenceType()->getAsCXXRecordDecl();
  const auto accessors = accessorsOf(distribution);
  if (accessors.empty() || !isNumber(types[1].getNonReferenceType())) return nullptr;

  LibraryCall library(b);
  const std::string x = library.number(arguments[1], types[1]);
  const auto parameters = llvm::map_to_vector(accessors, [&](const CXXMethodDecl* accessor) {
    b.unit.requireDefinition(accessor);
    const QualType type = accessor->getReturnType();
    return library.number(emitCall(b, {.callee = accessor, .self = arguments[0], .resultType = type}), type);
  });
  const std::string both = b.unit.spell.type(recordType(distribution)) + "(" + llvm::join(parameters, ", ") + "), " + x;
  Value* value = library.emit(call, isComplement ? "::boost::math::complement(" + both + ")" : both);
  return withFormula(b, name + (isComplement ? "_of_complement" : "") + "<special::" + simpleName(distribution) + ">",
                     value, name == "quantile" ? value : nullptr, library.numbers);
}

// A call within a library whose caller would lose a derivative that passed here.
void refuseLostDerivative(FunctionBuilder& b, const CallSite& call, Value* result) {
  const SourceKind caller = b.decl ? sourceKindOf(b.decl) : SourceKind::Other;
  if (caller == SourceKind::RootFinder && holdsReals(call.resultType) &&
      (!call.callee || call.callee->getOverloadedOperator() == OO_Call))
    b.create<RequireData>(call.destination ? call.destination : result, {},
                          call.destination ? b.unit.sizeOf(call.resultType) : 0,
                          "the steps of this search do not have the derivative of the point that it finds; give it an "
                          "SG_PULLBACK_OF rule through a function of your own");
}

} // namespace

Value* lowerSpecialFunction(FunctionBuilder& b, const CallSite& call) {
  const FunctionDecl* callee = call.callee;
  const StringRef name = simpleName(callee);
  const bool isBoost = isPublicInBoostMath(callee);
  if (!(isBoost ? sourceKindOf(callee) == SourceKind::Misleading : isListed(callee, Listed::Special)) ||
      !canBeNative(call) || !formulas(b.ast))
    return nullptr;
  if (llvm::is_contained({"pdf", "cdf", "quantile"}, name)) return lowerOnDistribution(b, call, name);
  if (!takesOnlyNumbers(call)) return nullptr;
  // Every check of a parameter has one of these, which a tile then need not call for each lane.
  if (llvm::is_contained({"isfinite", "isinf", "isnan"}, name))
    if (const PreludeCall test = b.unit.preludeCall({"math", name.str()}, call.types); test.call)
      return callPrelude(b, test, call.arguments, nullptr);
  const bool hasSuffix = !isBoost && !callee->getPrimaryTemplate();
  return lowerOnNumbers(b, call, name.drop_back(hasSuffix ? 1 : 0));
}

void refuseTimesWithDerivatives(FunctionBuilder& b, const CallSite& call) {
  // Odeint's other loops call these too, for times that are whole steps apart.
  if (!b.decl || sourceKindOf(b.decl) != SourceKind::Integrator ||
      isInNamespace(b.decl, "boost::numeric::odeint::detail") || !call.callee ||
      sourceKindOf(call.callee) != SourceKind::Integrator)
    return;
  for (const auto [parameter, time] : llvm::zip(call.callee->parameters(), call.arguments))
    if (llvm::is_contained({"start_time", "end_time", "dt"}, simpleName(parameter)))
      b.create<RequireData>(time, {}, b.unit.sizeOf(parameter->getType().getNonReferenceType()),
                            "a step may land exactly on this time, and then loses its derivative; integrate from 0 to "
                            "1, with the rates multiplied by the duration");
}

Value* guardAgainstShortcuts(FunctionBuilder& b, const CallSite& call, Value* result) {
  refuseLostDerivative(b, call, result);
  const auto name = call.callee ? correctionName(call.callee) : std::nullopt;
  if (!name) return result;
  llvm::SmallVector<QualType> types{b.ast.getPointerType(call.resultType.getUnqualifiedType())};
  for (const QualType type : call.types)
    types.push_back(livesInMemory(type) ? b.ast.getLValueReferenceType(type) : type);
  const PreludeCall correction = b.unit.preludeCall(*name, types);
  if (!correction.call) return result;
  Values arguments{call.destination ? call.destination : b.scopes.allocate(result->type.size())};
  if (!call.destination) b.store(arguments[0], result);
  llvm::append_range(arguments, call.arguments);
  callPrelude(b, correction, arguments, nullptr);
  return call.destination ? result : b.load(arguments[0], result->type);
}

} // namespace sgc
