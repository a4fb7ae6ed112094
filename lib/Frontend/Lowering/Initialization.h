// Making objects: variables, temporaries, constructors, lists and copies.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// Where a function's result goes, and the flag that its return statements set.
struct ReturnSlot {
  Value *place = nullptr, *isSet = nullptr;
};

void declareVariable(FunctionBuilder& b, const clang::VarDecl* variable, const ReturnSlot& result = {});
Value* makeTemporary(FunctionBuilder& b, clang::QualType type, llvm::function_ref<void(Value*)> make,
                     bool outlivesExpression = false);
void initialize(FunctionBuilder& b, Value* place, const clang::Expr* expression);
// Also for a reference, whose place holds a pointer.
void initialize(FunctionBuilder& b, Value* place, clang::QualType type, const clang::Expr* expression);
void construct(FunctionBuilder& b, Value* place, const clang::CXXConstructExpr* expression, clang::QualType whole);
void copyConstruct(FunctionBuilder& b, Value* place, Value* from, clang::QualType type);

} // namespace sgc
