// The parts of an object, reached by their offsets in its real layout.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

Value* fieldAddress(FunctionBuilder& b, Value* object, const clang::FieldDecl* field);
Value* baseAddress(FunctionBuilder& b, Value* object, const clang::CXXRecordDecl* derived, clang::QualType base);
// Visits the same scalar of each object, for every scalar in the type. Untyped storage is copied from the second to
// the first, or cleared if there is no second.
void forEachScalar(FunctionBuilder& b, clang::QualType type, const Values& objects,
                   llvm::function_ref<void(Type, const Values&)> visit);
void copyTrivially(FunctionBuilder& b, Value* to, Value* from, clang::QualType type);
void fillWithZeros(FunctionBuilder& b, Value* place, clang::QualType type);

} // namespace sgc
