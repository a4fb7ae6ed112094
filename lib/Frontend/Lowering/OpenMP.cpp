#include "Frontend/Lowering/OpenMP.h"

#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/Initialization.h"

#include <clang/AST/DeclOpenMP.h>

namespace sgc {
using namespace clang;

namespace {

constexpr StringRef wayOut = "use a plain 'parallel for' with reduction and private clauses, or sg::map_reduce";

const VarDecl* variableIn(const Expr* expression) {
  const auto* use = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  const auto* variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
  return variable && !isa<OMPCapturedExprDecl>(variable) && !variable->getType()->isReferenceType() ? variable
                                                                                                    : nullptr;
}

bool isSupported(const OMPClause* clause) {
  if (const auto* own = dyn_cast<OMPPrivateClause>(clause)) return llvm::all_of(own->getVarRefs(), variableIn);
  if (const auto* sum = dyn_cast<OMPReductionClause>(clause))
    return sum->getModifier() != OMPC_REDUCTION_inscan &&
           llvm::all_of(sum->getVarRefs(),
                        [](const Expr* each) { return variableIn(each) && each->getType()->isArithmeticType(); }) &&
           llvm::none_of(sum->reduction_ops(), llvm::IsaPred<CallExpr>);
  if (const auto* sharing = dyn_cast<OMPDefaultClause>(clause))
    return llvm::is_contained({llvm::omp::OMP_DEFAULT_shared, llvm::omp::OMP_DEFAULT_none}, sharing->getDefaultKind());
  return isa<OMPSharedClause, OMPScheduleClause, OMPCollapseClause, OMPNumThreadsClause, OMPIfClause, OMPProcBindClause,
             OMPSafelenClause, OMPSimdlenClause, OMPAlignedClause, OMPUpdateClause, OMPRelaxedClause, OMPSeqCstClause>(
      clause);
}

} // namespace

void OpenMPLowering::lower(const OMPExecutableDirective* directive, llvm::function_ref<void(const Stmt*)> lowerPart) {
  const bool isLoop = isa<OMPParallelForDirective, OMPParallelForSimdDirective, OMPSimdDirective>(directive);
  // Outside such a loop, these keep other threads away, such as those that run a body.
  const bool isNeedless = isInParallelLoop && isa<OMPAtomicDirective, OMPCriticalDirective>(directive);
  if (!isLoop && !isNeedless) {
    b.unsupported("this OpenMP directive", wayOut);
    return;
  }
  if (const auto* clause = llvm::find_if_not(directive->clauses(), isSupported); clause != directive->clauses().end()) {
    b.at((*clause)->getBeginLoc());
    b.unsupported("this OpenMP clause", wayOut);
    return;
  }
  const Stmt* body = directive->getRawStmt();
  if (!isa<OMPSimdDirective>(directive) && (b.unit.facts.of(body) & SourceFacts::AsksThread) != 0) {
    b.unsupported("an OpenMP loop that depends on its thread, through omp_get_thread_num or the like", wayOut);
    return;
  }

  const llvm::SaveAndRestore nesting(isInParallelLoop, isInParallelLoop || !isa<OMPSimdDirective>(directive));
  const auto outer = b.names.variables;
  const auto privatize = [&](const Expr* original, const Expr* copy) {
    declareVariable(b, variableIn(copy));
    Value* place = b.names.variables[variableIn(copy)];
    b.names.variables[variableIn(original)] = place;
  };
  for (const auto* clause : directive->getClausesOfKind<OMPPrivateClause>())
    for (const auto [original, copy] : llvm::zip(clause->getVarRefs(), clause->private_copies()))
      privatize(original, copy);
  // A simd loop leaves its counter at its last value.
  if (const auto* loop = dyn_cast<OMPParallelForDirective>(directive))
    for (const Expr* counter : loop->counters())
      if (const VarDecl* variable = variableIn(counter); variable && variable->getType()->isScalarType())
        b.names.variables[variable] = b.scopes.allocate(variable->getType(), simpleName(variable));

  llvm::SmallVector<const Expr*> combinations;
  for (const auto* clause : directive->getClausesOfKind<OMPReductionClause>())
    for (const auto [original, left, right, combination] :
         llvm::zip(clause->getVarRefs(), clause->lhs_exprs(), clause->rhs_exprs(), clause->reduction_ops())) {
      Value* total = lowerAddress(b, original);
      privatize(original, right); // which starts as the operator's identity
      b.names.variables[variableIn(left)] = total;
      combinations.push_back(combination);
    }
  lowerPart(body);
  for (const Expr* combination : combinations) lowerPart(combination);
  b.names.variables = outer;
}

} // namespace sgc
