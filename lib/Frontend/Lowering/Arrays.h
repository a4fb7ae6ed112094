// Pointer arithmetic, and arrays whose lengths are known only at run time.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// Evaluates the lengths in the type of a declaration.
void bindArrayLengths(FunctionBuilder& b, clang::QualType type);
// How many objects of a fixed size the type is made of, and their type.
std::pair<Value*, clang::QualType> elementsIn(FunctionBuilder& b, clang::QualType type);
// pointer + position, for a pointer to `type`.
Value* advance(FunctionBuilder& b, Value* pointer, Value* position, clang::QualType type);
void declareVariableLengthArray(FunctionBuilder& b, const clang::VarDecl* variable);

} // namespace sgc
