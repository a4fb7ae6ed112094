#include "Frontend/Lowering/PrivateVariables.h"

#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"

#include <clang/AST/DeclOpenMP.h>

namespace sgc {
using namespace clang;

namespace {

const VarDecl* variableIn(const Expr* expression) {
  const auto* use = expression ? dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts()) : nullptr;
  const auto* variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
  return variable && !isa<OMPCapturedExprDecl>(variable) ? variable : nullptr;
}

bool hasFixedSize(const Expr* item) { return variableIn(item) && !item->getType()->isVariableArrayType(); }

// Null unless the reduction is one that the program declares.
const OMPDeclareReductionDecl* declarationOf(const Expr* combination) {
  const auto* call = dyn_cast<CallExpr>(combination);
  const auto* callee = call ? dyn_cast<OpaqueValueExpr>(call->getCallee()) : nullptr;
  const auto* use = callee ? dyn_cast<DeclRefExpr>(callee->getSourceExpr()->IgnoreImpCasts()) : nullptr;
  return use ? dyn_cast<OMPDeclareReductionDecl>(use->getDecl()) : nullptr;
}

// Has the variable's name stand for the object at `place`.
void bind(FunctionBuilder& b, const VarDecl* variable, Value* place) {
  if (variable->getType()->isReferenceType()) {
    Value* reference = b.scopes.allocate(variable->getType());
    b.store(reference, place);
    place = reference;
  }
  b.names.variables[variable] = place;
}

void declareCopy(FunctionBuilder& b, const Expr* item, const Expr* copy) {
  declareVariable(b, variableIn(copy));
  Value* place = b.names.variables[variableIn(copy)];
  place->name = simpleName(variableIn(item));
  bind(b, variableIn(item), place);
}

bool lastsOneIteration(const OMPExecutableDirective* directive, const Expr* item, const Expr* copy) {
  const auto* loop = dyn_cast<OMPLoopDirective>(directive);
  const auto isItem = [&](const Expr* counter) { return variableIn(counter) == variableIn(item); };
  return loop && !isa<OMPSimdDirective>(loop) && copy->getType().isTrivialType(variableIn(copy)->getASTContext()) &&
         llvm::none_of(loop->counters(), isItem);
}

} // namespace

bool PrivateVariables::canLower(const OMPClause* clause) {
  if (const auto* own = dyn_cast<OMPPrivateClause>(clause)) return llvm::all_of(own->getVarRefs(), hasFixedSize);
  if (const auto* own = dyn_cast<OMPFirstprivateClause>(clause)) return llvm::all_of(own->getVarRefs(), hasFixedSize);
  if (const auto* own = dyn_cast<OMPLastprivateClause>(clause))
    return own->getKind() == OMPC_LASTPRIVATE_unknown && llvm::all_of(own->getVarRefs(), [](const Expr* item) {
             return hasFixedSize(item) && item->getType().isTriviallyCopyableType(variableIn(item)->getASTContext());
           });
  const auto* reduction = dyn_cast<OMPReductionClause>(clause);
  return reduction && reduction->getModifier() != OMPC_REDUCTION_inscan &&
         llvm::all_of(reduction->getVarRefs(), [](const Expr* item) {
           const auto* section = dyn_cast<ArraySectionExpr>(item);
           return section ? variableIn(section->getBase()) && section->getLength() : hasFixedSize(item);
         });
}

void PrivateVariables::declareForIteration(FunctionBuilder& b, const OMPExecutableDirective* directive) {
  for (const auto* clause : directive->getClausesOfKind<OMPPrivateClause>())
    for (const auto [item, copy] : llvm::zip(clause->getVarRefs(), clause->private_copies()))
      if (lastsOneIteration(directive, item, copy)) declareCopy(b, item, copy);
}

PrivateVariables::PrivateVariables(FunctionBuilder& b, const OMPExecutableDirective* directive)
    : b(b), directive(directive) {
  for (const auto* clause : directive->getClausesOfKind<OMPLastprivateClause>())
    for (const Expr* item : clause->getVarRefs()) originals[item] = lowerAddress(b, item);
  // A simd loop leaves its counter at its last value.
  if (const auto* loop = dyn_cast<OMPLoopDirective>(directive); loop && !isa<OMPSimdDirective>(loop))
    for (const Expr* counter : loop->counters())
      if (const VarDecl* variable = variableIn(counter))
        bind(b, variable, b.scopes.allocate(counter->getType(), simpleName(variable)));

  for (const auto* clause : directive->getClausesOfKind<OMPPrivateClause>())
    for (const auto [item, copy] : llvm::zip(clause->getVarRefs(), clause->private_copies()))
      if (!lastsOneIteration(directive, item, copy)) declareCopy(b, item, copy);
  // What is also firstprivate has no copy of its own.
  for (const auto* clause : directive->getClausesOfKind<OMPLastprivateClause>())
    for (const auto [item, copy] : llvm::zip(clause->getVarRefs(), clause->private_copies()))
      if (copy) declareCopy(b, item, copy);
  for (const auto* clause : directive->getClausesOfKind<OMPFirstprivateClause>())
    for (const Expr* item : clause->getVarRefs()) {
      Value* place = b.scopes.allocate(item->getType(), simpleName(variableIn(item)));
      copyConstruct(b, place, lowerAddress(b, item), item->getType());
      destroyAtEndOf(b, b.scopes.innermost(), place, item->getType());
      bind(b, variableIn(item), place);
    }
  for (const auto* clause : directive->getClausesOfKind<OMPReductionClause>())
    for (const auto [item, left, right, combination] :
         llvm::zip(clause->getVarRefs(), clause->lhs_exprs(), clause->rhs_exprs(), clause->reduction_ops()))
      declareReduction(item, {left, right, combination});
}

// To the operator's identity.
void PrivateVariables::initializeElement(const Reduction& reduction, Value* place, Value* original) {
  const VarDecl* model = variableIn(reduction.right);
  const OMPDeclareReductionDecl* declared = declarationOf(reduction.combination);
  const Expr* initializer = declared ? declared->getInitializer() : nullptr;
  if (initializer) {
    model = variableIn(declared->getInitPriv());
    b.names.variables[model] = place;
    b.names.variables[variableIn(declared->getInitOrig())] = original;
  }
  b.scopes.inFullExpression([&] {
    if (model->getInit()) initialize(b, place, model->getInit());
    else fillWithZeros(b, place, model->getType());
    if (initializer && declared->getInitializerKind() == OMPDeclareReductionInitKind::Call)
      lowerDiscarded(b, initializer);
  });
}

void PrivateVariables::declareReduction(const Expr* item, Reduction reduction) {
  const QualType element = b.ast.getBaseElementType(reduction.right->getType());
  const std::int64_t size = b.unit.sizeOf(element);
  const auto* section = dyn_cast<ArraySectionExpr>(item);
  if (!section && !item->getType()->isArrayType()) {
    reduction.total = lowerAddress(b, item);
    reduction.own = b.scopes.allocate(element, simpleName(variableIn(item)));
    initializeElement(reduction, reduction.own, reduction.total);
    destroyAtEndOf(b, b.scopes.innermost(), reduction.own, element);
    bind(b, variableIn(item), reduction.own);
    return reductions.push_back(reduction);
  }

  const Expr* whole = section ? section->getBase()->IgnoreParenImpCasts() : item;
  const bool isPointer = whole->getType()->isPointerType();
  const auto count = [&](const Expr* bound) {
    return bound ? b.cast(lowerValue(b, bound), Scalar::I64) : b.zero(Scalar::I64);
  };
  const QualType row =
      isPointer ? whole->getType()->getPointeeType() : b.ast.getAsArrayType(whole->getType())->getElementType();
  Value* inRow = b.integer(Scalar::I64, b.unit.sizeOf(row) / size);
  Value* first = b.mul(count(section ? section->getLowerBound() : nullptr), inRow);
  reduction.count = section ? b.cast(b.mul(count(section->getLength()), inRow), Scalar::U64)
                            : b.size(b.unit.sizeOf(item->getType()) / size);
  Value* start = lowerAddress(b, whole);
  reduction.total = b.index(isPointer ? b.load(start, Scalar::Ptr) : start, first, size);
  reduction.own = b.allocate(Region::block, reduction.count, size)->result();
  if (element.isDestructedType()) b.unsupported("a reduction of an array of such objects", "reduce arrays of numbers");
  b.forEachElement(reduction.count, [&](Value* k) {
    initializeElement(reduction, b.index(reduction.own, k, size), b.index(reduction.total, k, size));
  });
  Value* place = b.index(reduction.own, b.neg(first), size);
  if (isPointer) {
    Value* pointer = b.scopes.allocate(whole->getType());
    b.store(pointer, place);
    place = pointer;
  }
  bind(b, variableIn(whole), place);
  reductions.push_back(reduction);
}

void PrivateVariables::copyOut() {
  for (const auto* clause : directive->getClausesOfKind<OMPLastprivateClause>())
    for (const Expr* item : clause->getVarRefs())
      copyTrivially(b, originals[item], lowerAddress(b, item), item->getType());
}

void PrivateVariables::reduce() {
  if (reductions.empty()) return;
  const bool hasTeam = !isa<OMPSimdDirective>(directive);
  if (hasTeam) b.create<BeginExclusive>({}, {}, isa<OMPLoopDirective>(directive));
  for (const Reduction& each : reductions) {
    const OMPDeclareReductionDecl* declared = declarationOf(each.combination);
    const std::int64_t size = b.unit.sizeOf(b.ast.getBaseElementType(each.right->getType()));
    const auto combine = [&](Value* k) {
      b.names.variables[variableIn(declared ? declared->getCombinerOut() : each.left)] = b.index(each.total, k, size);
      b.names.variables[variableIn(declared ? declared->getCombinerIn() : each.right)] = b.index(each.own, k, size);
      lowerDiscarded(b, declared ? declared->getCombiner() : each.combination);
    };
    if (each.count) b.forEachElement(each.count, combine);
    else b.scopes.inFullExpression([&] { combine(b.size(0)); });
  }
  if (hasTeam) b.create<EndExclusive>({});
}

} // namespace sgc
