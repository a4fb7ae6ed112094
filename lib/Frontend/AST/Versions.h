// What differs between the versions of Clang that the tool builds against, 19 and 22.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Version.h>

namespace sgc {

inline clang::QualType recordType(const clang::RecordDecl* record) {
#if CLANG_VERSION_MAJOR >= 22
  return record->getASTContext().getCanonicalTagType(record);
#else
  return record->getASTContext().getRecordType(record);
#endif
}

inline clang::QualType memberPointerType(clang::QualType member, const clang::CXXRecordDecl* record) {
#if CLANG_VERSION_MAJOR >= 22
  return record->getASTContext().getMemberPointerType(member, std::nullopt, record);
#else
  return record->getASTContext().getMemberPointerType(member, recordType(record).getTypePtr());
#endif
}

} // namespace sgc
