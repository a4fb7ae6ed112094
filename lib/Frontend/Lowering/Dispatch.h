// All that depends on an object's class at run time: virtual calls and bases, delete, dynamic_cast and typeid.
// Each is a native call with a virtual symbol, and each class offers a definition for it.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// In a constructor or destructor, marks each part of the object that has a table of virtual functions.
void storeClassTokens(FunctionBuilder& b, const DynamicType& type);
void offerClass(Unit& unit, const DynamicType& type);

const Symbol* symbolOfVirtual(Unit& unit, const clang::CXXMethodDecl* method);
// These take a pointer that is not null.
Value* virtualBaseAddress(FunctionBuilder& b, Value* object, const clang::CXXRecordDecl* derived,
                          const clang::CXXRecordDecl* base);
Value* castDynamically(FunctionBuilder& b, Value* object, clang::QualType from, clang::QualType to);
void deleteVirtually(FunctionBuilder& b, Value* object, const clang::CXXRecordDecl* record);
Value* dynamicTypeInfo(FunctionBuilder& b, Value* object, const clang::CXXRecordDecl* record);
Value* typeInfo(FunctionBuilder& b, clang::QualType type);

} // namespace sgc
