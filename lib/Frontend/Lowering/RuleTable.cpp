#include "Frontend/Lowering/RuleTable.h"

#include "Frontend/AST/EigenTypes.h"
#include "Frontend/Lowering/Unit.h"

#include <clang/Sema/Overload.h>
#include <clang/Sema/TemplateDeduction.h>
#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

const FunctionDecl*& ruleOfKind(Rules& rules, RuleKind kind) {
  return kind == RuleKind::Pullback ? rules.pullback : rules.pushforward;
}

const FunctionDecl* asWritten(const FunctionDecl* function) {
  const FunctionTemplateDecl* pattern = function->getPrimaryTemplate();
  return (pattern ? pattern->getTemplatedDecl() : function)->getCanonicalDecl();
}

QualType objectTypeOf(const ParmVarDecl* parameter) {
  return parameter->getType().getNonReferenceType().getUnqualifiedType();
}

bool takesCotangent(const FunctionDecl* target, RuleKind kind) {
  return kind == RuleKind::Pullback && !target->getReturnType()->isVoidType();
}

std::string expectedParameters(RuleKind kind) {
  return std::string("it must take that free function's parameters, then ") +
         (kind == RuleKind::Pullback ? "the result's cotangent, if it has a result, then " : "") +
         "one derivative for each differentiable parameter";
}

// Such a base holds nothing itself, so a rule could neither copy it nor give it a derivative.
bool takesEigenBase(const FunctionDecl* target) {
  return llvm::any_of(target->parameters(), [](const ParmVarDecl* each) { return isEigenBase(objectTypeOf(each)); });
}
constexpr StringRef insteadOfEigenBase = "takes one of Eigen's base classes; make it take a matrix or an Eigen::Ref";

// A rule may take as constant the elements that its function writes.
bool startsLike(Unit& unit, const FunctionDecl* rule, const FunctionDecl* target) {
  const auto isSame = [&](const ParmVarDecl* theirs, const ParmVarDecl* ours) {
    const QualType a = objectTypeOf(theirs), b = objectTypeOf(ours);
    return unit.ast.hasSameType(a, b) ||
           (!a->isDependentType() && !b->isDependentType() && isArrayView(a) && letsCalleeWrite(theirs) &&
            unit.ast.hasSameType(ownedType(unit, a), ownedType(unit, b)));
  };
  return rule->getNumParams() >= target->getNumParams() &&
         std::equal(target->param_begin(), target->param_end(), rule->param_begin(), isSame);
}

// Whether `rule` starts with the parameters of `target`, and goes on with one for each derivative.
bool fits(Unit& unit, const FunctionDecl* rule, const FunctionDecl* target, RuleKind kind) {
  const unsigned derivatives =
      llvm::count_if(target->parameters(), isDifferentiable) + (takesCotangent(target, kind) ? 1 : 0);
  return !hasThis(target) && !takesEigenBase(target) && rule->getNumParams() == target->getNumParams() + derivatives &&
         startsLike(unit, rule, target);
}

// For a rule that fits.
RuleTable::Problem findProblem(const FunctionDecl* rule, const FunctionDecl* target, RuleKind kind) {
  const QualType result = target->getReturnType();
  if (result->isReferenceType() || isView(result))
    return {rule, "a function with a custom rule cannot return a reference or a view; return a value, or write to an "
                  "argument"};
  if (result->isVoidType() && llvm::none_of(target->parameters(), letsCalleeWrite))
    return {rule, "a function with a custom rule must return a value, or write to a reference or a span"};
  const auto isSparseOutput = [](const ParmVarDecl* each) {
    return letsCalleeWrite(each) && hasPart(objectTypeOf(each), isEigenSparse);
  };
  // Generated code would read the tangent at the places of the value's entries.
  if (kind == RuleKind::Pushforward &&
      (hasPart(result, isEigenSparse) || llvm::any_of(target->parameters(), isSparseOutput)))
    return {rule, "a pushforward cannot give the tangent of a sparse matrix; return its entries in a vector"};
  const auto* derivative = rule->param_begin() + target->getNumParams() + (takesCotangent(target, kind) ? 1 : 0);
  const bool isPullback = kind == RuleKind::Pullback;
  const StringRef constant = "a pushforward takes by value or by const reference what its function does not write";
  for (const auto [theirs, ours] : llvm::zip(target->parameters(), rule->parameters())) {
    const bool isWritten = letsCalleeWrite(theirs);
    if (!isPullback && !isWritten && letsCalleeWrite(ours)) return {ours, constant.str()};
    if (!isDifferentiable(theirs)) continue;
    const ParmVarDecl* output = *derivative++;
    if ((isPullback || isWritten) == letsCalleeWrite(output)) continue;
    return {output, isPullback  ? "a pullback adds into this parameter, so it must be a reference that is not const"
                    : isWritten ? "a pushforward updates the tangent of what its function writes, so this must be a "
                                  "reference that is not const"
                                : constant.str()};
  }
  if (!isPullback && !rule->getASTContext().hasSameUnqualifiedType(rule->getReturnType(), result))
    return {rule, "a pushforward returns its function's type"};
  return {};
}

// How many of the template arguments in `name`, as in "power<3>", are those of `instance`. Negative if one is not.
int countSameArguments(const Speller& spell, StringRef name, const FunctionDecl* instance) {
  const TemplateArgumentList* arguments = instance->getTemplateSpecializationArgs();
  if (!arguments || !name.contains('<')) return 0;
  const auto written = llvm::to_vector(llvm::split(name.split('<').second.rsplit('>').first, ','));
  int count = 0;
  for (const auto [text, argument] : llvm::zip(written, arguments->asArray())) {
    const bool isInteger = argument.getKind() == TemplateArgument::Integral;
    std::int64_t number = 0;
    const bool isNumber = isInteger && !text.trim().getAsInteger(0, number);
    if (isNumber && argument.getAsIntegral() != number) return -1;
    const std::string spelled = spell.templateArguments(argument);
    count += isNumber || StringRef(spelled).drop_front().drop_back().ltrim(':') == text.trim() ? 1 : 0;
  }
  return count;
}

// What a rule is called with, for deduction.
llvm::SmallVector<Expr*> argumentsFor(Unit& unit, const FunctionDecl* target, RuleKind kind) {
  llvm::SmallVector<Expr*> arguments;
  const auto add = [&](QualType type, bool isWritable) {
    arguments.push_back(new (unit.ast)
                            OpaqueValueExpr(target->getLocation(), isWritable ? type : type.withConst(), VK_LValue));
  };
  for (const ParmVarDecl* each : target->parameters()) add(objectTypeOf(each), letsCalleeWrite(each));
  if (takesCotangent(target, kind)) add(target->getReturnType(), false);
  for (const ParmVarDecl* each : target->parameters())
    if (isDifferentiable(each))
      add(ownedType(unit, objectTypeOf(each)), kind == RuleKind::Pullback || letsCalleeWrite(each));
  return arguments;
}

// The template arguments of the function, as far as the rule has parameters for them.
TemplateArgumentListInfo templateArgumentsFor(Sema& sema, const FunctionTemplateDecl* rule,
                                              const FunctionDecl* target) {
  const SourceLocation where = rule->getLocation();
  TemplateArgumentListInfo list(where, where);
  const TemplateArgumentList* arguments = target->getTemplateSpecializationArgs();
  for (const TemplateArgument& argument : arguments
                                              ? arguments->asArray().take_front(rule->getTemplateParameters()->size())
                                              : ArrayRef<TemplateArgument>())
    for (const TemplateArgument& each :
         argument.getKind() == TemplateArgument::Pack ? argument.pack_elements() : ArrayRef(argument))
      list.addArgument(sema.getTrivialTemplateArgumentLoc(each, each.getNonTypeTemplateArgumentType(), where));
  return list;
}

// A rule gets whichever view it asks for, even where C++ would not convert to that.
void useOwnViews(Unit& unit, FunctionTemplateDecl* pattern, TemplateArgumentListInfo& given,
                 MutableArrayRef<Expr*> arguments) {
  FunctionDecl* rule = nullptr;
  sema::TemplateDeductionInfo info(pattern->getLocation());
  if (unit.sema.DeduceTemplateArguments(pattern, &given, rule, info) != TemplateDeductionResult::Success) return;
  for (const auto [parameter, argument] : llvm::zip(rule->parameters(), arguments))
    if (const QualType view = objectTypeOf(parameter);
        isArrayView(view) && unit.ast.hasSameType(ownedType(unit, view), ownedType(unit, argument->getType())))
      argument = new (unit.ast) OpaqueValueExpr(pattern->getLocation(), view, VK_LValue);
}

} // namespace

QualType ownedType(Unit& unit, QualType type) {
  if (!isArrayView(type)) return type.getUnqualifiedType();
  const PreludeCall owner = unit.preludeCall({"rule", "owner_of"}, unit.ast.getPointerType(type));
  return owner.call ? owner.call->getType()->getPointeeType() : type.getUnqualifiedType();
}

RuleTable::Problem RuleTable::add(const FunctionDecl* rule, RuleKind kind, StringRef name,
                                  ArrayRef<const FunctionDecl*> named) {
  if (rule->getDeclContext()->isDependentContext() || hasThis(rule) || !isNameable(cast<NamedDecl>(rule)))
    return {rule, "a custom rule must be a free function or function template that generated code can name"};
  if (named.empty()) return {rule, "this rule is for '" + name.str() + "', but no such function is declared"};
  if (!rule->getDescribedFunctionTemplate()) return addOrdinary(rule, kind, name, named);
  if (name.contains('<'))
    return {rule, "a rule that is a template names its function without template arguments; constrain the rule"};
  if (llvm::all_of(named, hasThis)) return {rule, "this rule is for a member, but only free functions can have one"};
  for (const FunctionDecl* target : named)
    if (!hasThis(target)) patterns[target->getCanonicalDecl()].push_back({rule, kind, named.size() == 1});
  return {};
}

RuleTable::Problem RuleTable::addOrdinary(const FunctionDecl* rule, RuleKind kind, StringRef name,
                                          ArrayRef<const FunctionDecl*> named) {
  std::vector<const FunctionDecl*> targets;
  for (const FunctionDecl* function : named) {
    if (const FunctionTemplateDecl* pattern = function->getDescribedFunctionTemplate())
      llvm::append_range(targets, pattern->specializations());
    else targets.push_back(function);
  }
  const std::string quoted = "'" + name.str() + "'";
  if (targets.empty())
    return {rule, "this rule is for " + quoted + ", but this file does not instantiate it; make the rule a template"};
  if (llvm::all_of(targets, takesEigenBase)) return {rule, "this rule's function " + insteadOfEigenBase.str()};
  // As in a call, an ordinary function wins over an instantiation.
  const auto rank = [&](const FunctionDecl* each) {
    return each->getPrimaryTemplate() || name.contains('<') ? countSameArguments(unit.spell, name, each) : 1;
  };
  std::erase_if(targets, [&](const FunctionDecl* each) { return !fits(unit, rule, each, kind) || rank(each) < 0; });
  if (targets.empty()) return {rule, "this rule does not fit " + quoted + "; " + expectedParameters(kind)};
  llvm::stable_sort(targets, [&](const FunctionDecl* a, const FunctionDecl* b) { return rank(a) > rank(b); });
  if (targets.size() > 1 && rank(targets[0]) == rank(targets[1]) && targets[0]->getPrimaryTemplate())
    return {rule, "this rule fits several instantiations of " + quoted +
                      "; make it a template, or write the template arguments as numbers and built-in types"};
  if (const Problem problem = findProblem(rule, targets[0], kind); problem.where) return problem;
  if (std::exchange(ruleOfKind(rules[targets[0]->getCanonicalDecl()], kind), rule))
    return {rule, quoted + " already has such a rule; keep only one"};
  return {};
}

// A rule takes its function's template arguments if it can, and otherwise deduces its own.
void RuleTable::instantiate(const FunctionDecl* target, RuleKind kind, ArrayRef<Pattern> candidates, Rules& found) {
  Sema& sema = unit.sema;
  const SourceLocation where = target->getLocation();
  OverloadCandidateSet fitting(where, OverloadCandidateSet::CSK_Normal);
  // To pass over a rule that is meant for the function would change its derivative. Only a constraint does that.
  bool isMeant = false, isOnlyTarget = false, isAnyExcluded = false;
  for (const Pattern& each : candidates) {
    if (each.kind != kind) continue;
    FunctionTemplateDecl* pattern = each.rule->getDescribedFunctionTemplate();
    const DeclAccessPair access = DeclAccessPair::make(pattern, AS_public);
    TemplateArgumentListInfo inherited = templateArgumentsFor(sema, pattern, target);
    bool isExcluded = false;
    for (TemplateArgumentListInfo* given : {&inherited, static_cast<TemplateArgumentListInfo*>(nullptr)}) {
      llvm::SmallVector<Expr*> arguments = argumentsFor(unit, target, kind);
      if (given) useOwnViews(unit, pattern, *given, arguments);
      OverloadCandidateSet trial(where, OverloadCandidateSet::CSK_Normal);
      sema.AddTemplateOverloadCandidate(pattern, access, given, arguments, trial);
      OverloadCandidateSet::iterator best = nullptr;
      if (trial.BestViableFunction(sema, where, best) == OR_Success && fits(unit, best->Function, target, kind)) {
        sema.AddTemplateOverloadCandidate(pattern, access, given, arguments, fitting);
        isMeant = true;
        break;
      }
      isExcluded |= llvm::any_of(trial, [](const OverloadCandidate& failed) {
        return failed.FailureKind == ovl_fail_bad_deduction &&
               failed.DeductionFailure.getResult() == TemplateDeductionResult::ConstraintsNotSatisfied;
      });
    }
    isMeant |= !isExcluded && startsLike(unit, each.rule, asWritten(target));
    isOnlyTarget |= each.isOnlyTarget;
    isAnyExcluded |= isExcluded;
  }
  if (!isMeant && (!isOnlyTarget || isAnyExcluded)) return;
  const std::string subject = kind == RuleKind::Pullback ? "pullback" : "pushforward";
  OverloadCandidateSet::iterator best = nullptr;
  if (const OverloadingResult outcome = fitting.BestViableFunction(sema, where, best); outcome != OR_Success) {
    found.problem = outcome == OR_Ambiguous
                        ? "which more than one " + subject + " template fits; constrain them"
                        : "which its " + subject + " template does not fit; " + expectedParameters(kind);
    return;
  }
  FunctionDecl* rule = best->Function;
  if (kind == RuleKind::Pushforward && rule->getReturnType()->isUndeducedType()) sema.DeduceReturnType(rule, where);
  if (const Problem problem = findProblem(rule, target, kind); problem.where)
    found.problem = "whose rule '" + rule->getNameAsString() + "' is wrong; " + problem.message;
  else if (!isNameable(target) || !isNameable(cast<NamedDecl>(rule)))
    found.problem = "whose rule would need a lambda or a local type; pass a struct that is declared at namespace scope";
  else ruleOfKind(found, kind) = rule;
}

const Rules& RuleTable::of(const FunctionDecl* function) {
  static const Rules none;
  function = function->getCanonicalDecl();
  const auto candidates = patterns.find(asWritten(function));
  if (candidates != patterns.end() && !function->getReturnType()->isUndeducedType() &&
      instantiated.insert(function).second) {
    for (const ParmVarDecl* each : function->parameters()) unit.sema.isCompleteType({}, objectTypeOf(each));
    Rules& own = rules[function];
    if (takesEigenBase(function)) own.problem = "which has a rule but " + insteadOfEigenBase.str();
    else if (llvm::any_of(function->parameters(), isDifferentiable))
      for (const RuleKind kind : {RuleKind::Pullback, RuleKind::Pushforward})
        if (!ruleOfKind(own, kind)) instantiate(function, kind, candidates->second, own);
  }
  const auto found = rules.find(function);
  return found == rules.end() ? none : found->second;
}

std::vector<std::string> RuleTable::keys() {
  std::set<std::string> all;
  for (const FunctionDecl* target : llvm::make_first_range(patterns)) {
    if (target->isTemplated()) all.insert(templateKey(target));
    else of(target);
  }
  for (const auto& [function, found] : rules)
    if (found) all.insert(unit.keys.of(function));
  return {all.begin(), all.end()};
}

std::string RuleTable::templateKey(const FunctionDecl* function) {
  return "template " + function->getQualifiedNameAsString();
}

} // namespace sgc
