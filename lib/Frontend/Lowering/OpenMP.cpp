#include "Frontend/Lowering/OpenMP.h"

#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/PrivateVariables.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
using namespace clang;

namespace {

bool makesTeam(const OMPExecutableDirective* directive) {
  return isa<OMPParallelDirective, OMPParallelForDirective, OMPParallelForSimdDirective, OMPParallelSectionsDirective>(
      directive);
}

bool isSupported(const OMPExecutableDirective* directive) {
  return makesTeam(directive) ||
         isa<OMPForDirective, OMPForSimdDirective, OMPSimdDirective, OMPSectionsDirective, OMPSingleDirective,
             OMPMasterDirective, OMPMaskedDirective, OMPCriticalDirective, OMPAtomicDirective, OMPOrderedDirective,
             OMPBarrierDirective, OMPFlushDirective>(directive);
}

bool isSupported(const OMPClause* clause, const OMPExecutableDirective* directive) {
  if (const auto* sharing = dyn_cast<OMPDefaultClause>(clause))
    return llvm::is_contained({llvm::omp::OMP_DEFAULT_shared, llvm::omp::OMP_DEFAULT_none}, sharing->getDefaultKind());
  if (const auto* order = dyn_cast<OMPOrderedClause>(clause)) return !order->getNumForLoops();
  if (isa<OMPLinearClause>(clause)) return isa<OMPSimdDirective>(directive);
  return PrivateVariables::canLower(clause) ||
         isa<OMPSharedClause, OMPScheduleClause, OMPCollapseClause, OMPNumThreadsClause, OMPIfClause, OMPProcBindClause,
             OMPNowaitClause, OMPSafelenClause, OMPSimdlenClause, OMPAlignedClause, OMPOrderClause, OMPHintClause,
             OMPReadClause, OMPWriteClause, OMPUpdateClause, OMPCaptureClause, OMPCompareClause, OMPRelaxedClause,
             OMPSeqCstClause, OMPAcquireClause, OMPReleaseClause, OMPAcqRelClause, OMPFlushClause>(clause);
}

// The addresses of the variables from outside that a directive names.
void findShared(const Stmt* statement, const Environment& names, llvm::SetVector<Value*>& found) {
  if (!statement) return;
  if (const auto* use = dyn_cast<DeclRefExpr>(statement)) {
    if (Value* place = names.variables.lookup(use->getDecl())) found.insert(place);
    if (const auto* binding = dyn_cast<BindingDecl>(use->getDecl())) findShared(binding->getBinding(), names, found);
  }
  if (const auto* captured = dyn_cast<CapturedStmt>(statement)) findShared(captured->getCapturedStmt(), names, found);
  if (const auto* directive = dyn_cast<OMPExecutableDirective>(statement))
    for (const OMPClause* clause : directive->clauses())
      for (const Stmt* part : clause->children()) findShared(part, names, found);
  for (const Stmt* child : statement->children()) findShared(child, names, found);
}

} // namespace

void OpenMPLowering::lowerScoped(const Stmt* statement) {
  b.scopes.inBlock([&] { lowerStatement(statement); });
}

Value* OpenMPLowering::evaluate(const Expr* expression) {
  Value* result = nullptr;
  b.scopes.inFullExpression([&] { result = b.cast(lowerValue(b, expression), Scalar::U64); });
  return result;
}

void OpenMPLowering::lower(const OMPExecutableDirective* directive) {
  if (!isSupported(directive)) {
    b.unsupported("this OpenMP directive", "use parallel regions and loops, or sg::pmap for tasks");
    return;
  }
  for (const OMPClause* clause : directive->clauses())
    if (!isSupported(clause, directive)) {
      b.at(clause->getBeginLoc());
      b.unsupported("this OpenMP clause", "use private, firstprivate, lastprivate and reduction on local variables");
      return;
    }
  const auto outer = b.names.variables;
  b.scopes.inBlock([&] {
    for (const OMPClause* clause : directive->clauses())
      if (const OMPClauseWithPreInit* prepared = OMPClauseWithPreInit::get(clause))
        lowerStatement(prepared->getPreInitStmt());
    makesTeam(directive) ? lowerRegion(directive) : lowerConstruct(directive);
  });
  b.names.variables = outer;
  if (isa<OMPForDirective, OMPForSimdDirective, OMPSectionsDirective, OMPSingleDirective>(directive) &&
      !directive->hasClausesOfKind<OMPNowaitClause>())
    b.create<Barrier>({});
}

void OpenMPLowering::lowerRegion(const OMPExecutableDirective* directive) {
  const auto* threads = directive->getSingleClause<OMPNumThreadsClause>();
  Values operands{threads ? evaluate(threads->getNumThreads()) : b.size(0)};
  for (const auto* clause : directive->getClausesOfKind<OMPIfClause>())
    if (clause->getNameModifier() != llvm::omp::OMPD_simd)
      operands[0] = b.select(b.ne(evaluate(clause->getCondition()), b.size(0)), operands[0], b.size(1));
  llvm::SetVector<Value*> variables;
  findShared(directive, b.names, variables);
  if (b.names.self) variables.insert(b.names.self);
  llvm::append_range(operands, variables);

  b.at(directive->getBeginLoc());
  b.create<BeginTeam>(operands);
  b.scopes.inBlock([&] { lowerConstruct(directive); });
  b.create<EndTeam>({});
}

void OpenMPLowering::lowerConstruct(const OMPExecutableDirective* directive) {
  if (isa<OMPBarrierDirective>(directive)) b.create<Barrier>({});
  if (isa<OMPFlushDirective>(directive)) b.create<BeginExclusive>({}), b.create<EndExclusive>({});
  if (directive->isStandaloneDirective()) return;
  if (isa<OMPSectionsDirective, OMPParallelSectionsDirective>(directive)) return lowerSections(directive);
  if (const auto* loop = dyn_cast<OMPLoopDirective>(directive); loop && !isa<OMPSimdDirective>(loop))
    return lowerSharedLoop(loop);

  const auto lowerBlock = [&] {
    PrivateVariables own(b, directive);
    lowerScoped(directive->getRawStmt());
    own.copyOut();
    own.reduce();
  };
  if (isa<OMPSingleDirective, OMPMasterDirective, OMPMaskedDirective>(directive))
    return lowerPiece(b.size(0), b.size(1), lowerBlock);
  const bool isExclusive = isa<OMPCriticalDirective, OMPAtomicDirective, OMPOrderedDirective>(directive);
  if (isExclusive) b.create<BeginExclusive>({});
  lowerBlock();
  if (isExclusive) b.create<EndExclusive>({});
}

void OpenMPLowering::lowerPiece(Value* ordinal, Value* total, llvm::function_ref<void()> lowerWork) {
  b.onlyIf(b.create<IsMine>({ordinal, total, b.size(0)}, Type(Scalar::Bool))->result(),
           [&] { b.scopes.inBlock(lowerWork); });
}

void OpenMPLowering::lowerSections(const OMPExecutableDirective* directive) {
  PrivateVariables own(b, directive);
  const auto* sections = cast<CompoundStmt>(directive->getRawStmt());
  for (const auto [k, section] : llvm::enumerate(sections->body()))
    lowerPiece(b.size(static_cast<std::int64_t>(k)), b.size(sections->size()), [&] {
      const auto* marked = dyn_cast<OMPSectionDirective>(section);
      lowerScoped(marked ? marked->getRawStmt() : section);
      if (section == sections->body_back()) own.copyOut();
    });
  own.reduce();
}

// For the count of iterations. The loop itself evaluates the range again.
void OpenMPLowering::declareRange(const CXXForRangeStmt* loop) {
  if (loop->getInit() || loop->getRangeInit()->HasSideEffects(b.ast))
    b.unsupported("a parallel loop over a range that is computed in place", "give the range a variable");
  lowerStatement(loop->getRangeStmt());
  lowerStatement(loop->getEndStmt());
}

// Every thread goes through all the iterations, and passes over those of the others.
void OpenMPLowering::lowerSharedLoop(const OMPLoopDirective* directive) {
  SharedLoop loop{directive};
  llvm::SmallVector<std::pair<const ValueDecl*, Value*>> counters;
  OMPLoopBasedDirective::doForAllLoops(directive->getRawStmt(), true, directive->getLoopsNumber(),
                                       [&](unsigned depth, const Stmt* each) {
                                         (depth == 0 ? loop.outermost : loop.innermost) = loop.innermost = each;
                                         if (const auto* ranged = dyn_cast<CXXForRangeStmt>(each)) declareRange(ranged);
                                         return false;
                                       });
  // The count of a nest that is no rectangle assigns to these.
  for (const Expr* counter : directive->counters())
    if (const auto* use = dyn_cast<DeclRefExpr>(counter);
        use && directive->getLoopsNumber() > 1 && !use->getDecl()->getType()->isReferenceType())
      counters.emplace_back(use->getDecl(),
                            std::exchange(b.names.variables[use->getDecl()], b.scopes.allocate(counter->getType())));
  if (const auto* list = dyn_cast_or_null<CompoundStmt>(directive->getPreInits()))
    llvm::for_each(list->body(), lowerStatement);
  else lowerStatement(directive->getPreInits());
  loop.total = evaluate(directive->getNumIterations());
  for (const auto& [counter, outer] : counters) b.names.variables[counter] = outer;
  // Any other schedule leaves the choice open. One run for each thread keeps the iterations in order.
  const auto* schedule = directive->getSingleClause<OMPScheduleClause>();
  const bool hasChunks = schedule && schedule->getScheduleKind() == OMPC_SCHEDULE_static && schedule->getChunkSize() &&
                         !directive->hasClausesOfKind<OMPOrderedClause>();
  loop.chunk = hasChunks ? evaluate(schedule->getChunkSize()) : b.size(0);
  b.store(loop.ordinal = b.scopes.allocate(8), b.size(0));

  PrivateVariables own(b, directive);
  {
    const llvm::SaveAndRestore current(shared, loop);
    lowerScoped(directive->getRawStmt());
  }
  if (directive->hasClausesOfKind<OMPLastprivateClause>()) {
    Value* count = b.load(loop.ordinal, Scalar::U64);
    Value* hadLast = b.create<IsMine>({b.sub(count, b.size(1)), loop.total, loop.chunk}, Type(Scalar::Bool))->result();
    b.onlyIf(b.both(b.isPositive(count), hadLast), [&] { b.scopes.inBlock([&] { own.copyOut(); }); });
  }
  own.reduce();
}

void OpenMPLowering::markLoop(const Stmt* statement, Loop* loop) const {
  if (statement == shared.outermost) loop->parallel = Parallel::iterations;
}

void OpenMPLowering::lowerIteration(const Stmt* statement, llvm::function_ref<void()> lowerBody) {
  if (statement != shared.innermost) return lowerBody();
  Value* ordinal = b.load(shared.ordinal, Scalar::U64);
  b.store(shared.ordinal, b.add(ordinal, b.size(1)));
  const bool isAlone = shared.innermost == shared.outermost;
  b.onlyIf(b.create<IsMine>({ordinal, shared.total, shared.chunk}, Type(Scalar::Bool), isAlone)->result(), [&] {
    b.scopes.inBlock([&] {
      PrivateVariables::declareForIteration(b, shared.directive);
      lowerBody();
    });
  });
}

Value* lowerQuestion(FunctionBuilder& b, const FunctionDecl* callee) {
  StringRef name = callee->isExternC() && !callee->hasBody() ? simpleName(callee) : "";
  const auto question = name.consume_front("omp_") ? enumNamed<Question>(name) : std::nullopt;
  return question ? b.create<AskTeam>({}, b.typeOf(callee->getReturnType()), *question)->result() : nullptr;
}

} // namespace sgc
