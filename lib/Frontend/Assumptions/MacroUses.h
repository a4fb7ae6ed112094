// Records how code outside system headers tests and expands macros, and says what the lowered code assumes of them.
#pragma once

#include "Frontend/Compiler/FileOwners.h"
#include "IR/Assumptions.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {

class UsedCode;

class MacroUses : public clang::PPCallbacks {
public:
  MacroUses(clang::Preprocessor& preprocessor, const FileOwners& owners)
      : preprocessor(preprocessor), sources(preprocessor.getSourceManager()), owners(owners) {}

  // All of the user's files count, but of a library only the `used` code. Call it once the whole file is read.
  void addAssumptions(UsedCode& used, Assumptions& assumptions) const;
  // Whether this is inside a test of SHARDGRAD_TOOL, where the compiler is meant to see something else.
  bool isForToolOnly(clang::SourceLocation where) const;

  void If(clang::SourceLocation where, clang::SourceRange, ConditionValueKind value) override;
  void Ifdef(clang::SourceLocation where, const clang::Token& name, const clang::MacroDefinition&) override;
  void Ifndef(clang::SourceLocation where, const clang::Token& name, const clang::MacroDefinition&) override;
  void Elif(clang::SourceLocation where, clang::SourceRange, ConditionValueKind value, clang::SourceLocation) override;
  using PPCallbacks::Elifdef, PPCallbacks::Elifndef;
  void Elifdef(clang::SourceLocation where, const clang::Token& name, const clang::MacroDefinition&) override;
  void Elifndef(clang::SourceLocation where, const clang::Token& name, const clang::MacroDefinition&) override;
  void Endif(clang::SourceLocation where, clang::SourceLocation start) override;
  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override;
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition&, const clang::MacroDirective*) override;
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro, clang::SourceRange,
                    const clang::MacroArgs*) override;
  void PragmaDirective(clang::SourceLocation where, clang::PragmaIntroducerKind) override;

private:
  using Name = const clang::IdentifierInfo*;
  struct Operand {
    const clang::MacroInfo* meaning; // null if undefined
    unsigned changes;                // how often a file had defined or undefined it
  };
  struct Test {
    clang::SourceLocation where;
    std::string held; // the condition or its opposite; empty if it would mean something else in another file
    llvm::MapVector<Name, Operand> operands = {};
  };
  // From an #if to its #endif.
  struct Group {
    clang::SourceRange range;
    std::vector<Test> tests = {};
  };
  struct Expansion {
    Name name;
    Operand macro;
    clang::SourceLocation where;
    bool isUsers;
  };

  bool isWatched(clang::SourceLocation where) const;
  Operand current(Name name) const;
  bool isUnchanged(Name name, const Operand& operand) const;
  bool isAsFlagsLeftIt(Name name, const Operand& operand) const;
  void addOperand(Name name, Test& test) const;
  void addCondition(clang::SourceLocation where, ConditionValueKind value);
  void addTestOfDefinition(clang::SourceLocation where, const clang::Token& name);
  std::string place(clang::SourceLocation where) const;
  void assume(const Test& test, Assumption::Place where, Assumptions& assumptions) const;
  void assume(const Expansion& expansion, Assumption::Place where, Assumptions& assumptions) const;
  void assumeAssertions(const UsedCode& used, Assumptions& assumptions) const;

  clang::Preprocessor& preprocessor;
  const clang::SourceManager& sources;
  const FileOwners& owners;
  llvm::DenseMap<Name, unsigned> changes;
  llvm::DenseSet<Name> setBeforeSource; // by the forced includes
  llvm::DenseSet<Name> defaults;        // which a file defines only if the flags do not
  llvm::DenseSet<Name> setForTool;      // differently from how the compiler will
  std::vector<Group> openGroups, groups;
  std::vector<clang::SourceRange> toolOnlyRanges;
  std::vector<Expansion> expansions;
  std::vector<clang::SourceLocation> openMPDirectives;
};

} // namespace sgc
