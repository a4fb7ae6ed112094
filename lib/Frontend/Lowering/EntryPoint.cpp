#include "Frontend/Lowering/EntryPoint.h"

#include "Frontend/AST/EigenTypes.h"
#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/CustomRules.h"
#include "Frontend/Lowering/Heap.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Intrinsics.h"

#include <clang/AST/Attr.h>

namespace sgc {
using namespace clang;

QualType deliveredType(Unit& unit, const FunctionDecl* entry) {
  const QualType result = entry->getReturnType().getUnqualifiedType();
  return isEigenView(result) ? ownedType(unit, result) : result;
}

void lowerEntry(Unit& unit, Function* function, const EntryDeclaration& declaration) {
  const FunctionDecl* entry = declaration.function;
  FunctionBuilder b(unit, function);
  b.decl = entry;
  b.at(entry->getLocation());
  Value* out = b.module.addArgument(function->body, Scalar::Ptr, "result");
  CallSite call{.callee = entry, .resultType = entry->getReturnType()};
  b.scopes.inBlock([&] {
    for (const ParmVarDecl* parameter : declaration.parameters) {
      const QualType type = parameter->getType(), object = type.getNonReferenceType();
      Value* argument = b.module.addArgument(function->body, Scalar::Ptr, simpleName(parameter));
      unit.sourceTypes.tag(argument, object);
      b.at(parameter->getLocation());
      if (isMarkedLocal(parameter)) argument = b.compute<Varying>(argument, argument->type);
      call.types.push_back(type);
      // Data taken by value is the caller's own copy already. The rest is copied, to leave the gradient's shape be.
      if (type->isLValueReferenceType() || (livesInMemory(object) && !function->differentiable[call.types.size()]))
        call.arguments.push_back(argument);
      else if (type->isReferenceType() || livesInMemory(type))
        call.arguments.push_back(
            makeTemporary(b, object, [&](Value* place) { copyConstruct(b, place, argument, object); }));
      else call.arguments.push_back(b.load(argument, b.typeOf(type)));
    }
    if (hasThis(entry)) {
      const auto* method = cast<CXXMethodDecl>(entry);
      call.self = call.arguments.front();
      call.arguments.erase(call.arguments.begin());
      call.types.erase(call.types.begin());
      // The runtime sees to it that an object with a gradient is of this very class.
      call.isVirtual = method->isVirtual() && !function->differentiable[1] && !method->hasAttr<FinalAttr>() &&
                       !method->getParent()->isEffectivelyFinal();
    }
    b.at(entry->getLocation());
    const QualType returned = call.resultType.getUnqualifiedType(), type = deliveredType(unit, entry);
    Value* result = makeTemporary(b, returned, [&](Value* place) {
      place->name = "value";
      if (livesInMemory(returned)) call.destination = place;
      if (Value* scalar = emitCall(b, call)) b.store(place, scalar);
    });
    if (type != returned) result = makeOwnedCopy(b, result, returned);
    describeArguments(b, b.create<Deliver>({out, result}, Type(Scalar::Ptr)), {b.ast.CharTy, type});
    if (livesInMemory(type)) stopTracking(b);
  });
}

} // namespace sgc
