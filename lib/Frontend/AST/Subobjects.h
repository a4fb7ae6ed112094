// Where the bases of an object are, and which of their functions a virtual call reaches.
#pragma once

#include <clang/AST/DeclCXX.h>

namespace sgc {

struct Subobject {
  const clang::CXXRecordDecl* record;
  std::int64_t offset = 0;
  bool isPublic = true;
  bool operator==(const Subobject& other) const { return record == other.record && offset == other.offset; }
};

// An object as its virtual calls see it. While a base is constructed or destroyed, that is the base. Its own virtual
// bases are then where the complete object has them.
struct DynamicType {
  const clang::CXXRecordDecl *record, *complete;
  std::int64_t offset = 0; // in the complete object

  static DynamicType of(const clang::CXXRecordDecl* record) {
    return {record->getDefinition(), record->getDefinition()};
  }
  DynamicType ofBase(const clang::CXXBaseSpecifier& base) const;
  // The offsets below count from its own start.
  std::int64_t offsetOfVirtualBase(const clang::CXXRecordDecl* base) const;
  // The one that is given and all its bases, each once.
  llvm::SmallVector<Subobject> within(Subobject outer) const;
  llvm::SmallVector<Subobject> subobjects() const { return within({record}); }
  std::pair<Subobject, const clang::CXXMethodDecl*> finalOverrider(Subobject part,
                                                                   const clang::CXXMethodDecl* method) const;
  // As dynamic_cast finds it.
  std::optional<Subobject> cast(Subobject from, const clang::CXXRecordDecl* to) const;

  auto operator<=>(const DynamicType&) const = default;
};

} // namespace sgc
