#include "Frontend/Interface/Entries.h"

#include "Frontend/AST/EigenTypes.h"
#include "Frontend/Interface/Bindings.h"
#include "Frontend/Interface/ComparedClasses.h"
#include "Frontend/Interface/DefaultArguments.h"
#include "Frontend/Lowering/EntryPoint.h"
#include "Support/CppText.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace sgc {
using namespace clang;

namespace {

// Empty if it has none to give to its generated functions.
StringRef entryName(const FunctionDecl* function) {
  return function->getOverloadedOperator() == OO_Call ? "call" : simpleName(function);
}

// The template that it comes from, even if it is an explicit specialisation; or else itself.
const FunctionDecl* originOf(const FunctionDecl* function) {
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern(false);
  return (pattern ? pattern : function)->getCanonicalDecl();
}

bool isExplicitInstance(const FunctionDecl* function) {
  const auto isExplicit = [](TemplateSpecializationKind kind) {
    return kind == TSK_ExplicitSpecialization || kind == TSK_ExplicitInstantiationDefinition;
  };
  if (function->isTemplated()) return false;
  if (function->isPureVirtual()) return isExplicit(ownerOf(function)->getTemplateSpecializationKind());
  return function->getTemplateSpecializationKind() != TSK_ImplicitInstantiation && function->hasBody();
}

// From every SG_WITH on any of its declarations.
llvm::SmallVector<StringRef> wordsAfterWith(const FunctionDecl* function) {
  llvm::SmallVector<StringRef> words;
  for (const Decl* each : function->redecls())
    for (const auto* attribute : each->specific_attrs<AnnotateAttr>())
      if (StringRef list = attribute->getAnnotation(); list.consume_front("shardgrad.with:"))
        for (const StringRef word : llvm::split(list, ',')) words.push_back(word.trim());
  return words;
}

// Why a function cannot be an entry point, or nothing.
StringRef whyNoEntry(const FunctionDecl* function) {
  if (entryName(function).empty() || function->isVariadic() || function->isDeleted())
    return "an entry point must be a named function or an operator(), with fixed parameters; call this from one";
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (!method) return "";
  if (method->getAccess() != AS_public) return "a member that is an entry point must be public";
  if (!isNameable(method))
    return "the generated functions cannot name this member's class or the types in its signature; make them public";
  if (method->isInstance() && (!method->isConst() || method->isVolatile() || method->getRefQualifier() == RQ_RValue))
    return "a member that is an entry point must be const, so that its derivatives can be taken again; mark it const, "
           "or call it on a copy from a free function";
  return "";
}

// Instantiates a type in a signature, and the items of containers, which only a body that uses them would have done.
bool complete(Sema& sema, QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record && (isOwningContainer(record) || isShardedContainer(type) || isArrayView(type)))
    for (const QualType argument : typeArguments(record))
      if (!complete(sema, argument)) return false;
  return sema.isCompleteType({}, type);
}

// A program may pass a reference to a template of such a class, which cannot be instantiated.
bool namesUndefinedClass(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || record->hasDefinition()) return false;
  return !isa<ClassTemplateSpecializationDecl>(record) || llvm::any_of(typeArguments(record), namesUndefinedClass);
}

bool hasPublicDefault(Sema& sema, QualType type) {
  CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || isArrayView(type)) return true;
  const CXXConstructorDecl* constructor = sema.LookupDefaultConstructor(record);
  return constructor && !constructor->isDeleted() && constructor->getAccess() == AS_public;
}

llvm::SmallVector<const FunctionDecl*> instancesOfGrad(ASTContext& ast) {
  const auto* runtime = ast.getTranslationUnitDecl()->lookup(&ast.Idents.get("shardgrad")).find_first<NamespaceDecl>();
  const auto* pattern = runtime ? runtime->lookup(&ast.Idents.get("grad")).find_first<FunctionTemplateDecl>() : nullptr;
  if (!pattern) return {};
  return llvm::to_vector_of<const FunctionDecl*>(
      llvm::make_filter_range(pattern->specializations(), [](const FunctionDecl* each) { return each->isUsed(); }));
}

class EntryFinder {
public:
  explicit EntryFinder(Unit& unit) : unit(unit), sources(unit.ast.getSourceManager()) {}

  Interface run() {
    collect(unit.ast.getTranslationUnitDecl());
    for (const FunctionDecl* function : functions) {
      if (const auto target = annotation(function, "pullback:")) addRule(function, *target, RuleKind::Pullback);
      if (const auto target = annotation(function, "pushforward:")) addRule(function, *target, RuleKind::Pushforward);
    }
    for (const FunctionDecl* function : functions)
      if (annotation(function, "differentiable")) considerEntry(function);
    if (interface.entries.empty() && !unit.diagnostics.hasErrors())
      unit.diagnostics.error(unit.locate(sources.getLocForStartOfFile(sources.getMainFileID()), nullptr),
                             "this file defines no entry point; mark a function SG_DIFFERENTIABLE");
    for (const FunctionDecl* instance : instancesOfGrad(unit.ast)) addGradient(instance);
    unit.lowerPending();
    interface.differentiated = unit.boundary.records;
    interface.compared = std::move(compared.records);
    interface.isReserved = [&words = unit.ast.Idents](StringRef word) {
      return words.get(word).getTokenID() != tok::identifier || words.get(word).hadMacroDefinition();
    };
    interface.describeBindings = [&unit = unit, entries = interface.entries, declarations = declarations] {
      return describeBindings(unit, entries, declarations);
    };
    return std::move(interface);
  }

private:
  void collect(const DeclContext* context, bool isInstance = false) {
    for (const Decl* decl : context->decls()) {
      if (const auto* friendship = dyn_cast<FriendDecl>(decl)) decl = friendship->getFriendDecl();
      if (const auto* pattern = dyn_cast_or_null<ClassTemplateDecl>(decl); pattern && !isLibrary(pattern))
        for (const CXXRecordDecl* instance : pattern->specializations())
          if (searched.insert(instance).second) collect(instance, true);
      if (const auto* pattern = dyn_cast_or_null<FunctionTemplateDecl>(decl); pattern && !isLibrary(pattern))
        for (const FunctionDecl* instance : pattern->specializations()) instances.insert(instance->getCanonicalDecl());
      if (const auto* pattern = dyn_cast_or_null<TemplateDecl>(decl)) decl = pattern->getTemplatedDecl();
      if (const auto* function = dyn_cast_or_null<FunctionDecl>(decl)) {
        if (!isInstance) functions.insert(function->getCanonicalDecl());
        if (function->getMemberSpecializationInfo()) instances.insert(function->getCanonicalDecl());
      } else if (isa_and_nonnull<NamespaceDecl, LinkageSpecDecl>(decl) ||
                 (isa_and_nonnull<CXXRecordDecl>(decl) && !isLibrary(decl))) {
        collect(cast<DeclContext>(decl), isInstance);
      }
    }
  }

  void refuse(const Decl* decl, const llvm::Twine& message) {
    unit.diagnostics.error(unit.locate(decl->getLocation(), nullptr), message.str());
  }

  bool isInMainFile(const Decl* decl) const {
    return sources.isWrittenInMainFile(sources.getExpansionLoc(decl->getLocation()));
  }

  // The functions and templates that `name` means where `rule` is declared: those of the innermost scope that has any.
  std::vector<const FunctionDecl*> lookUp(StringRef name, const FunctionDecl* rule) const {
    name = name.split('<').first.trim();
    std::vector<const FunctionDecl*> found;
    for (const DeclContext* scope = rule->getDeclContext(); scope && found.empty(); scope = scope->getParent()) {
      const auto* named = dyn_cast<NamedDecl>(scope);
      const std::string wanted =
          name.starts_with("::") ? name.str() : (named ? unit.spell.qualifiedName(named) : "") + "::" + name.str();
      for (const FunctionDecl* function : functions) {
        if (!simpleName(function).empty() && name.ends_with(simpleName(function)) && !function->getPrimaryTemplate() &&
            !function->getDeclContext()->isDependentContext() && unit.spell.qualifiedName(function) == wanted)
          found.push_back(function);
      }
    }
    return found;
  }

  void addRule(const FunctionDecl* rule, StringRef name, RuleKind kind) {
    // An explicit specialisation is part of its template's rule.
    if (const FunctionTemplateDecl* pattern = rule->getPrimaryTemplate();
        pattern && annotation(pattern->getTemplatedDecl(), kind == RuleKind::Pullback ? "pullback:" : "pushforward:"))
      return;
    if (const RuleTable::Problem problem = unit.rules.add(rule, kind, name, lookUp(name, rule)); problem.where)
      refuse(problem.where, problem.message);
  }

  void considerEntry(const FunctionDecl* function) {
    const auto definitionOr = [](const FunctionDecl* each) { return each->isDefined() ? each->getDefinition() : each; };
    if (!isInMainFile(definitionOr(function)) || originOf(function) != function) return;
    if (!function->isTemplated()) return addEntry(definitionOr(function));
    const std::size_t before = interface.entries.size();
    for (const FunctionDecl* instance : instances)
      if (originOf(instance) == function && isExplicitInstance(instance)) addEntry(definitionOr(instance));
    if (interface.entries.size() == before && !unit.diagnostics.hasErrors())
      refuse(definitionOr(function),
             "this entry point is a template; add an explicit instantiation for each type to differentiate");
  }

  void refuseType(const Decl* where, const Boundary::Problem& problem) {
    const std::string type = "'" + problem.type.getAsString(unit.ast.getPrintingPolicy()) + "'";
    const std::array<std::string, 4> messages{
        "an entry point cannot take or give a derivative of type " + type +
            "; use numbers, matrices, standard or sharded containers and named structs of those, or mark it SG_CONST",
        "the gradient of " + type +
            " starts as a copy of it, but it cannot be copied; keep its reals in a struct, or "
            "leave it as data",
        "a member of type " + type + " may lead to reals that the gradient has no place for; mark it SG_CONST",
        isEigenView(problem.type) || !isEigenMapOrRef(problem.type)
            ? "the gradient of a Map or a Ref is a plain matrix, which has no place in " + type +
                  "; pass the view as a parameter of its own, or in a std::vector or a simple struct, or mark it "
                  "SG_CONST"
            : "a Map or a Ref has a derivative only if it could view a plain dense matrix, with no fixed stride; use "
              "dynamic strides or a plain matrix, or mark it SG_CONST"};
    Diagnostic& error = unit.diagnostics.error(unit.locate(where->getLocation(), nullptr), messages[problem.cause]);
    if (problem.field)
      error.notes.push_back({unit.locate(problem.field->getLocation(), nullptr), "because of this field"});
  }

  // A parameter whose only reals are in maps has a gradient if it can have one that its caller can read.
  bool wantsGradient(const ParmVarDecl* parameter) {
    const QualType type = parameter->getType().getNonReferenceType();
    return isDifferentiable(parameter) ||
           (!isMarkedConst(parameter) && !letsCalleeWrite(parameter) && holdsMapOfReals(type, MemberAccess::Public) &&
            isNameable(type) && !unit.boundary.describeParameter(type));
  }

  const ParmVarDecl* objectParameter(const FunctionDecl* method) const {
    std::string name = "self";
    while (llvm::any_of(method->parameters(), [&](const ParmVarDecl* each) { return simpleName(each) == name; }))
      name += '_';
    const QualType type = unit.ast.getLValueReferenceType(recordType(ownerOf(method)).withConst());
    return ParmVarDecl::Create(unit.ast, unit.ast.getTranslationUnitDecl(), method->getLocation(),
                               method->getLocation(), &unit.ast.Idents.get(name), type, nullptr, SC_None, nullptr);
  }

  std::string calleeOf(const EntryDeclaration& declaration) const {
    const FunctionDecl* function = declaration.function;
    if (!hasThis(function)) return unit.spell.functionAddress(function);
    const auto listTypes = [&](ArrayRef<const ParmVarDecl*> parameters) {
      const auto spell = [&](const ParmVarDecl* each) { return unit.spell.type(each->getType()); };
      return llvm::join(llvm::map_range(parameters, spell), ", ");
    };
    const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
    return llvm::formatv("static_cast<auto (*)({0}) -> {1}>(&::shardgrad::detail::call_member<"
                         "static_cast<auto ({2}::*)({3}) const{4} -> {1}>(&{5}{6})>)",
                         listTypes(declaration.parameters), unit.spell.type(function->getReturnType()),
                         unit.spell.type(recordType(ownerOf(function))), listTypes(function->parameters()),
                         cast<CXXMethodDecl>(function)->getRefQualifier() == RQ_LValue ? "&" : "",
                         unit.spell.qualifiedName(function),
                         arguments ? unit.spell.templateArguments(arguments->asArray()) : "");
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

  Entry nameEntry(const EntryDeclaration& declaration) {
    const FunctionDecl* function = declaration.function;
    Entry entry;
    entry.name = entryName(function);
    entry.callee = calleeOf(declaration);
    entry.isMember = ownerOf(function) != nullptr;
    for (const DeclContext* scope = function->getDeclContext(); scope; scope = scope->getParent())
      if (const auto* space = dyn_cast<NamespaceDecl>(scope); space && !space->isAnonymousNamespace())
        entry.namespaces.insert(entry.namespaces.begin(), {space->getName().str(), space->isInline()});
    const auto namesakes =
        function->getDeclContext()->getEnclosingNamespaceContext()->lookup(&unit.ast.Idents.get(entry.name));
    entry.isOverloaded = function->getPrimaryTemplate() ||
                         llvm::count_if(namesakes, [](const NamedDecl* each) {
                           return annotation(each->getAsFunction() ? each->getAsFunction() : each, "differentiable");
                         }) > (entry.isMember ? 0 : 1);
    if (function->getPrimaryTemplate()) describeInstantiation(function, entry);
    return entry;
  }

  // The generated functions are free ones, so those of two members may have the same name and parameters.
  void refuseIfAmbiguous(const EntryDeclaration& declaration) {
    const FunctionDecl* function = declaration.function;
    const auto sameType = [&](const ParmVarDecl* a, const ParmVarDecl* b) {
      return unit.ast.hasSameUnqualifiedType(a->getType(), b->getType());
    };
    for (const auto& [other, parameters] : declarations)
      if (ownerOf(other) != ownerOf(function) && entryName(other) == entryName(function) &&
          !other->getPrimaryTemplate() && !function->getPrimaryTemplate() &&
          other->getDeclContext()->getEnclosingNamespaceContext()->Equals(
              function->getDeclContext()->getEnclosingNamespaceContext()) &&
          std::ranges::equal(parameters, declaration.parameters, sameType))
        unit.diagnostics
            .error(unit.locate(function->getLocation(), nullptr),
                   "another entry point gives '" + entryName(function).str() +
                       "_vjp' and the rest with the same parameters; rename one")
            .notes.push_back({unit.locate(other->getLocation(), nullptr), "this is the other"});
  }

  // Returns whether its type can have a gradient, if it needs one.
  bool addParameter(Entry& entry, const ParmVarDecl* parameter, bool hasGradient) {
    const QualType type = parameter->getType().getNonReferenceType();
    const StringRef name = simpleName(parameter);
    const Boundary::Problem problem = hasGradient ? unit.boundary.describeParameter(type) : Boundary::Problem();
    if (problem) refuseType(parameter, problem);
    // It holds nothing itself, so it would pass for data.
    if (isEigenBase(type) && !isMarkedConst(parameter))
      refuse(parameter, "an entry point cannot take one of Eigen's base classes; take a matrix or an Eigen::Ref");
    const std::string given = spellDefault(unit, parameter);
    if (given.empty())
      for (Parameter& earlier : entry.parameters) earlier.defaultValue.clear();
    entry.parameters.push_back({name.empty() ? "argument" + std::to_string(entry.parameters.size()) : name.str(),
                                unit.spell.declaredType(parameter->getType()),
                                hasGradient ? unit.boundary.gradientType(type) : "", given, isMarkedLocal(parameter),
                                !isMarkedLocal(parameter) && isComparable(type),
                                hasGradient && !problem && !holdsViews(type) && !hasPublicDefault(unit.sema, type),
                                hasGradient && (isEigenView(type) || isShardedViews(type) || holdsViews(type)),
                                hasGradient && holdsViews(type)});
    if (entry.parameters.back().isCompared) compared.add(type);
    entry.takesShards |= holdsShards(type);
    return !problem;
  }

  void addEntry(const FunctionDecl* function) {
    if (const StringRef reason = whyNoEntry(function); !reason.empty()) return refuse(function, reason);
    EntryDeclaration declaration{function};
    if (hasThis(function)) declaration.parameters.push_back(objectParameter(function));
    llvm::append_range(declaration.parameters, function->parameters());
    complete(unit.sema, function->getReturnType());
    for (const ParmVarDecl* parameter : function->parameters())
      if (const QualType type = parameter->getType().getNonReferenceType();
          !function->hasBody() || !namesUndefinedClass(type))
        complete(unit.sema, type);
    Entry entry = nameEntry(declaration);
    bool wantsSelf = false;
    for (const StringRef word : wordsAfterWith(function)) {
      if (!llvm::is_contained({"", "jvp", "hvp", "jacobian", "hessian", "self"}, word))
        return refuse(function, "SG_WITH takes jvp, hvp, jacobian, hessian and self, not '" + word + "'");
      entry.wantsJacobian |= word == "jacobian";
      entry.wantsHessian |= word == "hessian";
      entry.wantsJvp |= word == "jvp" || entry.wantsJacobian;
      entry.wantsHvp |= word == "hvp" || entry.wantsHessian;
      wantsSelf |= word == "self";
    }
    if (wantsSelf && !hasThis(function)) return refuse(function, "SG_WITH(self) needs a member that is not static");
    if (const QualType object = wantsSelf ? recordType(ownerOf(function)) : QualType();
        wantsSelf && !holdsReals(object) && !holdsMapOfReals(object))
      return refuse(function, "SG_WITH(self) asks for the object's gradient, but no field of it has a derivative");

    const QualType result = deliveredType(unit, function);
    entry.resultType = unit.spell.type(result);
    entry.hasAux = isRuntimeClass(result, "WithAux");
    entry.givesShards = holdsShards(result);
    entry.isScalar = (entry.hasAux ? firstTemplateArgument(result) : result)->isRealFloatingType();
    if (!holdsReals(result) || result->isReferenceType())
      return refuse(function, "an entry point must return, by value, something that has a derivative");
    if (entry.wantsHvp && !entry.isScalar)
      return refuse(function,
                    llvm::Twine(entry.wantsHessian ? "hessian" : "hvp") + " needs a function that returns one real");
    Boundary::Problem problem{isStandardClass(result, "span") ? result : unit.boundary.describe(result)};
    if (problem && isEigenMapOrRef(problem.type)) problem.cause = Boundary::Problem::View;
    if (problem) refuseType(function, problem);
    bool isValid = !problem;
    std::vector<bool> differentiable{false};
    for (const ParmVarDecl* parameter : declaration.parameters) {
      differentiable.push_back(hasThis(function) && entry.parameters.empty() ? wantsSelf : wantsGradient(parameter));
      isValid &= addParameter(entry, parameter, differentiable.back());
    }
    const auto differs = [](const Parameter& each) { return each.isLocal && !each.gradientType.empty(); };
    if ((entry.wantsJacobian || entry.wantsHessian) && llvm::any_of(entry.parameters, differs))
      return refuse(function,
                    "jacobian and hessian need the same parameters on all ranks; mark those that are SG_LOCAL "
                    "SG_CONST too, or use jvp and hvp");
    if (!isValid) return;
    refuseIfAmbiguous(declaration);
    compared.add(entry.hasAux ? firstTemplateArgument(result) : result); // for its cotangent
    if (const Decl* first = function->getFirstDecl(); !isInMainFile(first))
      entry.header = sources.getFileEntryForID(sources.getFileID(sources.getExpansionLoc(first->getLocation())))
                         ->tryGetRealPathName();

    entry.function = unit.module.addFunction(entry.name + ".entry");
    entry.function->isEntry = true;
    entry.function->differentiable = differentiable;
    entry.function->location = unit.locate(function->getLocation(), function);
    lowerEntry(unit, entry.function, declaration);
    interface.entries.push_back(std::move(entry));
    declarations.push_back(std::move(declaration));
  }

  void addGradient(const FunctionDecl* instance) {
    const Location* use = unit.locate(instance->getPointOfInstantiation(), nullptr);
    const ArrayRef<TemplateArgument> arguments = instance->getTemplateSpecializationArgs()->asArray();
    if (arguments[0].getKind() != TemplateArgument::Declaration || !isNameable(arguments[0].getAsDecl()) ||
        !llvm::all_of(instance->parameters(), [](const ParmVarDecl* each) { return isNameable(each->getType()); })) {
      unit.diagnostics.error(use, "the generated file cannot name this function or the types of its arguments; "
                                  "declare them at namespace scope, and pass no lambda");
      return;
    }
    Entry entry{.isInternal = true, .wantsVjp = false, .wantsValue = true};
    entry.gradArguments = unit.spell.templateArguments(arguments);
    entry.name = simpleName(arguments[0].getAsDecl()).str() + "_" + shortHash(entry.gradArguments);
    entry.namespaces = {{"shardgrad", false}, {"detail", false}, {"", false}};
    entry.resultType = unit.spell.type(instance->getReturnType());
    EntryDeclaration declaration{instance};
    for (const ParmVarDecl* parameter : instance->parameters()) {
      declaration.parameters.push_back(parameter);
      addParameter(entry, parameter, false);
      entry.parameters.back().name = "argument" + std::to_string(entry.parameters.size());
    }
    entry.function = unit.module.addFunction("grad.entry");
    entry.function->isEntry = true;
    entry.function->location = use;
    entry.function->differentiable.resize(entry.parameters.size() + 1);
    lowerEntry(unit, entry.function, declaration);
    interface.gradients.push_back(std::move(entry));
  }

  Unit& unit;
  const SourceManager& sources;
  llvm::SetVector<const FunctionDecl*> functions; // as written
  llvm::SetVector<const FunctionDecl*> instances; // of templates, and the members of those of classes
  llvm::DenseSet<const CXXRecordDecl*> searched;
  ComparedClasses compared{unit.spell};
  Interface interface;
  std::vector<EntryDeclaration> declarations; // of the entries of `interface`
};

} // namespace

Interface lowerEntries(Unit& unit) { return EntryFinder(unit).run(); }

} // namespace sgc
