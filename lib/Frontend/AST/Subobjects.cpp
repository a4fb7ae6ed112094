#include "Frontend/AST/Subobjects.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecordLayout.h>

namespace sgc {
using namespace clang;

namespace {

const ASTRecordLayout& layoutOf(const CXXRecordDecl* record) {
  return record->getASTContext().getASTRecordLayout(record);
}

} // namespace

DynamicType DynamicType::ofBase(const CXXBaseSpecifier& base) const {
  const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl()->getDefinition();
  if (part->getNumVBases() == 0) return of(part);
  return {part, complete,
          offset +
              (base.isVirtual() ? offsetOfVirtualBase(part) : layoutOf(record).getBaseClassOffset(part).getQuantity())};
}

std::int64_t DynamicType::offsetOfVirtualBase(const CXXRecordDecl* base) const {
  return layoutOf(complete).getVBaseClassOffset(base).getQuantity() - offset;
}

llvm::SmallVector<Subobject> DynamicType::within(Subobject outer) const {
  llvm::SmallVector<Subobject> all{outer};
  for (std::size_t next = 0; next < all.size(); ++next) {
    const Subobject derived = all[next];
    for (const CXXBaseSpecifier& base : derived.record->bases()) {
      const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl()->getDefinition();
      const Subobject found{part,
                            base.isVirtual()
                                ? offsetOfVirtualBase(part)
                                : derived.offset + layoutOf(derived.record).getBaseClassOffset(part).getQuantity(),
                            derived.isPublic && base.getAccessSpecifier() == AS_public};
      if (auto* known = llvm::find(all, found); known != all.end()) known->isPublic |= found.isPublic;
      else all.push_back(found);
    }
  }
  return all;
}

std::pair<Subobject, const CXXMethodDecl*> DynamicType::finalOverrider(Subobject part,
                                                                       const CXXMethodDecl* method) const {
  std::pair best(part, method);
  for (const Subobject each : subobjects()) {
    const CXXMethodDecl* own = method->getCorrespondingMethodDeclaredInClass(each.record);
    if (own && llvm::is_contained(within(each), part) && !llvm::is_contained(within(best.first), each))
      best = {each, own};
  }
  return best;
}

std::optional<Subobject> DynamicType::cast(Subobject from, const CXXRecordDecl* to) const {
  llvm::SmallVector<Subobject> all, around;
  for (const Subobject each : subobjects()) {
    if (each.record != to) continue;
    all.push_back(each);
    if (llvm::any_of(within({each.record, each.offset}), [&](Subobject base) { return base == from && base.isPublic; }))
      around.push_back(each);
  }
  if (around.size() == 1) return around[0];
  return from.isPublic && all.size() == 1 && all[0].isPublic ? std::optional(all[0]) : std::nullopt;
}

} // namespace sgc
