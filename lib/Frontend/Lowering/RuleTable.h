// Which custom rules each function has. A rule that is a template is instantiated for each function that it fits.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/DenseSet.h>

#include <map>

namespace sgc {

class Unit;

enum class RuleKind : std::uint8_t { Pullback, Pushforward };

struct Rules {
  const clang::FunctionDecl *pullback = nullptr, *pushforward = nullptr;
  std::string problem; // with a template that is meant for the function

  explicit operator bool() const { return pullback || pushforward || !problem.empty(); }
};

class RuleTable {
public:
  explicit RuleTable(Unit& unit) : unit(unit) {}

  // `named` are the functions and templates that `name` means. Returns what is wrong with the rule, if anything.
  struct Problem {
    const clang::Decl* where = nullptr;
    std::string message;
  };
  Problem add(const clang::FunctionDecl* rule, RuleKind kind, llvm::StringRef name,
              llvm::ArrayRef<const clang::FunctionDecl*> named);

  const Rules& of(const clang::FunctionDecl* function);
  // For the other files, which must leave these functions to this one.
  std::vector<std::string> keys();
  // Stands for all the instantiations of a template.
  static std::string templateKey(const clang::FunctionDecl* function);

private:
  struct Pattern {
    const clang::FunctionDecl* rule;
    RuleKind kind;
    bool isOnlyTarget; // its name has no other overload
  };

  Problem addOrdinary(const clang::FunctionDecl* rule, RuleKind kind, llvm::StringRef name,
                      llvm::ArrayRef<const clang::FunctionDecl*> named);
  void instantiate(const clang::FunctionDecl* target, RuleKind kind, llvm::ArrayRef<Pattern> candidates, Rules& found);

  Unit& unit;
  std::map<const clang::FunctionDecl*, Rules> rules;                                  // by canonical declaration
  llvm::DenseMap<const clang::FunctionDecl*, llvm::SmallVector<Pattern, 2>> patterns; // by the target as written
  llvm::DenseSet<const clang::FunctionDecl*> instantiated;
};

// The type of a derivative, and of a copy that owns its elements.
clang::QualType ownedType(Unit& unit, clang::QualType type);

} // namespace sgc
