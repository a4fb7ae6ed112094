#include "Frontend/Lowering/Symbols.h"

#include "Frontend/AST/CallEffects.h"
#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/Heap.h"
#include "Frontend/Lowering/NativeCalls.h"

namespace sgc {
using namespace clang;

namespace {

constexpr StringRef asBase = " as a base";

bool mayPassDerivative(const CallSite& call) {
  return mayCarryDerivative(call.resultType) || llvm::any_of(call.types, mayCarryDerivative) ||
         (call.self && (!call.callee || mayCarryDerivative(recordType(ownerOf(call.callee)))));
}

// Whatever it is given, it may wait for a message that has a derivative, or share the work of a team.
bool mayHavePartners(const Unit& unit, const CallSite& call) {
  const auto namesRequest = [](QualType type) { return StringRef(type.getAsString()).contains("MPI_Request"); };
  return call.callee && !isLibrary(call.callee) &&
         (unit.ast.getLangOpts().OpenMP || llvm::any_of(call.types, namesRequest));
}

bool mayBeDefinedElsewhere(const Unit& unit, const FunctionDecl* callee) {
  // A file in C has no prelude, so the entry point's file has the models of its maths functions.
  return !isStandard(callee) && !isRuntime(callee) && !callee->isVariadic() &&
         (callee->getBuiltinID() == 0 || unit.isC());
}

} // namespace

void offerFunction(Unit& unit, const FunctionDecl* function) {
  const std::string key = unit.keys.of(function);
  unit.offers.add(key, "", [&unit, function] {
    if (!unit.rules.of(function)) return Definition{.function = unit.definitionOf(function)};
    return Definition{.function = synthesize(unit, unit.declareLike(function), [&](FunctionBuilder& b) {
                        return emitCall(b, forwardedCall(b, function));
                      })};
  });
  const CXXRecordDecl* owner = ownerOf(function);
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function) && owner->isDynamicClass() && owner->getNumVBases() == 0)
    unit.offers.add(key + asBase.str(), "", [&unit, function, owner] {
      return Definition{.function = unit.definitionOf(function, DynamicType::of(owner))};
    });
}

const Symbol* symbolFor(Unit& unit, const CallSite& call) {
  const FunctionDecl* callee = call.callee;
  const bool hasSource = callee && unit.treatmentOf(callee) != Treatment::Native;
  if ((callee && isObserver(callee) && canBeNative(call)) ||
      (canBeNative(call) && !mayPassDerivative(call) && !mayHavePartners(unit, call)))
    return nullptr;
  if (!callee) return symbolOfPointer(unit, call);
  if (call.isVirtual) return symbolOfVirtual(unit, cast<CXXMethodDecl>(callee));
  if (const Symbol* symbol = symbolOfHeapFunction(unit, callee)) return symbol;
  if (hasSource) offerFunction(unit, callee);
  else if (!mayBeDefinedElsewhere(unit, callee) || (isDynamicBase(call) && call.base->record->getNumVBases() > 0))
    return nullptr;

  const StringRef owner = ownerOf(callee) ? simpleName(ownerOf(callee)) : "";
  const StringRef name = isa<CXXConstructorDecl, CXXDestructorDecl>(callee) ? owner
                         : simpleName(callee).empty()                       ? "operator"
                                                                            : simpleName(callee);
  return unit.module.keep(
      Symbol{.key = unit.module.keep(unit.keys.of(callee) + (isDynamicBase(call) ? asBase.str() : "")),
             .name = name,
             .owner = owner,
             .parameters = callee->getNumParams()});
}

} // namespace sgc
