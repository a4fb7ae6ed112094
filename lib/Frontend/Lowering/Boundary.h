// The types that the runtime takes apart: parameters, results, and what crosses ranks or reaches a custom rule.
#pragma once

#include "Frontend/AST/Spelling.h"
#include "IR/Interface.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Whether generated code can name it and assign to it.
bool isSettable(const clang::FieldDecl* field);
bool isMap(clang::QualType type);
// Whether it keeps reals in the values of maps. Those have derivatives only in the parameter of an entry point.
bool holdsMapOfReals(clang::QualType type, MemberAccess access = MemberAccess::Any);
// Whether it keeps one of Eigen's views, with a derivative, in the user's structs or in vectors.
bool holdsViews(clang::QualType type);

class Boundary {
public:
  // A part whose reals the runtime cannot reach.
  struct Problem {
    enum Cause : std::uint8_t { Type, NoCopy, Pointer, View };

    clang::QualType type;
    Cause cause = Type;
    const clang::FieldDecl* field = nullptr; // the innermost that it is in

    explicit operator bool() const { return !type.isNull(); }
  };

  std::vector<Record> records;

  explicit Boundary(const Speller& spell) : spell(spell) {}

  // Describes the structs within `type`. Returns the part whose reals the runtime cannot reach, or a null type.
  clang::QualType describe(clang::QualType type);
  // The same for the parameter of an entry point, which may also hold maps and classes.
  Problem describeParameter(clang::QualType type);
  std::string gradientType(clang::QualType type) const;

private:
  enum class Role : std::uint8_t {
    Value,
    Parameter,
    Copied, // within a class in a parameter, where the gradient has a copy of the data
  };

  Problem describe(clang::QualType type, Role role);
  Problem describeLibraryClass(clang::QualType type, Role role);
  Problem describeMap(clang::QualType type, Role role);
  Problem describeRecord(clang::QualType type, Role role);
  Problem describeMembers(const clang::CXXRecordDecl* record, Role role, Record& described);

  const Speller& spell;
  llvm::DenseMap<std::pair<const clang::CXXRecordDecl*, Role>, Problem> known;
  llvm::DenseSet<const clang::CXXRecordDecl*> listed; // in `records`
};

} // namespace sgc
