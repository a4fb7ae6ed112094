// A translation unit on its way to IR: which functions are lowered, and what they have in common.
#pragma once

#include "Frontend/AST/Keys.h"
#include "Frontend/AST/Library.h"
#include "Frontend/AST/SourceFacts.h"
#include "Frontend/AST/Spelling.h"
#include "Frontend/AST/Subobjects.h"
#include "Frontend/AST/Treatment.h"
#include "Frontend/AST/Versions.h"
#include "Frontend/Lowering/Boundary.h"
#include "Frontend/Lowering/ObjectLayouts.h"
#include "Frontend/Lowering/OfferTable.h"
#include "Frontend/Lowering/RuleTable.h"
#include "Frontend/Lowering/SourceTypes.h"
#include "IR/Diagnostics.h"

#include <llvm/ADT/SetVector.h>

#include <set>

namespace sgc {

// A call of a prelude function. Its arguments are placeholders, to be bound to IR values.
struct PreludeCall {
  const clang::Expr* call = nullptr; // null if no overload fits
  llvm::SmallVector<const clang::OpaqueValueExpr*, 4> placeholders;
};

// A construct that the frontend cannot lower.
struct Obstacle {
  const Location* location;
  std::string message;
};

// What lowering a function came upon.
struct Findings {
  std::vector<Obstacle> obstacles;
  bool prefersNative = false; // it does something that is worth lowering only for a derivative
};

class Unit {
public:
  clang::Sema& sema;
  clang::ASTContext& ast;
  Module& module;
  Diagnostics& diagnostics;
  Speller spell;
  Boundary boundary{spell};
  ObjectLayouts objectLayouts{ast, module};
  SourceTypes sourceTypes;
  SourceFacts facts;
  // Unless this is the file with the entry points: its path, and the keys of the functions that have rules there.
  std::string home;
  llvm::StringSet<> keysWithRules;
  Keys keys{ast, home};
  OfferTable offers;
  std::set<DynamicType> classesOffered;
  bool hasOfferedAll = false;
  std::map<std::pair<const clang::Type*, std::optional<DynamicType>>, Function*> destructors; // for guards to call
  // Whether the real compiler evaluates a call's last argument first, and the first call where that may show.
  bool argumentsRunBackward = false;
  const Location* orderMattersAt = nullptr;
  std::optional<std::int64_t> eigenHeapAlignment; // if lowered code allocates or frees as Eigen does
  bool readsCapacity = false;                     // of a vector, which must then grow as the library's does
  bool checksIndices = false;
  mutable RuleTable rules{*this};
  // The layouts that the IR depends on, which generated code checks: sizes and alignments, and offsets of members.
  mutable llvm::SetVector<const clang::Type*> sizesUsed;
  llvm::SetVector<const clang::RecordDecl*> offsetsUsed;

  Unit(clang::Sema& sema, Module& module, Diagnostics& diagnostics)
      : sema(sema), ast(sema.Context), module(module), diagnostics(diagnostics), spell(sema) {}

  // The IR for a function: its parameters at once, and its body once `lowerPending` has run.
  // Classes are passed by pointer. A place for a class result comes first, then `this`.
  // With `base`, it is a constructor or destructor as a derived class's own calls it.
  Function* functionFor(const clang::FunctionDecl* decl, std::optional<DynamicType> base = {});
  // The same, lowered at once, and in full even if it prefers to be native.
  Function* definitionOf(const clang::FunctionDecl* decl, std::optional<DynamicType> base = {});
  // Adds a function with the parameters that `decl` has in the IR.
  Function* declareLike(const clang::FunctionDecl* decl);
  // Has Clang instantiate or define it, if only a virtual call or a destruction leads there.
  void requireDefinition(const clang::FunctionDecl* decl) const;
  // Notes that the program may run the function, so that what it assumes is checked.
  void markUsed(Function* function);
  // Lowers all that was asked for. A function with an obstacle becomes a native call, which is an error only if a
  // derivative reaches it. If generated code cannot name the function, the obstacle passes to its callers.
  void lowerPending();

  std::vector<const clang::FunctionDecl*> loweredFunctions() const;
  Treatment treatmentOf(const clang::FunctionDecl* callee, const clang::FunctionDecl* caller = nullptr) const;
  bool isC() const { return !ast.getLangOpts().CPlusPlus; }

  // A type that is a reference stands for an lvalue or xvalue, and any other for a prvalue.
  PreludeCall preludeCall(const ModelName& name, llvm::ArrayRef<clang::QualType> arguments,
                          llvm::ArrayRef<clang::TemplateArgument> explicitArguments = {});
  // The prelude's replacement for a function. Its arguments are `this`, as a pointer, and then the parameters. For a
  // static member of Eigen's, a null pointer stands for `this`.
  const PreludeCall* modelOf(const clang::FunctionDecl* decl);

  const Location* locate(clang::SourceLocation where, const clang::FunctionDecl* function);
  std::optional<Type> scalarType(clang::QualType type) const;
  // Also a stand-in for the scalars that the IR lacks.
  Type passedAs(clang::QualType type) const;
  std::int64_t sizeOf(clang::QualType type) const;

private:
  struct Lowered {
    const clang::FunctionDecl* decl;
    Function* function;
    std::optional<DynamicType> base;
    Findings findings = {};

    bool canBeNative() const { return !base && isNameable(decl); }
  };

  const clang::DeclContext* preludeGroup(llvm::StringRef name);
  void passFindingsToCallers();
  void makeNative(const Lowered& each);

  std::deque<Lowered> lowered;
  std::size_t done = 0;
  std::map<std::pair<const clang::FunctionDecl*, std::optional<DynamicType>>, Function*> functions;
  llvm::DenseMap<const Function*, Function*> fullVersions; // of those that prefer to be native
  llvm::DenseSet<const Function*> used;

  std::map<const clang::FunctionDecl*, PreludeCall> models;
};

} // namespace sgc
