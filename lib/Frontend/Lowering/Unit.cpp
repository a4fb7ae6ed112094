#include "Frontend/Lowering/Unit.h"

#include "Frontend/Lowering/Functions.h"
#include "Ops/Markers.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Lookup.h>

namespace sgc {
using namespace clang;

std::optional<Type> Unit::scalarType(QualType type) const {
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType()) return Scalar::Ptr;
  if (type->isMemberDataPointerType()) return Scalar::I64; // an offset, or -1
  if (type->isBooleanType()) return Scalar::Bool;
  if (type->isSpecificBuiltinType(BuiltinType::Double)) return Scalar::F64;
  if (type->isSpecificBuiltinType(BuiltinType::Float)) return Scalar::F32;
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
  if (type->isFunctionType() || !sema.isCompleteType({}, type)) return 1;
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

Function* Unit::functionFor(const FunctionDecl* decl) {
  Function*& function = functions[decl->getCanonicalDecl()];
  if (function) return function;
  const auto* method = dyn_cast<CXXMethodDecl>(decl);
  StringRef name = simpleName(decl);
  if (name.empty() && method) name = method->getParent()->isLambda() ? "lambda" : simpleName(method->getParent());
  name = name.ltrim('_');
  function = module.addFunction(name.empty() ? "operator" : name);
  function->location = locate(decl->getLocation(), decl);
  if (livesInMemory(decl->getReturnType()))
    sourceTypes.tag(module.addArgument(function->body, Scalar::Ptr), decl->getReturnType());
  if (hasThis(decl)) sourceTypes.tag(module.addArgument(function->body, Scalar::Ptr), recordType(ownerOf(decl)));
  for (const ParmVarDecl* parameter : decl->parameters())
    sourceTypes.tagPassed(module.addArgument(function->body, passedAs(parameter->getType())), parameter->getType());
  lowered.push_back({decl, function});
  return function;
}

std::vector<const FunctionDecl*> Unit::loweredFunctions() const {
  // A function that became a native call no longer reaches those that were lowered for it.
  llvm::SetVector<Function*> reached;
  for (Function* function : module.functions)
    if (function->isEntry) reached.insert(function);
  for (std::size_t next = 0; next < reached.size(); ++next)
    walk(reached[next]->body, [&](const Op* op) {
      if (Function* callee = op->referencedFunction()) reached.insert(callee);
    });
  std::vector<const FunctionDecl*> decls;
  for (const Lowered& each : lowered)
    if (each.obstacles.empty() && reached.contains(each.function)) decls.push_back(each.decl);
  return decls;
}

Function* Unit::destructorOf(QualType type) {
  const clang::Type* key = type.getCanonicalType().getTypePtr();
  if (Function* known = destructors.lookup(key)) return known;
  const StringRef name = simpleName(type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl());
  Function* function = destructors[key] = module.addFunction("destroy_" + name.ltrim('_').str());
  lowerDestruction(*this, function, type);
  return function;
}

bool Unit::lowersSourceOf(const FunctionDecl* decl) const {
  // Only the real constructor and destructor can set up a table of virtual functions.
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl) && cast<CXXMethodDecl>(decl)->getParent()->isDynamicClass())
    return false;
  return decl->hasBody() && !decl->isVariadic() && isTransparent(decl) && !pullbacks.contains(decl->getCanonicalDecl());
}

void Unit::lowerPending() {
  const std::size_t first = done;
  for (; done < lowered.size(); ++done)
    lowered[done].obstacles = lowerFunction(*this, lowered[done].function, lowered[done].decl);
  passObstaclesToCallers();
  for (const Lowered& each : llvm::drop_begin(lowered, first))
    if (!each.obstacles.empty() && isNameable(each.decl) && !annotation(each.decl, "differentiable"))
      lowerAsNativeCall(*this, each.function, each.decl, each.obstacles);
  for (const Function* function : readsCapacity ? module.functions : std::vector<Function*>()) {
    walk(function->body, [](const Op* op) {
      if (op->is<Growth>()) op->result()->replacement = op->operands[0];
    });
    resolveUses(function->body);
  }
}

void Unit::passObstaclesToCallers() {
  llvm::DenseMap<const Function*, llvm::SmallVector<Lowered*, 2>> callers;
  std::vector<Lowered*> work;
  for (Lowered& each : lowered) {
    walk(each.function->body, [&](const Op* op) {
      if (Function* callee = op->referencedFunction()) callers[callee].push_back(&each);
    });
    if (!each.obstacles.empty()) work.push_back(&each);
  }
  while (!work.empty()) {
    const Lowered* callee = work.back();
    work.pop_back();
    if (isNameable(callee->decl)) continue;
    for (Lowered* caller : callers[callee->function]) {
      if (!caller->obstacles.empty()) continue;
      caller->obstacles = callee->obstacles;
      work.push_back(caller);
    }
  }
}

const DeclContext* Unit::preludeGroup(StringRef name) {
  const DeclContext* context = ast.getTranslationUnitDecl();
  for (const StringRef step : {StringRef("shardgrad"), StringRef("prelude"), name})
    if (context) context = context->lookup(&ast.Idents.get(step)).find_first<NamespaceDecl>();
  return context;
}

PreludeCall Unit::preludeCall(ModelName name, ArrayRef<QualType> arguments,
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
    written.addArgument(sema.getTrivialTemplateArgumentLoc(argument, {}, where));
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
    for (const ParmVarDecl* parameter : decl->parameters()) {
      const QualType type = parameter->getType();
      arguments.push_back(livesInMemory(type) ? ast.getRValueReferenceType(type.getUnqualifiedType()) : type);
    }
    model = preludeCall(*name, arguments);
    if (!model.call && decl->getPrimaryTemplate())
      model = preludeCall(*name, arguments, spell.undeducedArguments(decl));
    if (model.call && !ast.hasSameUnqualifiedType(model.call->getType(), decl->getReturnType().getNonReferenceType()))
      model.call = nullptr;
  }
  return model.call ? &model : nullptr;
}

} // namespace sgc
