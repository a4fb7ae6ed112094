// Destroying objects, at the end of a scope or as an exception passes. For the second, each object gets a guard, and
// a later pass removes those that are not needed.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// With `base`, the object is that part of another.
void destroy(FunctionBuilder& b, Value* object, clang::QualType type, std::optional<DynamicType> base = {});
// Also guards it until then. `unless` is the address of a flag.
void destroyAtEndOf(FunctionBuilder& b, Scope& scope, Value* object, clang::QualType type, Value* unless = nullptr);

// Each appends to `guards`. `exists` is the address of a flag.
void addGuard(FunctionBuilder& b, Value* object, clang::QualType type, Values& guards, Value* exists = nullptr,
              std::optional<DynamicType> base = {});
void guardMembers(FunctionBuilder& b, Value* object, const clang::CXXRecordDecl* record, Values& guards,
                  Value* exists = nullptr);
void dismissGuards(FunctionBuilder& b, llvm::ArrayRef<Value*> guards);
// Calls make(element, index) for each element of an array, and guards those that are made.
void constructEach(FunctionBuilder& b, Value* first, Value* count, clang::QualType type,
                   llvm::function_ref<void(Value*, Value*)> make);

} // namespace sgc
