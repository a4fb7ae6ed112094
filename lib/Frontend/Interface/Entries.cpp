#include "Frontend/Interface/Entries.h"

#include "Frontend/Interface/Bindings.h"
#include "Frontend/Interface/ComparedClasses.h"
#include "Frontend/Lowering/EntryPoint.h"

#include <clang/AST/DeclFriend.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
using namespace clang;

namespace {

class EntryFinder {
public:
  explicit EntryFinder(Unit& unit) : unit(unit), sources(unit.ast.getSourceManager()) {}

  Interface run() {
    collect(unit.ast.getTranslationUnitDecl());
    for (const FunctionDecl* function : functions) {
      if (const auto target = annotation(function, "pullback:")) addRule(function, *target, true);
      if (const auto target = annotation(function, "pushforward:")) addRule(function, *target, false);
    }
    for (const FunctionDecl* function : functions)
      if (annotation(function, "differentiable")) considerEntry(function);
    if (interface.entries.empty() && !unit.diagnostics.hasErrors())
      unit.diagnostics.error(unit.locate(sources.getLocForStartOfFile(sources.getMainFileID()), nullptr),
                             "this file defines no entry point; mark a function SG_DIFFERENTIABLE");
    unit.lowerPending();
    interface.differentiated = unit.boundary.records;
    interface.compared = std::move(compared.records);
    interface.isReserved = [&words = unit.ast.Idents](StringRef word) {
      return words.get(word).getTokenID() != tok::identifier || words.get(word).hadMacroDefinition();
    };
    interface.describeBindings = [&unit = unit, entries = interface.entries, functions = definitions] {
      return describeBindings(unit, entries, functions);
    };
    return std::move(interface);
  }

private:
  void collect(const DeclContext* context) {
    for (const Decl* decl : context->decls()) {
      if (const auto* friendship = dyn_cast<FriendDecl>(decl)) decl = friendship->getFriendDecl();
      if (const auto* pattern = dyn_cast_or_null<TemplateDecl>(decl)) decl = pattern->getTemplatedDecl();
      if (const auto* function = dyn_cast_or_null<FunctionDecl>(decl)) functions.insert(function->getCanonicalDecl());
      else if (isa_and_nonnull<NamespaceDecl, LinkageSpecDecl>(decl) ||
               (isa_and_nonnull<CXXRecordDecl>(decl) && !isLibrary(decl)))
        collect(cast<DeclContext>(decl));
    }
  }

  void refuse(const Decl* decl, const llvm::Twine& message) {
    unit.diagnostics.error(unit.locate(decl->getLocation(), nullptr), message.str());
  }

  bool isInMainFile(const Decl* decl) const {
    return sources.isWrittenInMainFile(sources.getExpansionLoc(decl->getLocation()));
  }

  // Whether `rule` starts with the parameters of `target`, and goes on with one for each derivative.
  bool fits(const FunctionDecl* rule, const FunctionDecl* target, bool isPullback) const {
    const unsigned derivatives = llvm::count_if(target->parameters(), isDifferentiable) + (isPullback ? 1 : 0);
    const auto sameObject = [&](const ParmVarDecl* a, const ParmVarDecl* b) {
      return unit.ast.hasSameUnqualifiedType(a->getType().getNonReferenceType(), b->getType().getNonReferenceType());
    };
    return rule->getNumParams() == target->getNumParams() + derivatives &&
           std::equal(target->param_begin(), target->param_end(), rule->param_begin(), sameObject);
  }

  // The functions that `name` means where `rule` is declared: those of the innermost scope that has any.
  std::vector<const FunctionDecl*> lookUp(StringRef name, const FunctionDecl* rule) const {
    name = name.split('<').first.trim();
    std::vector<const FunctionDecl*> found;
    for (const DeclContext* scope = rule->getDeclContext(); scope && found.empty(); scope = scope->getParent()) {
      const auto* named = dyn_cast<NamedDecl>(scope);
      const std::string wanted =
          name.starts_with("::") ? name.str() : (named ? unit.spell.qualifiedName(named) : "") + "::" + name.str();
      for (const FunctionDecl* function : functions) {
        if (simpleName(function).empty() || !name.ends_with(simpleName(function)) ||
            function->getDeclContext()->isDependentContext() || unit.spell.qualifiedName(function) != wanted)
          continue;
        if (const FunctionTemplateDecl* pattern = function->getDescribedFunctionTemplate())
          llvm::append_range(found, pattern->specializations());
        else found.push_back(function);
      }
    }
    return found;
  }

  void addRule(const FunctionDecl* rule, StringRef name, bool isPullback) {
    if (rule->isTemplated() || hasThis(rule) || !isNameable(rule))
      return refuse(rule, "a custom rule must be an ordinary function; write one for each type");
    const std::vector<const FunctionDecl*> candidates = lookUp(name, rule);
    if (candidates.empty()) return refuse(rule, "this rule is for '" + name + "', but no such function is declared");
    const auto target = llvm::find_if(
        candidates, [&](const FunctionDecl* each) { return !hasThis(each) && fits(rule, each, isPullback); });
    if (target == candidates.end())
      return refuse(rule, "this rule does not fit '" + name + "'; it must take that free function's parameters, then " +
                              (isPullback ? "the result's cotangent, then " : "") +
                              "one derivative for each differentiable parameter");
    const QualType result = (*target)->getReturnType();
    if (result->isVoidType() || result->isReferenceType() || isView(result) ||
        llvm::any_of((*target)->parameters(), letsCalleeWrite))
      return refuse(rule, "a function with a custom rule must return a value and leave its arguments unchanged");
    for (const ParmVarDecl* output : rule->parameters().drop_front((*target)->getNumParams() + 1))
      if (isPullback && !letsCalleeWrite(output))
        return refuse(output, "a pullback adds into this parameter, so it must be a reference that is not const");
    if (!(isPullback ? unit.pullbacks : unit.pushforwards).try_emplace((*target)->getCanonicalDecl(), rule).second)
      refuse(rule, "'" + name + "' already has such a rule; keep only one");
  }

  void considerEntry(const FunctionDecl* function) {
    const FunctionDecl* definition = function->getDefinition();
    if (!isInMainFile(definition ? definition : function) || function->getPrimaryTemplate()) return;
    if (isa<CXXMethodDecl>(function) || simpleName(function).empty() || function->isVariadic())
      return refuse(function, "an entry point must be a named free function; call this from one");
    if (!definition)
      return refuse(function, "this entry point has no body here; run shardgrad on the file that defines it");
    const FunctionTemplateDecl* pattern = definition->getDescribedFunctionTemplate();
    if (!pattern) return addEntry(definition);
    const std::size_t before = interface.entries.size();
    for (const FunctionDecl* instance : pattern->specializations())
      if (instance->getTemplateSpecializationKind() != TSK_ImplicitInstantiation && instance->hasBody())
        addEntry(instance->getDefinition());
    if (interface.entries.size() == before && !unit.diagnostics.hasErrors())
      refuse(definition,
             "this entry point is a template; add an explicit instantiation for each type to differentiate");
  }

  bool checkType(const Decl* where, QualType type, bool isParameter) {
    QualType problem = unit.boundary.describe(type, isParameter);
    if (problem.isNull() && isParameter) problem = findNativeReals(type); // its gradient would pass for zero
    if (!problem.isNull())
      refuse(
          where,
          "an entry point cannot take or give a derivative of type '" +
              problem.getAsString(unit.ast.getPrintingPolicy()) +
              "'; use numbers, standard or sharded containers and named plain structs of those, or mark it SG_CONST");
    return problem.isNull();
  }

  // A template's default need not be valid for every instantiation. Then that one has none.
  bool instantiateDefault(const ParmVarDecl* parameter) const {
    DiagnosticsEngine& engine = unit.ast.getDiagnostics();
    auto* changed = const_cast<ParmVarDecl*>(parameter);
    engine.setSuppressAllDiagnostics(true);
    const bool failed = unit.sema.InstantiateDefaultArgument(parameter->getLocation(),
                                                             cast<FunctionDecl>(changed->getDeclContext()), changed);
    engine.setSuppressAllDiagnostics(false);
    return !failed && !parameter->getDefaultArg()->containsErrors();
  }

  std::string defaultValue(const ParmVarDecl* parameter) const {
    if (!parameter->hasDefaultArg() || (parameter->hasUninstantiatedDefaultArg() && !instantiateDefault(parameter)))
      return "";
    // Clang would print a template's `Index(3)` as `unsigned long(3)`, which is not C++.
    if (Expr::EvalResult number; cast<FunctionDecl>(parameter->getDeclContext())->isTemplateInstantiation() &&
                                 parameter->getDefaultArg()->getType()->isBuiltinType() &&
                                 parameter->getDefaultArg()->EvaluateAsInt(number, unit.ast))
      return llvm::toString(number.Val.getInt(), 10) + (number.Val.getInt().isUnsigned() ? "U" : "");
    std::string text;
    llvm::raw_string_ostream out(text);
    parameter->getDefaultArg()->printPretty(out, nullptr, unit.ast.getPrintingPolicy());
    return text;
  }

  // Each template parameter, with the instantiation's argument as its default and as its only allowed value.
  void describeInstantiation(const FunctionDecl* function, Entry& entry) {
    const ArrayRef<TemplateArgument> arguments = function->getTemplateSpecializationArgs()->asArray();
    for (const TemplateArgument& argument : arguments) {
      if (argument.getKind() != TemplateArgument::Type && argument.getKind() != TemplateArgument::Integral) break;
      const std::string text = unit.spell.templateArguments(argument);
      entry.templateParameters.push_back(
          {argument.getKind() == TemplateArgument::Type, text.substr(1, text.size() - 2)});
    }
  }

  void addEntry(const FunctionDecl* function) {
    Entry entry;
    entry.name = simpleName(function);
    entry.callee = unit.spell.functionAddress(function);
    for (const DeclContext* scope = function->getDeclContext(); scope; scope = scope->getParent())
      if (const auto* space = dyn_cast<NamespaceDecl>(scope); space && !space->isAnonymousNamespace())
        entry.namespaces.insert(entry.namespaces.begin(), {space->getName().str(), space->isInline()});
    const auto overloads = function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName());
    entry.isOverloaded = function->getPrimaryTemplate() ||
                         llvm::count_if(overloads, [](const NamedDecl* each) {
                           return annotation(each->getAsFunction() ? each->getAsFunction() : each, "differentiable");
                         }) > 1;
    if (function->getPrimaryTemplate()) describeInstantiation(function, entry);
    const StringRef wanted = annotation(function, "with:").value_or("");
    entry.wantsJvp = wanted.contains("jvp");
    entry.wantsHvp = wanted.contains("hvp");
    for (const StringRef word : llvm::split(wanted, ','))
      if (!llvm::is_contained({"", "jvp", "hvp"}, word.trim()))
        return refuse(function, "SG_WITH takes jvp and hvp, not '" + word.trim() + "'");

    const QualType result = function->getReturnType().getUnqualifiedType();
    entry.resultType = unit.spell.type(result);
    entry.hasAux = isRuntimeClass(result, "WithAux");
    entry.isScalar = (entry.hasAux ? firstTemplateArgument(result) : result)->isRealFloatingType();
    if (!holdsReals(result) || result->isReferenceType())
      return refuse(function, "an entry point must return, by value, something that has a derivative");
    if (entry.wantsHvp && !entry.isScalar) return refuse(function, "hvp needs a function that returns one real");
    bool isValid = checkType(function, result, false);
    std::vector<bool> differentiable{false};
    for (const ParmVarDecl* parameter : function->parameters()) {
      const QualType type = parameter->getType().getNonReferenceType();
      const StringRef name = simpleName(parameter);
      differentiable.push_back(isDifferentiable(parameter));
      isValid &= !differentiable.back() || checkType(parameter, type, true);
      const std::string given = defaultValue(parameter);
      if (given.empty())
        for (Parameter& earlier : entry.parameters) earlier.defaultValue.clear();
      entry.parameters.push_back({name.empty() ? "argument" + std::to_string(entry.parameters.size()) : name.str(),
                                  unit.spell.declaredType(parameter->getType()),
                                  differentiable.back() ? unit.boundary.gradientType(type) : "", given,
                                  isMarkedLocal(parameter), !isMarkedLocal(parameter) && isComparable(type)});
      if (entry.parameters.back().isCompared) compared.add(type);
      entry.takesShards |= holdsShards(type);
    }
    if (!isValid) return;
    compared.add(entry.hasAux ? firstTemplateArgument(result) : result); // for its cotangent
    if (const Decl* first = function->getFirstDecl(); !isInMainFile(first))
      entry.header = sources.getFileEntryForID(sources.getFileID(sources.getExpansionLoc(first->getLocation())))
                         ->tryGetRealPathName();

    entry.function = unit.module.addFunction(entry.name + ".entry");
    entry.function->isEntry = true;
    entry.function->differentiable = differentiable;
    entry.function->location = unit.locate(function->getLocation(), function);
    lowerEntry(unit, entry.function, function);
    interface.entries.push_back(std::move(entry));
    definitions.push_back(function);
  }

  Unit& unit;
  const SourceManager& sources;
  llvm::SetVector<const FunctionDecl*> functions;
  ComparedClasses compared{unit.spell};
  Interface interface;
  std::vector<const FunctionDecl*> definitions; // of the entries of `interface`
};

} // namespace

Interface lowerEntries(Unit& unit) { return EntryFinder(unit).run(); }

} // namespace sgc
