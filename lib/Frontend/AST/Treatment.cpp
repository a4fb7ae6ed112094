#include "Frontend/AST/Treatment.h"

#include "Frontend/AST/CallEffects.h"
#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/Library.h"
#include "Frontend/AST/Shortcuts.h"
#include "Frontend/AST/Versions.h"

namespace sgc {
using namespace clang;

namespace {

// The classes that a function is written for: its own, or those in its signature. A plain `T` is none.
llvm::SmallVector<QualType> classesOf(const FunctionDecl* function) {
  llvm::SmallVector<QualType> classes;
  if (const CXXRecordDecl* owner = ownerOf(function)) classes.push_back(recordType(owner));
  if (!classes.empty() && function->isConstexpr()) return classes;
  const auto add = [&](QualType written, QualType type) {
    const QualType object = written.getNonReferenceType().getCanonicalType();
    if (type.getNonReferenceType()->isRecordType() &&
        isa<RecordType, TemplateSpecializationType, InjectedClassNameType>(object))
      classes.push_back(type.getNonReferenceType());
  };
  const FunctionDecl* pattern = patternOf(function);
  for (const auto [written, parameter] : llvm::zip(pattern->parameters(), function->parameters()))
    add(written->getType(), parameter->getType());
  if (!ownerOf(function))
    add(function->isConstexpr() ? pattern->getReturnType() : function->getReturnType(), function->getReturnType());
  return classes;
}

// Such as std::abs of a long.
bool onlyForwardsNumbers(const FunctionDecl* function) {
  const auto* body = dyn_cast<CompoundStmt>(function->getBody());
  return body && body->size() == 1 && function->getNumParams() > 0 &&
         llvm::all_of(function->parameters(),
                      [](const ParmVarDecl* each) { return each->getType()->isArithmeticType(); });
}

Treatment treatmentOfStandard(const FunctionDecl* callee, const FunctionDecl* caller) {
  const auto classes = classesOf(callee);
  const auto isOpaque = [](QualType type) { return isNativeClass(type) && !mayCarryDerivative(type); };
  if (isObserver(callee) || isListed(callee, Listed::Synchronizes) || isListed(callee, Listed::NotSmooth) ||
      isListed(callee, Listed::Special))
    return Treatment::Native;
  // A mixin, such as the one that gives shared_ptr its operator->, works on an object that it is not handed.
  const bool isMixin = ownerOf(callee) && ownerOf(callee)->isEmpty();
  const bool isInsideLibrary = isInternal(callee) && (isMixin || !caller || isLibrary(caller));
  if (isInsideLibrary && !(ownerOf(callee) && isOpaque(classes[0]))) return Treatment::Lowered;
  if (llvm::any_of(classes, isNativeClass) || isListed(callee, Listed::Draws)) return Treatment::OnDemand;
  const bool isPlain =
      patternOf(callee)->isConstexpr() || (!isInternal(callee) && (!classes.empty() || onlyForwardsNumbers(callee)));
  return isPlain ? Treatment::Lowered : Treatment::OnDemand;
}

StringRef memberModelName(const FunctionDecl* function) {
  if (isa<CXXConstructorDecl>(function)) return "construct";
  if (isa<CXXDestructorDecl>(function)) return "destroy";
  switch (function->getOverloadedOperator()) {
  case OO_Equal: return "assign_operator";
  case OO_Subscript: return "subscript";
  case OO_PlusEqual: return "add";
  case OO_MinusEqual: return "subtract";
  case OO_StarEqual: return "multiply";
  case OO_SlashEqual: return "divide";
  default: return simpleName(function);
  }
}

// The prelude has `hook` for _M_hook, and `rb_tree_increment` for _Rb_tree_increment.
std::string unreserved(StringRef name) {
  if (!name.consume_front("_M_") && !name.starts_with("__")) name.consume_front("_");
  return name.lower();
}

// cblas_dgemm, dgemm_ and cblas_sgemm are all `gemm`, and idamax_ is `iamax`.
std::optional<ModelName> linearAlgebraName(StringRef name) {
  const char* group = name.consume_front("cblas_")     ? "blas"
                      : name.consume_front("LAPACKE_") ? "lapack"
                      : name.consume_back("_")         ? "fortran"
                                                       : nullptr;
  name.consume_back("_work");
  const bool givesPosition = name.consume_front("i");
  if (!group || (!name.consume_front("d") && !name.consume_front("s"))) return std::nullopt;
  return ModelName{group, (givesPosition ? "i" : "") + name.str(), true};
}

} // namespace

Treatment treatmentOf(const FunctionDecl* callee, const FunctionDecl* caller) {
  // The library has constexpr ones that ignore their further arguments.
  if (!callee->hasBody() || (callee->isVariadic() && !(isStandard(callee) && callee->isConstexpr())))
    return Treatment::Native;
  if (callee->isWeak()) return Treatment::Native; // the linker may choose another
  if (isRuntime(callee)) return isPlainFunction(callee) ? Treatment::Lowered : Treatment::Native;
  if (isStandard(callee)) return treatmentOfStandard(callee, caller);
  if (isEigen(callee) && isObserver(callee)) return Treatment::Native;
  const SourceKind kind = sourceKindOf(callee);
  if (kind == SourceKind::Misleading || kind == SourceKind::Thrower) return Treatment::Native;
  if (kind == SourceKind::Plain) return Treatment::Lowered;
  // Only the real constructor gives an object the real table of virtual functions, which native code needs.
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(callee) && ownerOf(callee)->isDynamicClass())
    return Treatment::OnDemand;
  if (isPlainFunction(callee)) return Treatment::Lowered;
  return caller && !isStandard(caller) && !isPlainFunction(caller) ? Treatment::Lowered : Treatment::OnDemand;
}

bool isPlainFunction(const FunctionDecl* function) {
  if (isStandard(function)) return llvm::none_of(classesOf(function), isNativeClass);
  if (isRuntime(function))
    return ownerOf(function) ? isPlainClass(ownerOf(function)) : simpleName(function) == "struct_fields";
  return isInNamespace(function, "shardgrad::prelude") || isEigen(function) || !isLibrary(function);
}

std::optional<ModelName> modelName(const FunctionDecl* function) {
  if (function->isExternC() && !function->hasBody())
    if (auto name = linearAlgebraName(simpleName(function))) return name;
  if (const StringRef name = cName(function); !name.empty())
    return ModelName{"math", withoutTypeSuffix(function, name).str()};
  const CXXRecordDecl* record = ownerOf(function);
  const std::string name = simpleName(function).str();
  if (isEigen(function))
    return ModelName{"eigen::" + (record ? simpleName(record).str() : "functions"),
                     memberModelName(function).ltrim('_').str()};
  if (isRuntime(function)) {
    if (record) return ModelName{isPlainClass(record) ? "container" : "", name};
    return ModelName{isInNamespace(function, "shardgrad::detail") ? "" : "operation", name};
  }
  if (!isStandard(function) || !isPlainFunction(function)) return std::nullopt;
  if (record) return ModelName{unreserved(simpleName(record)), unreserved(memberModelName(function))};
  if (llvm::any_of(classesOf(function), [](QualType each) { return isStandardClass(each, "complex"); }))
    return ModelName{"complex", name};
  const bool takesNumber = function->getNumParams() > 0 && function->getParamDecl(0)->getType()->isArithmeticType();
  return ModelName{takesNumber && !isInternal(function) ? "math" : "algorithm", unreserved(name)};
}

} // namespace sgc
