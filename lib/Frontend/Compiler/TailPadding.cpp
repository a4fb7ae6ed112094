#include "Frontend/Compiler/TailPadding.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExternalASTSource.h>
#include <llvm/Support/FormatVariadic.h>

namespace sgc {
using namespace clang;

namespace {

// Members that leave a class a POD for Clang.
struct DisputedMember {
  const char* example; // in a class named B
  bool (*matches)(const Decl*);
};

template <bool (CXXMethodDecl::*isKind)() const> bool isMethod(const Decl* decl) {
  const auto* method = dyn_cast<CXXMethodDecl>(decl);
  return method && (method->*isKind)();
}

constexpr DisputedMember disputedMembers[] = {
    {"B() = default;", [](const Decl* decl) { return isa_and_nonnull<CXXConstructorDecl>(decl->getAsFunction()); }},
    {"~B() = default;", [](const Decl* decl) { return isa<CXXDestructorDecl>(decl); }},
    {"B& operator=(const B&) = default;", isMethod<&CXXMethodDecl::isCopyAssignmentOperator>},
    {"B& operator=(B&&) = default;", isMethod<&CXXMethodDecl::isMoveAssignmentOperator>},
    {"[[no_unique_address]] char c;", [](const Decl* decl) { return decl->hasAttr<NoUniqueAddressAttr>(); }}};

// Clang has no setter for this bit. An explicit instantiation may name a private member.
void markAsNotPOD(const CXXRecordDecl* record);
template <auto data> struct DefinitionAccess {
  friend void markAsNotPOD(const CXXRecordDecl* record) { (record->*data)().PlainOldData = false; }
};
template struct DefinitionAccess<&CXXRecordDecl::data>;

// Clang offers each class to this just before it lays it out.
class PODRules : public ExternalASTSource {
public:
  explicit PODRules(unsigned disqualifying) : disqualifying(disqualifying) {}

  bool layoutRecordType(const RecordDecl* record, uint64_t&, uint64_t&, llvm::DenseMap<const FieldDecl*, uint64_t>&,
                        llvm::DenseMap<const CXXRecordDecl*, CharUnits>&,
                        llvm::DenseMap<const CXXRecordDecl*, CharUnits>&) override {
    if (const auto* definition = dyn_cast<CXXRecordDecl>(record); definition && !isPOD(definition))
      markAsNotPOD(definition);
    return false;
  }

private:
  bool isPOD(const CXXRecordDecl* record) const {
    return record->isPOD() && llvm::none_of(record->decls(), [&](const Decl* member) {
             const auto* field = dyn_cast<FieldDecl>(member);
             const auto* part = field ? field->getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl() : nullptr;
             return (part && part->hasDefinition() && !isPOD(part)) || (!member->isImplicit() && disqualifies(member));
           });
  }

  bool disqualifies(const Decl* member) const {
    return llvm::any_of(llvm::enumerate(disputedMembers), [&](const auto& each) {
      return (disqualifying >> each.index() & 1) != 0 && each.value().matches(member);
    });
  }

  unsigned disqualifying; // a bit for each of the disputed members
};

} // namespace

void reuseTailPaddingLike(const Compiler& compiler, ASTContext& ast) {
  std::string classes, bits = "0";
  for (const auto [k, member] : llvm::enumerate(disputedMembers)) {
    classes += llvm::formatv("namespace n{0} {{ struct B {{ int a; char b; {1} }; struct D : B {{ char d; }; }\n", k,
                             member.example);
    bits += llvm::formatv(" | (sizeof(n{0}::D) == sizeof(n{0}::B)) << {0}", k);
  }
  if (const unsigned disqualifying = compiler.evaluate(classes, bits).value_or(0))
    ast.setExternalSource(llvm::makeIntrusiveRefCnt<PODRules>(disqualifying));
}

} // namespace sgc
