// Memory on the heap, and the expressions new and delete.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// Of an array from malloc.
const ObjectLayout* layoutFromMalloc(Unit& unit, clang::QualType element, std::int64_t alignedByHand);
Value* allocateOnHeap(FunctionBuilder& b, Value* count, clang::QualType type);
void deallocate(FunctionBuilder& b, Value* memory, clang::QualType type);
// The heap memory that is still in use now belongs to a result, which native code will destroy.
// The same, for `delete`.
void deleteMemory(FunctionBuilder& b, Value* memory, clang::QualType type);
// For malloc, operator new and their like, whose memory is of bytes unless `element` says otherwise. Null for any
// other.
const Symbol* symbolOfHeapFunction(Unit& unit, const clang::FunctionDecl* function, clang::QualType element = {});
void stopTracking(FunctionBuilder& b);
Value* lowerNew(FunctionBuilder& b, const clang::CXXNewExpr* expression);
void lowerDelete(FunctionBuilder& b, const clang::CXXDeleteExpr* expression);

} // namespace sgc
