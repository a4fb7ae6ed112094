// What the prelude asks of the frontend directly. prelude/intrinsics.h says what each one means.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

Value* lowerIntrinsic(FunctionBuilder& b, const CallSite& call);
// Its operands point to objects of `types`.
void describeArguments(FunctionBuilder& b, Primitive* op, llvm::ArrayRef<clang::QualType> types,
                       clang::QualType result = {});
// A derivative can pass through a primitive only in types that the runtime can take apart.
void requireDifferentiableType(FunctionBuilder& b, Primitive* primitive, clang::QualType type);

} // namespace sgc
