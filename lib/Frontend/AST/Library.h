// Whose each declaration is, and what a type holds.
#pragma once

#include "Ops/Math.h"

#include <clang/AST/DeclCXX.h>

#include <optional>

namespace sgc {

// What follows `prefix` in the first annotation that starts with it, on any declaration of `decl`.
std::optional<llvm::StringRef> annotation(const clang::Decl* decl, llvm::StringRef prefix);
bool isMarkedConst(const clang::Decl* decl);
bool isMarkedLocal(const clang::Decl* decl);

llvm::StringRef simpleName(const clang::NamedDecl* decl); // empty for operators and constructors
// For messages. One of a library has no template arguments, which may fill a screen.
std::string quotedName(const clang::FunctionDecl* function);
// `path` starts at the global namespace, as in "shardgrad::detail".
bool isInNamespace(const clang::Decl* decl, llvm::StringRef path);
bool isStandard(const clang::Decl* decl);
bool isRuntime(const clang::Decl* decl); // in namespace shardgrad, but not in the prelude
bool isEigen(const clang::Decl* decl);
bool isLibrary(const clang::Decl* decl); // not the user's own
bool isStandardClass(clang::QualType type, llvm::StringRef name);
bool isRuntimeClass(clang::QualType type, llvm::StringRef name);
struct FixedItems {
  clang::QualType type;
  std::uint64_t count;
};
// The components of one of glm's vectors or quaternions, or the columns of a matrix. None for its aligned types.
std::optional<FixedItems> glmItemsOf(clang::QualType type);
bool isShardedContainer(clang::QualType type);
bool holdsShards(clang::QualType type);
clang::QualType firstTemplateArgument(clang::QualType type);
llvm::SmallVector<clang::QualType> typeArguments(const clang::CXXRecordDecl* record); // with packs expanded
const clang::CXXRecordDecl* ownerOf(const clang::FunctionDecl* function);             // null unless it is a member
llvm::ArrayRef<clang::CXXBaseSpecifier> basesOf(const clang::RecordDecl* record);     // none, in C
bool hasThis(const clang::FunctionDecl* function);
// The function or class as it is written, which for an instantiation is in its template.
template <class T> const T* patternOf(const T* decl) {
  const T* pattern = decl->getTemplateInstantiationPattern();
  return pattern ? pattern : decl;
}
std::int64_t offsetOf(const clang::FieldDecl* field);
// Whether values of this type are handled through their address.
bool livesInMemory(clang::QualType type);

// Whether it is a detail of the standard library, such as _Rb_tree.
bool isInternal(const clang::NamedDecl* decl);
// Whether its members are lowered even where they are given only data.
bool isPlainClass(const clang::CXXRecordDecl* record);
// A class of the standard library or the runtime that is not plain. The runtime cannot take one apart.
bool isNativeClass(clang::QualType type);

using Types = llvm::SmallVector<clang::QualType>;
// Visits a type, or an array's element, and then those that `visit` adds, until it returns true. A class comes once.
bool anyType(clang::QualType type, llvm::function_ref<bool(clang::QualType, Types& next)> visit);
// A type that such a walk has come to, and the one that the visits have singled out on the way there, if any.
struct Reached {
  clang::QualType type, through;
};
using Reaches = llvm::SmallVector<Reached>;
// A class comes once with no such type, and once with one.
bool anyReached(clang::QualType type, llvm::function_ref<bool(Reached, Reaches& next)> visit);
// Whether a value of this type holds or points to a real, outside native classes and SG_CONST fields.
bool holdsReals(clang::QualType type);
// Whether it could lead to a real or a token in any way, as a base class or a void* may.
bool mayCarryDerivative(clang::QualType type);
// The standard classes whose copies have elements of their own.
bool isOwningContainer(const clang::CXXRecordDecl* record);
// Whether a copy may share any memory with the original.
bool refersElsewhere(clang::QualType type);
// Whether a copy shares memory with the original through a pointer that only a library's native code handles, as a
// shared_ptr, an atomic_ref or a string_view does. The pointer analysis cannot tell where such a pointer leads.
bool hidesPointer(clang::QualType type, bool toMutable = false);

bool isDifferentiable(const clang::ParmVarDecl* parameter);
// Whether it stands for elements that lie elsewhere, as a span does. Its derivative owns them.
bool isArrayView(clang::QualType type);
// A Sharded whose elements are Eigen's views of plain matrices.
bool isShardedViews(clang::QualType type);
// Whether it is a reference or such a view, and not to something const.
bool letsCalleeWrite(const clang::ParmVarDecl* parameter);
// Whether it refers to memory that it does not own.
bool isView(clang::QualType type);
// Whether the test holds for the type or for one that it owns: a base, a field, or what an array, a vector,
// a matrix or a unique_ptr holds.
bool hasPart(clang::QualType type, llvm::function_ref<bool(clang::QualType)> test);
// Whether nothing that can be read through a variable of this type ever changes.
bool isDeeplyConstant(clang::QualType type, const clang::ASTContext& ast);
// The types of a class's bases and fields, leaving out those marked SG_CONST if `withData` is false.
llvm::SmallVector<clang::QualType> memberTypes(const clang::RecordDecl* record, bool withData);

// The name of a C library function or builtin, without `__builtin_`. Empty for anything else.
llvm::StringRef cName(const clang::FunctionDecl* function);
// The entry of Math.def for a function, if it has one.
std::optional<MathFunction> mathFunctionOf(const clang::FunctionDecl* function);

// Drops the `f` or `l` that the float or long double version of a C function ends with.
llvm::StringRef withoutTypeSuffix(const clang::FunctionDecl* function, llvm::StringRef name);

} // namespace sgc
