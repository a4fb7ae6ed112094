// Pointers to functions and to member functions, and what a call through one may run.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// For a member, only the first half of a pointer to it.
Value* functionAddress(FunctionBuilder& b, const clang::FunctionDecl* function);
// Makes the function a target of the calls whose pointers come from native code.
void offerAsTarget(Unit& unit, const clang::FunctionDecl* function);
const Symbol* symbolOfPointer(Unit& unit, const CallSite& call);

// Sets the object and the pointer of a call, from `object.*pointer` or `object->*pointer`.
void bindMemberFunction(FunctionBuilder& b, CallSite& call, const clang::BinaryOperator* binding);
// Returns false unless the expression is `&Class::function`, a null pointer or a conversion.
bool initializeMemberFunctionPointer(FunctionBuilder& b, Value* place, const clang::Expr* expression);

} // namespace sgc
