#include "Frontend/Lowering/Unit.h"

#include "Frontend/Lowering/Functions.h"
#include "Ops/Markers.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Lookup.h>

namespace sgc {
using namespace clang;

namespace {

// Headers for one Fortran routine disagree on its integers, and on whether a subroutine returns one.
bool canStandFor(QualType result, const FunctionDecl* function) {
  const QualType wanted = function->getReturnType().getNonReferenceType();
  return function->getASTContext().hasSameUnqualifiedType(result, wanted) ||
         (function->isExternC() && wanted->isIntegerType() && (result->isIntegerType() || result->isVoidType()));
}

// The insides of the standard library mean nothing to its user.
std::string inUsersTerms(const FunctionDecl* libraryFunction, const Obstacle& within) {
  const std::string cause = isStandard(libraryFunction)
                                ? "cannot differentiate this call of " + quotedName(libraryFunction)
                                : "within this call of a library, " + StringRef(within.message).split(';').first.str();
  return cause + "; write it another way, or give it an SG_PULLBACK_OF rule through a function of your own";
}

} // namespace

std::optional<Type> Unit::scalarType(QualType type) const {
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType()) return Scalar::Ptr;
  if (type->isMemberDataPointerType()) return Scalar::I64; // an offset, or -1
  if (type->isBooleanType()) return Scalar::Bool;
  if (type->isSpecificBuiltinType(BuiltinType::Double)) return Scalar::F64;
  if (type->isSpecificBuiltinType(BuiltinType::Float)) return Scalar::F32;
  if (type->isSpecificBuiltinType(BuiltinType::LongDouble) && ast.getTypeSize(type) == 128) return Scalar::F80;
  if (!type->isIntegralOrEnumerationType() || sizeOf(type) > 8) return std::nullopt;
  const Scalar narrowest = type->isSignedIntegerOrEnumerationType() ? Scalar::I8 : Scalar::U8;
  return static_cast<Scalar>(static_cast<unsigned>(narrowest) + llvm::Log2_64(sizeOf(type)));
}

Type Unit::passedAs(QualType type) const {
  return scalarType(type).value_or(livesInMemory(type)          ? Scalar::Ptr
                                   : type->isRealFloatingType() ? Scalar::F64
                                                                : Scalar::I64);
}

std::int64_t Unit::sizeOf(QualType type) const {
  if (type->isReferenceType()) return sizeOf(ast.VoidPtrTy);
  if (type->isFunctionType() || !sema.isCompleteType({}, type) || !type->isConstantSizeType()) return 1;
  sizesUsed.insert(type.getCanonicalType().getTypePtr());
  return std::max<std::int64_t>(1, ast.getTypeSizeInChars(type).getQuantity());
}

const Location* Unit::locate(SourceLocation where, const FunctionDecl* function) {
  const SourceManager& sources = ast.getSourceManager();
  const PresumedLoc presumed = sources.getPresumedLoc(sources.getFileLoc(where));
  if (presumed.isInvalid()) return nullptr;
  return module.keep(Location{.file = presumed.getFilename(),
                              .function = function ? simpleName(function) : "",
                              .line = presumed.getLine(),
                              .column = presumed.getColumn(),
                              .frontendId = sources.getFileLoc(where).getRawEncoding(),
                              .inLibrary = function && isLibrary(function)});
}

Function* Unit::declareLike(const FunctionDecl* decl) {
  const auto* method = dyn_cast<CXXMethodDecl>(decl);
  StringRef name = simpleName(decl);
  if (name.empty() && method) name = method->getParent()->isLambda() ? "lambda" : simpleName(method->getParent());
  name = name.ltrim('_');
  Function* function = module.addFunction(name.empty() ? "operator" : name);
  function->location = locate(decl->getLocation(), decl);
  if (livesInMemory(decl->getReturnType()))
    sourceTypes.tag(module.addArgument(function->body, Scalar::Ptr), decl->getReturnType());
  if (hasThis(decl)) sourceTypes.tag(module.addArgument(function->body, Scalar::Ptr), recordType(ownerOf(decl)));
  for (const ParmVarDecl* parameter : decl->parameters())
    sourceTypes.tagPassed(module.addArgument(function->body, passedAs(parameter->getType())), parameter->getType());
  return function;
}

Function* Unit::functionFor(const FunctionDecl* decl, std::optional<DynamicType> base) {
  Function*& function = functions[{decl->getCanonicalDecl(), base}];
  if (function) return function;
  function = declareLike(decl->getDefinition() ? decl->getDefinition() : decl);
  lowered.push_back({decl, function, base});
  return function;
}

Function* Unit::definitionOf(const FunctionDecl* decl, std::optional<DynamicType> base) {
  Function* function = functionFor(decl, base);
  lowerPending();
  return fullVersions.contains(function) ? fullVersions[function] : function;
}

void Unit::requireDefinition(const FunctionDecl* decl) const {
  if (decl->hasBody()) return;
  sema.MarkFunctionReferenced(decl->getLocation(), const_cast<FunctionDecl*>(decl));
  sema.PerformPendingInstantiations();
}

// The passes will inline its callees, so this cannot wait.
void Unit::markUsed(Function* function) {
  if (!function || !used.insert(function).second) return;
  walk(function->body, [&](const Op* op) { markUsed(op->referencedFunction()); });
}

std::vector<const FunctionDecl*> Unit::loweredFunctions() const {
  std::vector<const FunctionDecl*> decls;
  for (const Lowered& each : lowered) {
    const Function* full = fullVersions.lookup(each.function);
    if (each.findings.obstacles.empty() && used.contains(full ? full : each.function)) decls.push_back(each.decl);
  }
  return decls;
}

Treatment Unit::treatmentOf(const FunctionDecl* callee, const FunctionDecl* caller) const {
  const auto hasRuleAtHome = [&] {
    return keysWithRules.contains(keys.of(callee)) ||
           (callee->getPrimaryTemplate() && llvm::any_of(callee->parameters(), isDifferentiable) &&
            keysWithRules.contains(RuleTable::templateKey(callee)));
  };
  const bool hasRule = rules.of(callee).pullback || (!keysWithRules.empty() && hasRuleAtHome());
  return hasRule ? Treatment::Native : sgc::treatmentOf(callee, caller);
}

void Unit::makeNative(const Lowered& each) {
  if (each.findings.obstacles.empty()) {
    Function* full = fullVersions[each.function] = declareLike(each.decl);
    std::swap(full->body, each.function->body);
  }
  lowerAsNativeCall(*this, each.function, each.decl, each.findings.obstacles);
}

void Unit::lowerPending() {
  const std::size_t first = done;
  for (; done < lowered.size(); ++done)
    lowered[done].findings = lowerFunction(*this, lowered[done].function, lowered[done].decl, lowered[done].base);
  if (done > first) passFindingsToCallers();
  for (std::size_t k = first, end = done; k < end; ++k) {
    const Lowered& each = lowered[k];
    const bool goesNative = !each.findings.obstacles.empty() ||
                            (each.findings.prefersNative && !isLibrary(each.decl) && each.decl->hasBody());
    if (goesNative && each.canBeNative() && !annotation(each.decl, "differentiable")) makeNative(each);
  }
  if (done < lowered.size()) lowerPending();
  for (Function* function : module.functions)
    if (function->isEntry) markUsed(function);
  for (const Function* function : readsCapacity ? module.functions : std::vector<Function*>()) {
    walk(function->body, [](const Op* op) {
      if (op->is<Growth>()) op->result()->replacement = op->operands[0];
    });
    resolveUses(function->body);
  }
}

void Unit::passFindingsToCallers() {
  llvm::DenseMap<const Function*, llvm::SmallVector<std::pair<Lowered*, const Location*>, 2>> callers;
  std::vector<Lowered*> work;
  for (Lowered& each : lowered) {
    walk(each.function->body, [&](const Op* op) {
      if (Function* callee = op->referencedFunction()) callers[callee].emplace_back(&each, op->location);
    });
    work.push_back(&each);
  }
  while (!work.empty()) {
    const Lowered* callee = work.back();
    work.pop_back();
    const bool passesObstacles = !callee->findings.obstacles.empty() && !callee->canBeNative();
    const bool passesPreference = callee->findings.prefersNative && (isLibrary(callee->decl) || !callee->canBeNative());
    for (const auto& [caller, call] : callers[callee->function]) {
      Findings& found = caller->findings;
      const bool getsObstacles = passesObstacles && found.obstacles.empty();
      if (getsObstacles || (passesPreference && !found.prefersNative)) work.push_back(caller);
      if (getsObstacles) found.obstacles = callee->findings.obstacles;
      // The user cannot change a library, and needs to hear of it once.
      if (getsObstacles && isLibrary(callee->decl) && !isLibrary(caller->decl))
        found.obstacles = {{call, inUsersTerms(callee->decl, found.obstacles[0])}};
      found.prefersNative |= passesPreference;
    }
  }
}

const DeclContext* Unit::preludeGroup(StringRef name) {
  const DeclContext* context = ast.getTranslationUnitDecl();
  const std::string path = "shardgrad::prelude::" + name.str();
  for (const StringRef step : llvm::split(path, "::"))
    if (context) context = context->lookup(&ast.Idents.get(step)).find_first<NamespaceDecl>();
  return context;
}

PreludeCall Unit::preludeCall(const ModelName& name, ArrayRef<QualType> arguments,
                              ArrayRef<TemplateArgument> explicitArguments) {
  const DeclContext* group = name.group.empty() || name.name.empty() ? nullptr : preludeGroup(name.group);
  if (!group) return {};
  const SourceLocation where = cast<Decl>(group)->getLocation();
  LookupResult found(sema, &ast.Idents.get(name.name), where, Sema::LookupOrdinaryName);
  if (!sema.LookupQualifiedName(found, const_cast<DeclContext*>(group))) return {};

  PreludeCall result;
  llvm::SmallVector<Expr*> expressions;
  for (const QualType type : arguments) {
    auto* placeholder =
        new (ast) OpaqueValueExpr(where, type.getNonLValueExprType(ast), Expr::getValueKindForType(type));
    result.placeholders.push_back(placeholder);
    expressions.push_back(placeholder);
  }
  TemplateArgumentListInfo written(where, where);
  for (const TemplateArgument& argument : explicitArguments)
    written.addArgument(sema.getTrivialTemplateArgumentLoc(argument, argument.getNonTypeTemplateArgumentType(), where));
  {
    const Sema::SFINAETrap trap(sema, true);
    const ExprResult callee = explicitArguments.empty() ? sema.BuildDeclarationNameExpr({}, found, false)
                                                        : sema.BuildTemplateIdExpr({}, {}, found, false, &written);
    const ExprResult call =
        callee.isUsable() ? sema.BuildCallExpr(nullptr, callee.get(), where, expressions, where) : callee;
    if (call.isUsable() && !trap.hasErrorOccurred() && !call.get()->containsErrors()) result.call = call.get();
  }
  sema.PerformPendingInstantiations();
  return result;
}

const PreludeCall* Unit::modelOf(const FunctionDecl* decl) {
  const auto [entry, isNew] = models.try_emplace(decl->getCanonicalDecl());
  PreludeCall& model = entry->second;
  if (const auto name = isNew && !decl->isVariadic() ? modelName(decl) : std::nullopt) {
    llvm::SmallVector<QualType> arguments;
    if (hasThis(decl)) arguments.push_back(cast<CXXMethodDecl>(decl)->getThisType());
    else if (ownerOf(decl) && isEigen(decl)) arguments.push_back(ast.getPointerType(recordType(ownerOf(decl))));
    for (const ParmVarDecl* parameter : decl->parameters()) {
      const QualType type = parameter->getType();
      arguments.push_back(livesInMemory(type) ? ast.getRValueReferenceType(type.getUnqualifiedType()) : type);
    }
    model = preludeCall(*name, arguments);
    if (!model.call && decl->getPrimaryTemplate())
      model = preludeCall(*name, arguments, spell.undeducedArguments(decl));
    if (!model.call && name->takesOriginal)
      model = preludeCall(*name, arguments,
                          TemplateArgument(const_cast<FunctionDecl*>(decl), ast.getPointerType(decl->getType())));
    if (model.call && !canStandFor(model.call->getType(), decl)) model.call = nullptr;
  }
  return model.call ? &model : nullptr;
}

} // namespace sgc
