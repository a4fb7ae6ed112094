// Unions and raw storage, whose bytes hold one type at one time and another later.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// Whether a copy cannot know what its bytes hold, though that may be a real or a pointer.
bool isUntyped(const clang::RecordDecl* record);
void copyUntyped(FunctionBuilder& b, Value* to, Value* from, const clang::RecordDecl* record);
void clearUntyped(FunctionBuilder& b, Value* place, const clang::RecordDecl* record);
// The address of a member of a union, given that of the union.
Value* unionMember(FunctionBuilder& b, Value* object, const clang::FieldDecl* field);
// Has the union at `object` checked, if this member of it may show the bits of a real that is in another.
void checkForBits(FunctionBuilder& b, Value* object, const clang::MemberExpr* member);

} // namespace sgc
